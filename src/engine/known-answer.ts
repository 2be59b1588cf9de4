/**
 * Some GPU drivers give wrong numbers and no error. So before a device is trusted, it runs a tiny llama through the
 * same code paths at the same precision, and must return what PyTorch did. A tiny vision tower is checked likewise.
 * tools/make_known_answers.py writes the answers.
 */
import { range, scramble } from '../common/numbers';
import { modelOf } from '../models/architectures/architectures';
import { record, recordDecoder } from '../models/architectures/net';
import { weightsIn, type Operation } from '../models/architectures/operations';
import { columnsOf } from '../models/weights/weights';
import type { Precision } from '../requests/engine';
import type { Plan, Variant } from './backend';
import { ofLength } from './batching';
import { isNotANumber } from './faults';
import known from './known-answers.json';
import type { Runtime } from './runtime/runtime';
import { ModelSession } from './session';
import { patchesOf } from './vision/tiles';

/** In nats per token, or in a vector's values, which are near 1. Sound devices stay far below it. */
const TOLERANCE = 1e-3;
/** This is short, so that the check's second pass reads the KV cache. */
const PASS_TOKENS = 40;

/** The weights follow from a formula, so that they need not be shipped. */
function planFor(operations: Operation[], precision: Precision, variant: Variant): Plan {
  const sorted = weightsIn(operations).sort((a, b) => (a.name < b.name ? -1 : 1));
  const weights: Plan['weights'] = async (name, firstRow, endRow) => {
    const place = sorted.findIndex((weight) => weight.name === name);
    const { shape } = sorted[place]!;
    const first = place * 2 ** 20 + firstRow * columnsOf(shape);
    const noise = range((endRow - firstRow) * columnsOf(shape)).map((index) => scramble(first + index) / 2 ** 32 - 0.5);
    return Float32Array.from(noise, (value) => (shape.length === 1 ? 1 + value : value / 2));
  };
  return { operations, weights, precision, variant };
}

async function checkScores(session: ModelSession, precision: Precision): Promise<void> {
  let gap = 0;
  for await (const { completed } of session.score(known.sequences.map((tokens) => ({ tokens, firstScored: 1 })))) {
    for (const [sequence, logProbs] of completed) {
      const expected = known.logProbs[precision][sequence]!;
      gap = Math.max(gap, ...logProbs.map((logProb, token) => Math.abs(logProb - expected[token]!)));
    }
  }
  if (!(gap <= TOLERANCE)) throw new Error(`it missed a known answer by ${gap.toPrecision(2)} nats`);
}

/** Generation is checked too, because short passes and the choice of a token use other kernels. */
async function checkGeneration(session: ModelSession, precision: Precision): Promise<void> {
  const expected = known.generated[precision];
  const generations = known.prompts.map((prompt, index) => ofLength(prompt, expected[index]!.length));
  for await (const { completed } of session.generate(generations)) {
    for (const [index, tokens] of completed) {
      if (tokens.join() !== expected[index]!.join()) throw new Error('it generated other tokens than a known answer');
    }
  }
}

/** Without a `variant`, it checks the code paths that an ONNX export takes. */
export async function checkDevice(
  runtime: Runtime,
  precision: Precision,
  variant: Variant = { isDequantized: false, isFused: false },
): Promise<void> {
  const check = JSON.stringify([runtime.device, precision, variant]);
  if (runtime.passedChecks?.has(check)) return;
  const plan = planFor(recordDecoder(modelOf(known.config)), precision, variant);
  const session = await ModelSession.open({ ...runtime, passTokens: PASS_TOKENS }, plan);
  try {
    await checkScores(session, precision);
    await checkGeneration(session, precision);
  } catch (error) {
    // These weights are sound, so a NaN must be blamed on the device and not on the user's checkpoint.
    throw isNotANumber(error) ? new Error('it gave a known answer that is not a number') : error;
  } finally {
    await session.close();
  }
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
