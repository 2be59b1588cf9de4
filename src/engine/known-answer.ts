/**
 * Some GPU drivers give wrong numbers and no error. So before a device is trusted, it runs a tiny llama through the
 * same code paths at the same precision, and must return what PyTorch did. If the user's model has other kinds of
 * operation, or an adapter, further tiny models check those. A tiny vision tower is checked likewise.
 * tools/make_known_answers.py writes the answers.
 */
import { messageOf } from '../common/errors';
import { euclideanLength, range, scramble, stopwatch, sum } from '../common/numbers';
import { modelOf } from '../models/architectures/architectures';
import { record, recordDecoder } from '../models/architectures/net';
import { ofKind, weightsIn, type Operation, type Weight } from '../models/architectures/operations';
import { columnsOf } from '../models/weights/weights';
import type { Precision } from '../requests/engine';
import type { Backend, Plan, Variant } from './backend';
import { ofLength } from './batching';
import { isNotANumber } from './faults';
import { adapterToTrain } from './gradients/adapter';
import { TrainingSession } from './gradients/session';
import known from './known-answers.json';
import { isFusable } from './onnx/attention';
import type { Runtime } from './runtime/runtime';
import { ModelSession } from './session';
import { patchesOf } from './vision/tiles';
import { wasmBackend } from './wasm/backend';
import { loneMachine } from './wasm/machine';

/** In nats per token, or in a vector's values, which are near 1. Sound devices stay far below it. */
const TOLERANCE = 1e-3;
/** The other models magnify rounding more. WASM's 16-bit activations move their scores by up to 0.0014. */
const WIDER_TOLERANCE = 5e-3;
/** This is short, so that the check's second pass reads the KV cache. */
const PASS_TOKENS = 40;

/** onnxruntime has other shaders for products that are at least `from` wide, which no tiny model reaches. */
const WIDE = { from: 512, rows: 64, columns: 576 };

type Name = keyof typeof known.models;
type Checked = Pick<Plan, 'operations' | 'adapters'>;

/** Which tiny models stand for a user's. The recurrent ones have convolutions too. */
const STANDS_FOR: Record<Name, (model: Checked) => boolean> = {
  Llama: () => true,
  LoRA: ({ adapters }) => Boolean(adapters?.size),
  Gemma: ({ operations }) =>
    ofKind(operations, 'attend').some(({ attention }) => attention.cap || attention.window < Infinity),
  'GPT-2': ({ operations }) => ofKind(operations, 'norm').some(({ bias }) => bias),
  LFM2: ({ operations }) => ofKind(operations, 'convolve').length > 0 && ofKind(operations, 'recur').length === 0,
  Mamba: ({ operations }) => ofKind(operations, 'recur').some(({ recurrence }) => !recurrence.isDelta),
  'Qwen3.5': ({ operations }) => ofKind(operations, 'recur').some(({ recurrence }) => recurrence.isDelta),
};
const NAMES = Object.keys(STANDS_FOR) as Name[];

function operationsOf(name: Name): Operation[] {
  const model = modelOf(known.models[name].config);
  return recordDecoder(model, model.head.isTied ? model.head.embedding : model.head.module);
}

const byName = (a: Weight, b: Weight): number => (a.name < b.name ? -1 : 1);

const noiseFrom = (first: number, length: number): number[] =>
  range(length).map((index) => scramble(first + index) / 2 ** 32 - 0.5);

/** The weights follow from a formula, so that they need not be shipped. */
function planFor(operations: Operation[], precision: Precision, variant: Variant): Plan {
  const sorted = weightsIn(operations).sort(byName);
  const weights: Plan['weights'] = async (name, firstRow, endRow) => {
    const place = sorted.findIndex((weight) => weight.name === name);
    const { shape } = sorted[place]!;
    const first = place * 2 ** 20 + firstRow * columnsOf(shape);
    const noise = noiseFrom(first, (endRow - firstRow) * columnsOf(shape));
    return Float32Array.from(noise, (value) => (shape.length === 1 ? 1 + value : value / 2));
  };
  return { operations, weights, precision, variant };
}

function adaptersFor(operations: Operation[]): Plan['adapters'] {
  const factor = (place: number, rows: number): Float32Array =>
    Float32Array.from(noiseFrom(2 ** 30 + place * 2 ** 20, rows * known.rank), (value) => value / 2);
  const sorted = weightsIn(ofKind(operations, 'linear')).sort(byName);
  return new Map(
    sorted.map(({ name, shape }, place) => [
      name,
      { rank: known.rank, down: factor(2 * place, shape[1]!), up: factor(2 * place + 1, shape[0]!) },
    ]),
  );
}

async function checkScores(session: ModelSession, name: Name, precision: Precision): Promise<void> {
  let gap = 0;
  for await (const { completed } of session.score(known.sequences.map((tokens) => ({ tokens, firstScored: 1 })))) {
    for (const [sequence, logProbs] of completed) {
      const expected = known.models[name].logProbs[precision][sequence]!;
      gap = Math.max(gap, ...logProbs.map((logProb, token) => Math.abs(logProb - expected[token]!)));
    }
  }
  const tolerance = name === 'Llama' ? TOLERANCE : WIDER_TOLERANCE;
  if (!(gap <= tolerance)) throw new Error(`it missed a known answer by ${gap.toPrecision(2)} nats`);
}

/** Generation is checked too, because short passes and the choice of a token use other kernels. */
async function checkGeneration(session: ModelSession, name: Name, precision: Precision): Promise<void> {
  const expected = known.models[name].generated[precision];
  const generations = known.prompts.map((prompt, index) => ofLength(prompt, expected[index]!.length));
  for await (const { completed } of session.generate(generations)) {
    for (const [index, tokens] of completed) {
      if (tokens.join() !== expected[index]!.join()) throw new Error('it generated other tokens than a known answer');
    }
  }
}

async function checkModel(runtime: Runtime, name: Name, precision: Precision, wanted: Variant): Promise<void> {
  const operations = operationsOf(name);
  const variant = { ...wanted, isFused: wanted.isFused && isFusable(operations) };
  const check = JSON.stringify([name, runtime.device, precision, variant]);
  if (runtime.passedChecks?.has(check)) return;
  const plan = {
    ...planFor(operations, precision, variant),
    adapters: name === 'LoRA' ? adaptersFor(operations) : undefined,
  };
  const session = await ModelSession.open({ ...runtime, passTokens: PASS_TOKENS }, plan);
  try {
    await checkScores(session, name, precision);
    await checkGeneration(session, name, precision);
  } catch (error) {
    // These weights are sound, so a NaN must be blamed on the device and not on the user's checkpoint.
    throw isNotANumber(error) ? new Error('it gave a known answer that is not a number') : error;
  } finally {
    await session.close();
  }
  runtime.passedChecks?.add(check);
}

/** Checks a float32 product of real size with an adapter. Its last row is compared with plain sums. */
async function checkWideProduct(runtime: Runtime): Promise<void> {
  const check = JSON.stringify(['wide', runtime.device]);
  if (runtime.passedChecks?.has(check)) return;
  const operations = record((net) => net.output(net.linear(net.input(WIDE.columns), 'wide', WIDE.columns)));
  const plan = {
    ...planFor(operations, 'f32', { isDequantized: false, isFused: false }),
    adapters: adaptersFor(operations),
  };
  const x = Float32Array.from(noiseFrom(2 ** 29, WIDE.rows * WIDE.columns));
  const part = await runtime.loadVisionPart(plan);
  const found = (await part.run(x).finally(() => part.close())).subarray(-WIDE.columns);

  const [matrix, { rank, down, up }] = [
    await plan.weights('wide.weight', 0, WIDE.columns),
    plan.adapters!.get('wide.weight')!,
  ];
  const dot = (a: ArrayLike<number>, b: (place: number) => number): number =>
    sum(Array.from(a, (value, place) => value * b(place)));
  const row = x.subarray(-WIDE.columns);
  const middle = range(rank).map((column) => dot(row, (input) => down[input * rank + column]!));
  const gaps = range(WIDE.columns).map((output) => {
    const expected =
      dot(row, (input) => matrix[output * WIDE.columns + input]!) + dot(middle, (at) => up[output * rank + at]!);
    return Math.abs(found[output]! - expected);
  });
  if (!(Math.max(...gaps) <= TOLERANCE))
    throw new Error(`it missed a known product by ${Math.max(...gaps).toPrecision(2)}`);
  runtime.passedChecks?.add(check);
}

/** Checks the code paths that `model` takes. Without one, it checks those of an ONNX export. */
export async function checkDevice(runtime: Runtime, precision: Precision, model?: Checked): Promise<void> {
  const variant = model ? runtime.variantFor(model.operations) : { isDequantized: false, isFused: false };
  for (const name of NAMES)
    if (STANDS_FOR[name](model ?? { operations: [] })) await checkModel(runtime, name, precision, variant);
  if (model && runtime.device.kind === 'webgpu' && model.operations[0]!.width >= WIDE.from)
    await checkWideProduct(runtime);
}

/** Training uses other operators than scoring. A GPU's gradient of the tiny llama must be the one that WASM computes. */
export async function checkGradients(runtime: Runtime, precision: Precision): Promise<void> {
  const check = JSON.stringify(['gradients', runtime.device, precision]);
  if (runtime.device.kind !== 'webgpu' || runtime.passedChecks?.has(check)) return;
  const operations = operationsOf('Llama');
  const plan = { ...planFor(operations, precision, runtime.variantFor(operations)), adapters: adaptersFor(operations) };
  const { layers, factors } = adapterToTrain(plan);
  const sequences = known.sequences.map((tokens) => ({ tokens, firstScored: 1, weight: 1 }));
  async function gradientOn(backend: Backend): Promise<Float32Array> {
    const session = new TrainingSession(backend, plan, layers);
    return (await session.gradient(factors, sequences).finally(() => session.close())).gradient;
  }
  const [found, expected] = [await gradientOn(runtime), await gradientOn(wasmBackend(loneMachine()))];
  const gap = euclideanLength(found.map((value, at) => value - expected[at]!)) / euclideanLength(expected);
  if (!(gap <= WIDER_TOLERANCE)) throw new Error(`it missed a known gradient by ${(100 * gap).toPrecision(2)}%`);
  runtime.passedChecks?.add(check);
}

export async function checkTower(runtime: Runtime, precision: Precision, variant: Variant): Promise<void> {
  const check = JSON.stringify(['tower', runtime.device, precision, variant]);
  if (runtime.passedChecks?.has(check)) return;
  const vision = modelOf(known.vision.config).vision!;
  const side = known.vision.config.vision_config.image_size;
  const tile = Float32Array.from(range(3 * side ** 2), (index) => scramble(index) / 2 ** 31 - 1);
  let values = patchesOf(tile, side, { rows: 0, columns: 0 }, vision.processor);
  for (const { describe } of [vision.tower, vision.connector]) {
    const part = await runtime.loadVisionPart(planFor(record(describe), precision, variant));
    values = await part.run(values).finally(part.close);
  }
  if (!values.every(Number.isFinite)) throw new Error('it gave a known answer that is not a number');
  const { stride, sampled } = known.vision;
  const gap = Math.max(...sampled[precision].map((value, index) => Math.abs(value - values[index * stride]!)));
  if (gap > TOLERANCE) throw new Error(`it missed a known image's vectors by ${gap.toPrecision(2)}`);
  runtime.passedChecks?.add(check);
}

/** Checks every tiny model at `precision`, and the llama at the others, but begins no check after these `seconds`. */
export async function checkAllFor(
  seconds: number,
  runtime: Runtime,
  precision: Precision,
): Promise<{ checked: string[]; unchecked: string[] }> {
  const model = (name: Name, at: Precision) => (): Promise<void> =>
    checkModel(runtime, name, at, runtime.variantFor(operationsOf(name)));
  const tower = record(modelOf(known.vision.config).vision!.tower.describe);
  const others = (Object.keys(known.models.Llama.logProbs) as Precision[]).filter((other) => other !== precision);
  const checks = Object.entries({
    ...Object.fromEntries(NAMES.map((name) => [name, model(name, precision)])),
    vision: () => checkTower(runtime, precision, runtime.variantFor(tower)),
    'a wide product': () => checkWideProduct(runtime),
    ...Object.fromEntries(others.map((other) => [`Llama at ${other}`, model('Llama', other)])),
  });
  const [lap, checked] = [stopwatch(), [] as string[]];
  let spent = 0;
  for (const [name, check] of checks) {
    await check().catch((error: unknown) => Promise.reject(new Error(`on ${name}, ${messageOf(error)}`)));
    checked.push(name);
    if ((spent += lap()) > seconds) break;
  }
  return { checked, unchecked: checks.slice(checked.length).map(([name]) => name) };
}
