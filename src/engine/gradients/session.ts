/** A decoder that is being trained. It knows tokens and an adapter's factors, but no text and no optimizer. */
import { allFinite } from '../../models/weights/widen';
import { factorCount, type AdapterLayer, type Expectation, type Gradient } from '../../requests/trainer';
import type { Backend, LoadedProgram, Plan } from '../backend';
import { notANumber } from '../faults';
import { compareTokens, grow, type Sequence, type Tree } from '../packing';
import { VOCABULARY_SLICE } from '../weights/matrices';
import { Inputs, type Batch } from './batch';
import { gradientsOf } from './derivatives';
import { logitsOf, type Factors } from './forward';
import { sparseSample } from './sparse';
import {
  add,
  constant,
  dimsOf,
  divide,
  highest,
  map,
  max,
  multiply,
  reshape,
  slice,
  stepsTo,
  subtract,
} from './tensors';
import { sumAlong, trained, type Tensor } from './tensors';

/** Attention's mask is dense, so only a sequence that is longer by itself gets a longer pass. */
const PASS_TOKENS = 256;

export interface TrainedSequence extends Sequence {
  /** What each scored token counts in the loss. */
  weight: number;
  /** For each scored token, the distribution to learn in its place. */
  expected?: readonly Expectation[];
}

/** Packs whole sequences into trees. The predictions name the sequences by their places in the list given. */
function* treesOf(sequences: readonly Sequence[]): Generator<Tree> {
  const left = [...sequences.keys()].sort((a, b) => compareTokens(sequences[a]!.tokens, sequences[b]!.tokens));
  const treeOf = (count: number): Tree => grow(left.slice(0, count).map((place) => sequences[place]!));
  while (left.length > 0) {
    let count = 1;
    while (count < left.length && treeOf(count + 1).tokens.length <= PASS_TOKENS) count++;
    const [tree, places] = [treeOf(count), left.splice(0, count)];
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

export class TrainingSession {
  private readonly inputs = new Inputs();
  /** Only one program is loaded at a time, since a GPU holds the weights anew for each. */
  private loaded?: { purpose: string; program: LoadedProgram; fed: Tensor[] };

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
    await this.load('gradient', async (adapters) => this.withLoss(adapters, [...adapters.values()].flat() as Tensor[]));
    return this.summed(sequences, { factors, vectors });
  }

  /** The gradient for the adapted matrices themselves, one after another. Each has a row for each output. */
  async weightGradient(
    factors: Float32Array,
    sequences: readonly TrainedSequence[],
    vectors?: Batch['vectors'],
  ): Promise<Gradient> {
    await this.load('weights', async (adapters) => {
      const zeros = this.layers.map(({ name, inputs, outputs }) => {
        return (adapters.get(name)![2] = trained(constant(new Float32Array(outputs * inputs), outputs, inputs)));
      });
      return this.withLoss(adapters, zeros);
    });
    return this.summed(sequences, { factors, vectors });
  }

  /** What the model expects in the place of each scored token. */
  async expectations(factors: Float32Array, sequences: readonly Sequence[]): Promise<Expectation[][]> {
    await this.load('expectations', async (adapters) => {
      const { powers, sums } = exponentials(await logitsOf(this.plan, adapters, this.inputs));
      return powers.map((part) => [divide(part, sums)]);
    });
    const expected = sequences.map((): Expectation[] => []);
    for (const tree of treesOf(sequences)) {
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

  private async withLoss(adapters: Map<string, Factors>, leaves: Tensor[]): Promise<Tensor[][]> {
    const loss = lossOf(this.inputs, await logitsOf(this.plan, adapters, this.inputs));
    return [[...gradientsOf(loss, leaves), loss]];
  }

  /** Adds up what the program of `withLoss` gives for each pass. */
  private async summed(
    sequences: readonly TrainedSequence[],
    given: Pick<Batch, 'factors' | 'vectors'>,
  ): Promise<Gradient> {
    const done = sequences.map(() => 0);
    let sums: Float32Array | undefined;
    for (const tree of treesOf(sequences)) {
      const places = new Map([...new Set(tree.predictions.map(({ row }) => row))].map((row, place) => [row, place]));
      const targets = tree.predictions.flatMap(({ row, token, sequence }) => {
        const { weight, expected } = sequences[sequence]!;
        const { tokens, shares } = expected?.[done[sequence]!++] ?? { tokens: [token], shares: [1] };
        return tokens.map((token, at) => ({ row: places.get(row)!, token, weight: weight * shares[at]! }));
      });
      const [own] = await this.run({ ...tree, ...given, rows: [...places.keys()], targets });
      if (sums) for (let at = 0; at < sums.length; at++) sums[at]! += own![at]!;
      sums ??= own;
    }
    sums ??= new Float32Array(given.factors.length + 1);
    if (!allFinite(sums)) throw notANumber('a gradient');
    return { loss: sums.at(-1)!, gradient: sums.subarray(0, -1) };
  }

  private async load(
    purpose: string,
    outputsOf: (adapters: Map<string, Factors>) => Promise<Tensor[][]>,
  ): Promise<void> {
    if (this.loaded?.purpose === purpose) return;
    await this.close();
    const outputs = await outputsOf(factorsIn(this.inputs, this.layers));
    const fed = stepsTo(outputs.flat()).filter(({ kind }) => kind === 'input');
    this.loaded = { purpose, fed, program: await this.backend.loadProgram(outputs, this.plan) };
  }

  private async run(batch: Batch): Promise<Float32Array[]> {
    const [{ program, fed }, lengths] = [this.loaded!, { tokens: batch.tokens.length, rows: batch.rows.length }];
    const feeds = new Map<Tensor, Float32Array>();
    for (const input of fed) {
      feeds.set(input, new Float32Array(dimsOf(input.shape, lengths).reduce((a, b) => a * b)));
      await this.inputs.fills.get(input)!(feeds.get(input)!, batch);
    }
    return program.run(feeds, lengths);
  }
}
