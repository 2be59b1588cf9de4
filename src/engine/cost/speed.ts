/**
 * Measures a device with no download. Two llamas with made-up weights run as a real checkpoint would. A tiny one shows
 * the overhead. The other has the shape of SmolLM2-135M, with as many of its layers as there is time for, so that its
 * weights outgrow a processor's cache as real ones do.
 */
import { sha256 } from '../../common/hash';
import { median, range, scramble, stopwatch } from '../../common/numbers';
import type { Precision } from '../../requests/engine';
import type { Rate, Speed } from '../../requests/speed';
import { modelOf } from '../../models/architectures/architectures';
import { recordDecoder, type Model } from '../../models/architectures/net';
import { shapesOf } from '../../models/architectures/shapes';
import { arithmeticOfModel, valuesBehind } from './arithmetic';
import { ofLength } from '../batching';
import { checkDevice } from '../known-answer';
import type { Runtime } from '../runtime/runtime';
import { ModelSession } from '../session';
import type { Formulas } from '../../models/weights/formula';
import { weightsOf } from '../weights/evaluator';
import type { ReadFile } from '../../models/weights/weights';

const REAL = { name: 'SmolLM2-135M', layers: 30, vocabulary: 49152 };
/** A perplexity task's usual window. */
const WINDOW = 512;
const FEWEST_TOKENS = 32;
const GENERATED_TOKENS = 3;
/** How many times the real shape should get to score its text. */
const LAPS = 3;
const HASHED_BYTES = 2 ** 23;
const MOST_OVERHEAD = 0.5;

interface Timed {
  seconds: number;
  layers: number;
  weights: number;
}

interface Timings extends Record<'load' | 'token' | 'pass', Timed> {
  /** How many tokens were scored in one go. */
  tokens: number;
  /** The seconds in which every answer of a full batch grows by a token. */
  step: number;
}

export interface Measurement {
  speed: Speed;
  /** For the whole model. They are scaled from the layers that were timed. */
  tokensPerSecond: { scoring: number; generation: number };
  timed: { model: string; layers: number; ofLayers: number; scoredTokens: number; answersAtOnce: number };
}

const llamaOf = (sizes: object): Model => modelOf({ model_type: 'llama', tie_word_embeddings: true, ...sizes });

const tinyLlama = (): Model =>
  llamaOf({ vocab_size: 512, hidden_size: 64, intermediate_size: 192, num_hidden_layers: 2, num_attention_heads: 1 });

/** The vocabulary shrinks with the layers, so that the head keeps its share of the work. */
const realLlama = (layers: number): Model =>
  llamaOf({
    vocab_size: 128 * Math.round((REAL.vocabulary * layers) / REAL.layers / 128),
    hidden_size: 576,
    intermediate_size: 1536,
    num_hidden_layers: layers,
    num_attention_heads: 9,
    num_key_value_heads: 3,
  });

/** A file of bfloat16 noise, as large as trained weights are. It repeats one block, so that reading it takes no time. */
function noiseFile(): ReadFile {
  const block = new Uint8Array(Uint16Array.from(range(2 ** 14), (index) => (scramble(index) & 0x80ff) | 0x3d00).buffer);
  return async (_, start, end) => {
    const bytes = new Uint8Array(end - start);
    for (let at = 0; at < bytes.length; at += block.length) bytes.set(block.subarray(0, bytes.length - at), at);
    return bytes;
  };
}

/** Repeats the work for this long, and at least twice. The first time is left out, since it compiles and allocates. */
async function usualSeconds(seconds: number, work: () => AsyncIterable<unknown>): Promise<number> {
  const [lap, laps] = [stopwatch(), [] as number[]];
  for (let spent = 0; spent < seconds || laps.length < 2; spent += laps.at(-1)!) {
    for await (const step of work()) void step;
    laps.push(lap());
  }
  return median(laps.slice(1));
}

/** A run hashes a checkpoint's files before it loads them. */
async function hashingSeconds(bytes: number): Promise<number> {
  const [sample, lap] = [new Uint8Array(Math.min(bytes, HASHED_BYTES)).fill(1), stopwatch()];
  await sha256(sample);
  return (lap() * bytes) / sample.length;
}

async function timeModel(runtime: Runtime, precision: Precision, model: Model, seconds: number): Promise<Timings> {
  const headModule = model.head.embedding;
  const tensors: Formulas<number> = new Map();
  for (const [name, shape] of shapesOf(model, headModule)) {
    tensors.set(name, { kind: 'stored', name, file: 0, dtype: 'BF16', shape, start: 0 });
  }
  const weights = weightsOf({ tensors, fileIds: [crypto.randomUUID()] }, noiseFile());
  const { layers, perToken, perPair, perPrediction } = arithmeticOfModel(model);

  const values = valuesBehind(tensors.values());
  const hashing = await hashingSeconds(2 * values);

  const lap = stopwatch();
  const operations = recordDecoder(model, headModule);
  const session = await ModelSession.open(runtime, { operations, precision, weights });
  const load = { seconds: hashing + lap(), layers, weights: values };
  try {
    const textOf = (first: number, length: number): number[] =>
      range(length).map((index) => scramble(first + index) % model.vocabulary);
    const score = (tokens: number): AsyncIterable<unknown> =>
      session.score(
        range(Math.ceil(tokens / WINDOW)).map((window) => ({
          tokens: textOf(window * WINDOW, Math.min(WINDOW, tokens - window * WINDOW) + 1),
          firstScored: 1,
        })),
      );

    // Two full passes are wanted, so that the second reads the KV cache. A slow device does less.
    const trial = await usualSeconds(0, () => score(FEWEST_TOKENS));
    const tokens = Math.min(2 * runtime.passTokens, FEWEST_TOKENS * (1 + Math.floor(seconds / 2 / trial)));
    const token = (tokens > FEWEST_TOKENS ? await usualSeconds(seconds, () => score(tokens)) : trial) / tokens;
    const length = trial < seconds ? GENERATED_TOKENS : 1;
    const answers = range(runtime.answersAtOnce).map((first) => ofLength([first], length));
    const step = (await usualSeconds(seconds / 5, () => session.generate(answers))) / length;
    // A forecast counts a step's tokens apart, but even a device that only computes spends something on the pass.
    const pass = Math.max(step - answers.length * token, step / answers.length);
    const products = perToken + perPrediction;
    return {
      load,
      token: { seconds: token, layers, weights: products + (perPair * Math.min(WINDOW, tokens)) / 2 },
      pass: { seconds: pass, layers, weights: products },
      tokens,
      step,
    };
  } finally {
    await session.close();
  }
}

/** The rate that explains both times. If noise would make a part of it negative, it explains only the large model's. */
export function rateBetween(small: Timed, large: Timed): Rate {
  const [seconds, weights] = [large.seconds / large.layers, large.weights / large.layers];
  const slope = (seconds - small.seconds / small.layers) / (weights - small.weights / small.layers);
  const perLayer = Math.min(
    Math.max(0, (small.seconds - slope * small.weights) / small.layers),
    MOST_OVERHEAD * seconds,
  );
  return { perLayer, perWeight: (seconds - perLayer) / weights };
}

/** Takes about `seconds`. It begins with the known-answer check, as a run does, so a wrong device gets no speed. */
export async function measure(runtime: Runtime, precision: Precision, seconds: number): Promise<Measurement> {
  const lap = stopwatch();
  await checkDevice(runtime, precision, { operations: recordDecoder(realLlama(1)) });
  const start = lap();
  const small = await timeModel(runtime, precision, tinyLlama(), seconds / 40);
  const trial = await timeModel(runtime, precision, realLlama(1), seconds / 20);
  const secondsALayer = trial.load.seconds + LAPS * (WINDOW * trial.token.seconds + GENERATED_TOKENS * trial.step);
  const layers = Math.max(1, Math.min(REAL.layers, Math.floor(seconds / secondsALayer)));
  const real = layers > 1 ? await timeModel(runtime, precision, realLlama(layers), seconds / 2.5) : trial;
  const [share, { answersAtOnce }] = [layers / REAL.layers, runtime];
  return {
    speed: {
      start,
      load: rateBetween(small.load, real.load),
      token: rateBetween(small.token, real.token),
      pass: rateBetween(small.pass, real.pass),
      answersAtOnce,
    },
    tokensPerSecond: { scoring: share / real.token.seconds, generation: (share * answersAtOnce) / real.step },
    timed: { model: REAL.name, layers, ofLayers: REAL.layers, scoredTokens: real.tokens, answersAtOnce },
  };
}

/** What devices are compared by: the seconds that SmolLM2-135M takes to score ten tokens and to generate one. */
export function usualCost({ token, pass, answersAtOnce }: Speed): number {
  const { layers, perToken, perPrediction } = arithmeticOfModel(realLlama(REAL.layers));
  const at = ({ perLayer, perWeight }: Rate): number => layers * perLayer + (perToken + perPrediction) * perWeight;
  return 11 * at(token) + at(pass) / answersAtOnce;
}
