/** Runs a program of tensors step by step. Once a tensor's last reader has run, a later step may write to its memory. */
import { sum } from '../../common/numbers';
import { valuesIn } from '../../models/weights/safetensors';
import type { LoadedProgram, Plan } from '../backend';
import { dimsOf, stepsTo, type Lengths, type Tensor } from '../gradients/tensors';
import { VOCABULARY_SLICE } from '../weights/matrices';
import type { Span } from './heap';
import type { Machine } from './machine';
import { TensorMath, viewOf, type Dense } from './tensor-math';
import { loadWeights } from './weights';

/** A reshaped tensor has no memory of its own. */
const ownerOf = (tensor: Tensor): Tensor => (tensor.kind === 'reshape' ? ownerOf(tensor.inputs[0]!) : tensor);

export async function loadProgram(machine: Machine, outputs: Tensor[][], plan: Plan): Promise<LoadedProgram> {
  const { heap } = machine;
  // The program looks its tables up by itself, and has its own adapters.
  const operations = plan.operations.filter(({ kind }) => kind === 'linear' || kind === 'logits');
  const weights = await loadWeights(machine, { ...plan, operations, adapters: undefined });
  const math = new TensorMath(machine);
  const steps = stepsTo(outputs.flat()).filter(({ kind }) => kind !== 'reshape');
  const lastReaders = new Map(steps.flatMap((step) => step.inputs.map((input) => [ownerOf(input), step])));
  for (const output of outputs.flat()) lastReaders.delete(ownerOf(output));

  function compute(step: Tensor, [a, b]: [Dense, Dense], out: Dense, fed?: Float32Array): void {
    const floats = (): Float32Array => heap.floats(out.address, valuesIn(out.dims));
    switch (step.kind) {
      case 'input':
        return floats().set(fed!);
      case 'constant':
        return floats().set(step.values);
      case 'add':
      case 'subtract':
      case 'multiply':
      case 'divide':
      case 'max':
        return math.zip(step.kind, out.dims, viewOf(a), viewOf(b), viewOf(out));
      case 'softmax':
        return math.softmax(a, out);
      case 'product':
        return math.product(a, b, step.flips, out);
      case 'frozen': {
        const matrix = weights.matricesOf(step.slice)[step.slice.firstRow / VOCABULARY_SLICE]!;
        return step.isBackward ? math.times(a, matrix, out) : math.timesTransposed(a, matrix, out);
      }
      case 'transpose':
        return math.copy(out.dims, { ...a, steps: step.axes.map((axis) => viewOf(a).steps[axis]!) }, viewOf(out));
      case 'slice':
        return math.copy(out.dims, { ...viewOf(a), address: a.address + 4 * step.start }, viewOf(out));
      case 'pad':
        floats().fill(0);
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

  function runWith(feeds: ReadonlyMap<Tensor, Float32Array>, lengths: Lengths, spans: Span[]): Float32Array[] {
    const addresses = new Map<Tensor, number>();
    /** The addresses of tensors that are no longer read, by their number of values. */
    const spare = new Map<number, number[]>();
    const countOf = ({ shape }: Tensor): number => valuesIn(dimsOf(shape, lengths));
    const denseOf = (one: Tensor): Dense => ({
      address: addresses.get(ownerOf(one))!,
      dims: dimsOf(one.shape, lengths),
    });
    for (const step of steps) {
      const count = countOf(step);
      if (!spare.has(count)) spare.set(count, []);
      addresses.set(step, spare.get(count)!.pop() ?? spans[spans.push(heap.allocate(4 * count)) - 1]!.address);
      compute(step, step.inputs.map(denseOf) as [Dense, Dense], denseOf(step), feeds.get(step));
      for (const input of new Set(step.inputs.map(ownerOf))) {
        if (lastReaders.get(input) === step) spare.get(countOf(input))!.push(addresses.get(input)!);
      }
    }
    return outputs.map((group) => {
      const all = new Float32Array(sum(group.map(countOf)));
      group.reduce((at, one) => (all.set(heap.floats(denseOf(one).address, countOf(one)), at), at + countOf(one)), 0);
      return all;
    });
  }

  return {
    async run(feeds, lengths) {
      const spans: Span[] = [];
      try {
        return runWith(feeds, lengths, spans);
      } finally {
        for (const span of spans) heap.free(span);
      }
    },
    async close() {
      math.free();
      weights.free();
    },
  };
}
