/** Runs a program of tensors step by step. Once a tensor's last reader has run, a later step may write to its memory. */
import { sum } from '../../common/numbers';
import { valuesIn } from '../../models/weights/safetensors';
import type { LoadedProgram, Plan } from '../backend';
import { dimsOf, stepsTo, type Lengths, type Shape, type Tensor } from '../gradients/tensors';
import { VOCABULARY_SLICE } from '../weights/matrices';
import { HeapBuffer, roundedUp, type Heap } from './heap';
import type { Machine } from './machine';
import { TensorMath, viewOf, type Dense } from './tensor-math';
import { loadWeights } from './weights';

/** Lengths differ a little from pass to pass, so the buffers grow by so many at once. */
const GROWTH = 32;
/** A kernel may read this far beyond a tensor's end. */
const MARGIN_BYTES = 64;

/** It writes `result` as the `recipe` says. Where that is a product, a further input is added to it. */
interface Step {
  recipe: Tensor;
  result: Tensor;
  inputs: Tensor[];
}

/** A reshaped tensor has no memory of its own. */
const ownerOf = (tensor: Tensor): Tensor => (tensor.kind === 'reshape' ? ownerOf(tensor.inputs[0]!) : tensor);

/** It is the same for shapes that have equally many values in every pass. */
const sizeOf = (shape: Shape): string =>
  [valuesIn(shape.filter((one) => typeof one === 'number')), shape.filter((one) => typeof one === 'string')].join();

/** A product that is only added to another tensor is one step with that sum. */
function stepsOf(outputs: Tensor[]): Step[] {
  const tensors = stepsTo(outputs);
  const readings = new Map<Tensor, number>();
  for (const one of [...outputs, ...tensors.flatMap(({ inputs }) => inputs)])
    readings.set(one, (readings.get(one) ?? 0) + 1);
  const steps = new Map<Tensor, Step>();
  for (const result of tensors.filter(({ kind }) => kind !== 'reshape')) {
    const [a, b] = result.inputs as [Tensor, Tensor];
    const isJoined =
      result.kind === 'add' &&
      (b.kind === 'product' || (b.kind === 'frozen' && b.isBackward)) &&
      readings.get(b) === 1 &&
      a.shape.join() === b.shape.join();
    if (isJoined) steps.delete(b);
    steps.set(result, { result, recipe: isJoined ? b : result, inputs: isJoined ? [...b.inputs, a] : result.inputs });
  }
  return [...steps.values()];
}

function buffersOf(heap: Heap, steps: Step[], outputs: Tensor[]): Map<Tensor, HeapBuffer> {
  const lastReaders = new Map(steps.flatMap((step) => step.inputs.map((input) => [ownerOf(input), step])));
  for (const output of outputs) lastReaders.delete(ownerOf(output));
  const [buffers, spare] = [new Map<Tensor, HeapBuffer>(), new Map<string, HeapBuffer[]>()];
  for (const step of steps) {
    const size = sizeOf(step.result.shape);
    if (!spare.has(size)) spare.set(size, []);
    // The buffer that was freed last is the likeliest to be in the processor's cache.
    buffers.set(step.result, spare.get(size)!.pop() ?? new HeapBuffer(heap));
    for (const input of new Set(step.inputs.map(ownerOf))) {
      if (lastReaders.get(input) === step) spare.get(sizeOf(input.shape))!.push(buffers.get(input)!);
    }
  }
  return buffers;
}

export async function loadProgram(machine: Machine, outputs: Tensor[][], plan: Plan): Promise<LoadedProgram> {
  const { heap } = machine;
  // The program looks its tables up by itself, and has its own adapters.
  const operations = plan.operations.filter(({ kind }) => kind === 'linear' || kind === 'logits');
  const weights = await loadWeights(machine, { ...plan, operations, adapters: undefined });
  const math = new TensorMath(machine);
  const steps = stepsOf(outputs.flat());
  const buffers = buffersOf(heap, steps, outputs.flat());
  /** The lengths that the buffers have room for. */
  let room: Lengths | undefined;

  function makeRoom(lengths: Lengths): void {
    const names = Object.keys(lengths) as (keyof Lengths)[];
    if (room && names.every((name) => lengths[name] <= room![name])) return;
    const grown = { ...lengths };
    for (const name of names) grown[name] = Math.max(room?.[name] ?? 0, roundedUp(lengths[name], GROWTH));
    room = undefined;
    // All are freed first, so that their gaps join and serve again.
    for (const buffer of buffers.values()) buffer.free();
    buffers.forEach((buffer, { shape }) => buffer.reserve(4 * valuesIn(dimsOf(shape, grown)) + MARGIN_BYTES));
    room = grown;
  }

  const floatsOf = ({ address, dims }: Dense): Float32Array => heap.floats(address, valuesIn(dims));

  function compute(step: Tensor, inputs: Dense[], out: Dense, lengths: Lengths, fed?: Float32Array): void {
    const [a, b] = [inputs[0]!, inputs[1]!];
    switch (step.kind) {
      case 'input':
        return floatsOf(out).set(fed!);
      case 'constant':
        return floatsOf(out).set(step.values);
      case 'add':
      case 'subtract':
      case 'multiply':
      case 'divide':
      case 'max':
        return math.zip(step.kind, out.dims, viewOf(a), viewOf(b), viewOf(out));
      case 'softmax':
        return math.softmax(a, out);
      case 'product':
        return math.product(a, b, step.flips, out, inputs[2]?.address);
      case 'frozen': {
        const matrix = weights.matricesOf(step.slice)[step.slice.firstRow / VOCABULARY_SLICE]!;
        return step.isBackward ? math.times(a, matrix, out, b?.address) : math.timesTransposed(a, matrix, out);
      }
      case 'fused':
        return math.fused(step.kernel, inputs, dimsOf(step.settings, lengths), out);
      case 'transpose':
        return math.copy(out.dims, { ...a, steps: step.axes.map((axis) => viewOf(a).steps[axis]!) }, viewOf(out));
      case 'slice':
        return math.copy(out.dims, { ...viewOf(a), address: a.address + 4 * step.start }, viewOf(out));
      case 'pad':
        floatsOf(out).fill(0);
        return math.copy(a.dims, viewOf(a), { ...viewOf(out), address: out.address + 4 * step.start });
      case 'sum':
      case 'highest':
        return math.reduce(step.kind === 'sum' ? 'add' : 'max', a, step.axis, out);
      case 'reshape':
        return;
      default:
        return math.map(step.kind, a, out);
    }
  }

  return {
    async run(feeds, lengths, spare) {
      makeRoom(lengths);
      const denseOf = (one: Tensor): Dense => ({
        address: buffers.get(ownerOf(one))!.address,
        dims: dimsOf(one.shape, lengths),
      });
      for (const { recipe, result, inputs } of steps) {
        compute(recipe, inputs.map(denseOf), denseOf(result), lengths, feeds.get(result));
      }
      return outputs.map((group, index) => {
        const parts = group.map((one) => floatsOf(denseOf(one)));
        const all = (index === 0 && spare) || new Float32Array(sum(parts.map(({ length }) => length)));
        parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
        return all;
      });
    },
    async close() {
      for (const buffer of buffers.values()) buffer.free();
      math.free();
      weights.free();
    },
  };
}
