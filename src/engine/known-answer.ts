/**
 * Some GPU paths give wrong numbers and no error. So before it is trusted, a device runs a tiny llama through the same
 * graph at the same precision, and must return what PyTorch did. So does a tiny tower, before a real one is built.
 * tools/make_known_answers.py writes the answers.
 */
import { range, scramble } from '../common/numbers';
import type { Precision } from '../requests/engine';
import { modelOf } from '../models/architectures/architectures';
import { shapesIn, shapesOf } from '../models/architectures/shapes';
import type { Generation } from './batching';
import { ModelSession } from './session';
import { loadVisionPart } from './devices';
import { isNotANumber } from './faults';
import known from './known-answers.json';
import type { Runtime } from './runtime/runtime';
import { valuesIn } from '../models/weights/safetensors';
import { patchesOf } from './vision/patches';
import type { Weights } from '../models/weights/weights';

/** In nats a token, or in a vector's values, which are near 1. Honest devices stay far below it. */
const TOLERANCE = 1e-3;
/** Short enough that the check's second pass leans on the cache. */
const PASS_TOKENS = 40;

/** Weights that follow from a formula need not be shipped. */
function formulaWeights(shapes: ReadonlyMap<string, number[]>): Weights {
  const names = [...shapes.keys()].sort();
  return async (name, firstRow, endRow) => {
    const shape = shapes.get(name)!;
    const columns = valuesIn(shape.slice(1));
    const first = names.indexOf(name) * 2 ** 20 + firstRow * columns;
    const noise = range((endRow - firstRow) * columns).map((index) => scramble(first + index) / 2 ** 32 - 0.5);
    return Float32Array.from(noise, (value) => (shape.length === 1 ? 1 + value : value / 2));
  };
}

/** These weights are sound, so a NaN from them must not be put down to the user's. */
function blameDevice(error: unknown): never {
  throw isNotANumber(error) ? new Error('it gave a known answer that is not a number') : error;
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

/** Passes of a few tokens take other kernels, and the choice of a token has its own. */
async function checkGeneration(session: ModelSession, precision: Precision): Promise<void> {
  const expected = known.generated[precision];
  const generations = known.prompts.map((prompt, index): Generation => {
    const { length: maxTokens } = expected[index]!;
    return { prompt, maxTokens, isFinished: ({ length }) => length === maxTokens };
  });
  for await (const { completed } of session.generate(generations)) {
    for (const [index, tokens] of completed) {
      if (tokens.join() !== expected[index]!.join()) throw new Error('it generated other tokens than a known answer');
    }
  }
}

export async function checkDevice(
  runtime: Runtime,
  precision: Precision,
  isExpanded: boolean,
  isFused = false,
): Promise<void> {
  const check = JSON.stringify([runtime.device, precision, isExpanded, isFused]);
  if (runtime.passedChecks?.has(check)) return;
  const model = modelOf(known.config);
  const headModule = model.head.module;
  const session = await ModelSession.open(
    { ...runtime, passTokens: PASS_TOKENS, expandableBytes: isExpanded ? Infinity : 0, writesAttentionOut: !isFused },
    { model, headModule, precision, weights: formulaWeights(shapesOf(model, headModule)) },
  );
  try {
    await checkScores(session, precision);
    await checkGeneration(session, precision);
  } catch (error) {
    blameDevice(error);
  } finally {
    await session.close();
  }
  runtime.passedChecks?.add(check);
}

export async function checkTower(runtime: Runtime, precision: Precision, isExpanded: boolean): Promise<void> {
  const check = JSON.stringify(['tower', runtime.device, precision, isExpanded]);
  if (runtime.passedChecks?.has(check)) return;
  const vision = modelOf(known.vision.config).vision!;
  const held = { ...runtime, expandableBytes: isExpanded ? Infinity : 0 };
  const tile = Float32Array.from(range(3 * vision.tileSize ** 2), (index) => scramble(index) / 2 ** 31 - 1);
  let values = patchesOf(tile, vision);
  for (const part of [vision.tower, vision.connector]) {
    const session = await loadVisionPart(held, part, formulaWeights(shapesIn(part.describe)), precision);
    values = await session.run(values).catch(blameDevice).finally(session.close);
  }
  const { stride, sampled } = known.vision;
  const gap = Math.max(...sampled[precision].map((value, index) => Math.abs(value - values[index * stride]!)));
  if (!(gap <= TOLERANCE)) throw new Error(`it missed a known image's vectors by ${gap.toPrecision(2)}`);
  runtime.passedChecks?.add(check);
}
