/** A decoder that is being trained. It knows tokens and an adapter's factors, but no text and no optimizer. */
import { sum } from '../../common/numbers';
import { commonPrefixLength } from '../../common/prefix';
import { allFinite } from '../../models/weights/widen';
import { factorCount, weightCount, type AdapterLayer, type Expectation, type Gradient } from '../../requests/trainer';
import type { Backend, LoadedProgram, Plan } from '../backend';
import { notANumber } from '../faults';
import { compareTokens, grow, type Sequence, type Tree } from '../packing';
import { VOCABULARY_SLICE } from '../weights/matrices';
import { Inputs, type Batch } from './batch';
import { gradientsOf } from './derivatives';
import { forward, type Factors, type Forward } from './forward';
import { sparseSample } from './sparse';
import {
  add,
  dimsOf,
  divide,
  highest,
  map,
  max,
  multiply,
  product,
  reshape,
  slice,
  stepsTo,
  subtract,
} from './tensors';
import { sumAlong, trained, type Tensor } from './tensors';

/** Only a sequence that is longer by itself gets a longer pass. */
const PASS_TOKENS = 256;
/** A model whose operations give fewer values than this for a token has the memory for longer passes, which are quicker. */
const SMALL_MODEL = { values: 2 ** 14, passTokens: 1024 };

export interface TrainedSequence extends Sequence {
  /** What each scored token counts in the loss. */
  weight: number;
  /** For each scored token, the distribution to learn in its place. */
  expected?: readonly Expectation[];
}

/** Packs whole sequences into trees. The predictions name the sequences by their places in the list given. */
function* treesOf(sequences: readonly Sequence[], passTokens: number): Generator<Tree> {
  const left = [...sequences.keys()].sort((a, b) => compareTokens(sequences[a]!.tokens, sequences[b]!.tokens));
  while (left.length > 0) {
    let [count, size] = [0, 0];
    for (let last: readonly number[] = []; count < left.length; count++) {
      const fed = sequences[left[count]!]!.tokens.slice(0, -1);
      size += fed.length - commonPrefixLength(last, fed);
      if (count > 0 && size > passTokens) break;
      last = fed;
    }
    const places = left.splice(0, count);
    const tree = grow(places.map((place) => sequences[place]!));
    if (tree.predictions.length === 0) continue;
    yield { ...tree, predictions: tree.predictions.map((one) => ({ ...one, sequence: places[one.sequence]! })) };
  }
}

function factorsIn(inputs: Inputs, layers: readonly AdapterLayer[]): Map<string, Factors> {
  const all = inputs.of('factors', [factorCount(layers)], (values, { factors }) => values.set(factors));
  let end = 0;
  const next = (rows: number, rank: number): Tensor =>
    trained(reshape(slice(all, (end += rows * rank) - rows * rank, rows * rank), rows, rank));
  return new Map(layers.map(({ name, rank, inputs, outputs }) => [name, [next(inputs, rank), next(outputs, rank)]]));
}

const total = (terms: Tensor[]): Tensor => terms.reduce((a, b) => add(a, b));

/** A softmax over all slices of the vocabulary, before its division. */
function exponentials(logits: Tensor[]): { shifted: Tensor[]; powers: Tensor[]; sums: Tensor } {
  const top = logits.map(highest).reduce((a, b) => max(a, b));
  const shifted = logits.map((part) => subtract(part, top));
  const powers = shifted.map((part) => map('exp', part));
  return { shifted, powers, sums: total(powers.map((part) => sumAlong(part))) };
}

function lossOf(inputs: Inputs, logits: Tensor[]): Tensor {
  const { shifted, sums } = exponentials(logits);
  const picked = shifted.map((part, index) => {
    const [first, width] = [index * VOCABULARY_SLICE, part.shape[1] as number];
    const negatedWeights = inputs.of(`targets ${index}`, part.shape, (values, { targets }) => {
      for (const { row, token, weight } of targets) {
        if (token >= first && token < first + width) values[row * width + token - first]! -= weight;
      }
    });
    return sumAlong(multiply(part, negatedWeights));
  });
  const weights = inputs.of('weights', ['rows', 1], (values, { targets }) => {
    for (const { row, weight } of targets) values[row]! += weight;
  });
  return sumAlong(total([multiply(map('log', sums), weights), ...picked]), 0);
}

function addSquares(totals: Float32Array, values: Float32Array): void {
  for (let at = 0; at < totals.length; at++) totals[at]! += values[at]! * values[at]!;
}

export class TrainingSession {
  private readonly inputs = new Inputs();
  /** Only one program is loaded at a time, since a GPU holds the weights anew for each. */
  private loaded?: { purpose: string; program: LoadedProgram; fed: Tensor[]; passTokens: number };

  /** Only the `plan`'s operations and weights count. Its adapters' place is taken by `layers`. */
  constructor(
    private readonly backend: Backend,
    private readonly plan: Plan,
    private readonly layers: readonly AdapterLayer[],
  ) {}

  /** No sequence may feed more than `MOST_TOKENS`. In one, `FIRST_VECTOR + n` stands for the nth of `vectors`. */
  async gradient(
    factors: Float32Array,
    sequences: readonly TrainedSequence[],
    vectors?: Batch['vectors'],
  ): Promise<Gradient> {
    await this.load('gradient', ({ logits }, adapters) => {
      const loss = lossOf(this.inputs, logits);
      return [[...gradientsOf(loss, [...adapters.values()].flat()), loss]];
    });
    const sums = (await this.summed(sequences, { factors, vectors })) ?? new Float32Array(factors.length + 1);
    if (!allFinite(sums)) throw notANumber('a gradient');
    return { loss: sums.at(-1)!, gradient: sums.subarray(0, -1) };
  }

  /**
   * For each weight of the adapted matrices themselves, the sum over the groups of its squared gradient. The matrices
   * follow each other, and each has a row for each output.
   */
  async importance(
    factors: Float32Array,
    groups: readonly [sequences: readonly TrainedSequence[], vectors?: Batch['vectors']][],
  ): Promise<Float32Array> {
    await this.load('importance', ({ logits, adapted }) => {
      const ends = this.layers.map(({ name }) => adapted.get(name)!);
      const gradients = gradientsOf(
        lossOf(this.inputs, logits),
        ends.map(([, y]) => y),
      );
      return [ends.map(([x], place) => product(gradients[place]!, x, [true, false]))];
    });
    const totals = new Float32Array(weightCount(this.layers));
    // A new array of this size for each group would take longer than its gradient.
    const spare = new Float32Array(totals.length);
    for (const [sequences, vectors] of groups) {
      const gradient = await this.summed(sequences, { factors, vectors }, spare);
      if (gradient) addSquares(totals, gradient);
    }
    if (!allFinite(totals)) throw notANumber('a gradient');
    return totals;
  }

  /** What the model expects in the place of each scored token. */
  async expectations(factors: Float32Array, sequences: readonly Sequence[]): Promise<Expectation[][]> {
    await this.load('expectations', ({ logits }) => {
      const { powers, sums } = exponentials(logits);
      return powers.map((part) => [divide(part, sums)]);
    });
    const expected = sequences.map((): Expectation[] => []);
    for (const tree of treesOf(sequences, this.loaded!.passTokens)) {
      const rows = tree.predictions.map(({ row }) => row);
      const parts = await this.run({ ...tree, rows, targets: [], factors });
      tree.predictions.forEach(({ sequence, token }, row) => {
        const own = parts.map((part) => part.subarray(...[row, row + 1].map((at) => (at * part.length) / rows.length)));
        expected[sequence]!.push(sparseSample(own, token + expected[sequence]!.length));
      });
    }
    return expected;
  }

  async close(): Promise<void> {
    const program = this.loaded?.program;
    this.loaded = undefined;
    await program?.close();
  }

  /** Adds up what the program gives for each pass, if there is any. */
  private async summed(
    sequences: readonly TrainedSequence[],
    given: Pick<Batch, 'factors' | 'vectors'>,
    spare?: Float32Array,
  ): Promise<Float32Array | undefined> {
    const done = sequences.map(() => 0);
    let sums: Float32Array | undefined;
    for (const tree of treesOf(sequences, this.loaded!.passTokens)) {
      const places = new Map([...new Set(tree.predictions.map(({ row }) => row))].map((row, place) => [row, place]));
      const targets = tree.predictions.flatMap(({ row, token, sequence }) => {
        const { weight, expected } = sequences[sequence]!;
        const { tokens, shares } = expected?.[done[sequence]!++] ?? { tokens: [token], shares: [1] };
        return tokens.map((token, at) => ({ row: places.get(row)!, token, weight: weight * shares[at]! }));
      });
      const [own] = await this.run({ ...tree, ...given, rows: [...places.keys()], targets }, sums ? undefined : spare);
      if (sums) for (let at = 0; at < sums.length; at++) sums[at]! += own![at]!;
      sums ??= own;
    }
    return sums;
  }

  private async load(
    purpose: string,
    outputsOf: (model: Forward, adapters: Map<string, Factors>) => Tensor[][],
  ): Promise<void> {
    if (this.loaded?.purpose === purpose) return;
    await this.close();
    const adapters = factorsIn(this.inputs, this.layers);
    const outputs = outputsOf(await forward(this.plan, adapters, this.inputs, this.backend.runsFused), adapters);
    const fed = stepsTo(outputs.flat()).filter(({ kind }) => kind === 'input');
    // With a matrix of tokens by tokens, a pass costs more for each token as it grows.
    const isDense = fed.some(({ shape }) => shape.at(-1) === 'tokens' && shape.at(-2) === 'tokens');
    const isSmall = sum(this.plan.operations.map(({ width }) => width)) < SMALL_MODEL.values;
    const passTokens = isSmall && !isDense ? SMALL_MODEL.passTokens : PASS_TOKENS;
    this.loaded = { purpose, fed, passTokens, program: await this.backend.loadProgram(outputs, this.plan) };
  }

  private async run(batch: Batch, spare?: Float32Array): Promise<Float32Array[]> {
    const { program, fed } = this.loaded!;
    // The scores along a path fill whole vectors.
    const path = 4 * Math.ceil((Math.max(...batch.depths) + 1) / 4);
    const lengths = { tokens: batch.tokens.length, rows: batch.rows.length, path };
    const feeds = new Map<Tensor, Float32Array>();
    for (const input of fed) {
      feeds.set(input, new Float32Array(dimsOf(input.shape, lengths).reduce((a, b) => a * b)));
      await this.inputs.fills.get(input)!(feeds.get(input)!, batch);
    }
    return program.run(feeds, lengths, spare);
  }
}
