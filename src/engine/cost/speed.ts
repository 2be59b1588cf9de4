/**
 * Measures a device in a few seconds, with no download. Two made-up llamas run as a real checkpoint would: a small one,
 * whose time is mostly overhead, and a wide one, whose time is mostly arithmetic.
 */
import { median, range, scramble, stopwatch } from '../../common/numbers';
import type { Precision } from '../../requests/engine';
import type { Rate, Speed } from '../../requests/speed';
import { modelOf } from '../../models/architectures/architectures';
import { recordDecoder, type Model } from '../../models/architectures/net';
import { shapesOf } from '../../models/architectures/shapes';
import { arithmeticOfModel, valuesBehind } from './arithmetic';
import { ofLength } from '../batching';
import type { Runtime } from '../runtime/runtime';
import { ModelSession } from '../session';
import type { Formulas } from '../../models/weights/formula';
import { weightsOf } from '../weights/evaluator';
import type { ReadFile } from '../../models/weights/weights';

const SMALL = { width: 64, layers: 2, seconds: 0.15 };
const WIDE = { width: 640, layers: 4, seconds: 1.2 };
/** This replaces the wide one on a device so fast that its time is mostly overhead too. */
const DEEP = { width: 768, layers: 12, seconds: 0.6 };
const MOST_OVERHEAD = 0.5;
const HEAD_WIDTH = 64;
/** A perplexity task's usual window. A slow device scores fewer tokens. */
const MOST_TOKENS = 512;
const FEWEST_TOKENS = 32;
const GENERATED_TOKENS = 4;

interface Timed {
  seconds: number;
  layers: number;
  weights: number;
}

type Timings = Record<'load' | 'token' | 'pass', Timed>;

function llamaOf({ width, layers }: typeof SMALL): Model {
  return modelOf({
    model_type: 'llama',
    vocab_size: 8 * width,
    hidden_size: width,
    intermediate_size: 3 * width,
    num_hidden_layers: layers,
    num_attention_heads: width / HEAD_WIDTH,
    num_key_value_heads: Math.ceil(width / HEAD_WIDTH / 2),
    tie_word_embeddings: true,
  });
}

/** A file of bfloat16 noise, as large as trained weights are. It repeats one block, so that reading it takes no time. */
function noiseFile(): ReadFile {
  const block = new Uint8Array(Uint16Array.from(range(2 ** 14), (index) => (scramble(index) & 0x80ff) | 0x3d00).buffer);
  return async (_, start, end) => {
    const bytes = new Uint8Array(end - start);
    for (let at = 0; at < bytes.length; at += block.length) bytes.set(block.subarray(0, bytes.length - at), at);
    return bytes;
  };
}

/** Repeats the work for this long. The median ignores a cold start and bursts from other programs. */
async function usualSeconds(seconds: number, work: () => AsyncIterable<unknown>): Promise<number> {
  const [lap, laps] = [stopwatch(), [] as number[]];
  for (let spent = 0; spent < seconds; spent += laps.at(-1)!) {
    for await (const step of work()) void step;
    laps.push(lap());
  }
  return median(laps);
}

async function timeProbe(runtime: Runtime, precision: Precision, probe: typeof SMALL): Promise<Timings> {
  const model = llamaOf(probe);
  const headModule = model.head.embedding;
  const tensors: Formulas<number> = new Map();
  for (const [name, shape] of shapesOf(model, headModule)) {
    tensors.set(name, { kind: 'stored', name, file: 0, dtype: 'BF16', shape, start: 0 });
  }
  const weights = weightsOf({ tensors, fileIds: [crypto.randomUUID()] }, noiseFile());
  const { layers, perToken, perPair, perPrediction } = arithmeticOfModel(model);

  const lap = stopwatch();
  const session = await ModelSession.open(runtime, {
    operations: recordDecoder(model, headModule),
    precision,
    weights,
  });
  const load = { seconds: lap(), layers, weights: valuesBehind(tensors.values()) };
  try {
    const textOf = (length: number): number[] => range(length).map((index) => scramble(index) % model.vocabulary);
    const score = (length: number): AsyncIterable<unknown> =>
      session.score([{ tokens: textOf(length + 1), firstScored: 1 }]);
    const generate = (): AsyncIterable<unknown> => session.generate([ofLength([0], GENERATED_TOKENS)]);

    const trial = await usualSeconds(probe.seconds / 8, () => score(FEWEST_TOKENS));
    const tokens = Math.min(MOST_TOKENS, FEWEST_TOKENS * Math.ceil(probe.seconds / 2 / trial));
    const scoring = await usualSeconds(probe.seconds, () => score(tokens));
    const generating = await usualSeconds(probe.seconds / 4, generate);
    return {
      load,
      token: { seconds: scoring / tokens, layers, weights: perToken + perPrediction + (perPair * tokens) / 2 },
      pass: { seconds: generating / GENERATED_TOKENS, layers, weights: perToken + perPrediction },
    };
  } finally {
    await session.close();
  }
}

/** The rate that explains both times. If noise would make a part of it negative, it explains only the wide model's. */
export function rateBetween(small: Timed, wide: Timed): Rate {
  const [seconds, weights] = [wide.seconds / wide.layers, wide.weights / wide.layers];
  const slope = (seconds - small.seconds / small.layers) / (weights - small.weights / small.layers);
  const perLayer = Math.min(
    Math.max(0, (small.seconds - slope * small.weights) / small.layers),
    MOST_OVERHEAD * seconds,
  );
  return { perLayer, perWeight: (seconds - perLayer) / weights };
}

export async function measureSpeed(runtime: Runtime, precision: Precision): Promise<Speed> {
  const cold = await timeProbe(runtime, precision, SMALL);
  const small = await timeProbe(runtime, precision, SMALL);
  let wide = await timeProbe(runtime, precision, WIDE);
  const overhead = small.token.seconds / SMALL.layers / (wide.token.seconds / WIDE.layers);
  if (overhead > MOST_OVERHEAD) wide = await timeProbe(runtime, precision, DEEP);
  return {
    start: Math.max(0, cold.load.seconds - small.load.seconds),
    load: rateBetween(small.load, wide.load),
    token: rateBetween(small.token, wide.token),
    pass: rateBetween(small.pass, wide.pass),
    answersAtOnce: runtime.answersAtOnce,
  };
}
