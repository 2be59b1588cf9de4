/** The L2 distance between two models' weights, before quantization. */
import type { SourceFile } from '../../data/files';
import { sum } from '../../common/numbers';
import type { VisionPart } from '../../models/architectures/net';
import { valuesBehind } from '../cost/arithmetic';
import { inFlight } from '../overlap';
import { difference, Evaluator } from './evaluator';
import { readingAhead, squaresOf } from './low-rank';
import { floatsOf, lengthOf, productsOf } from './vectors';
import type { Formula, LowRank } from '../../models/weights/formula';
import { splitAdapters } from '../../models/weights/split';
import { columnsOf, type ReadFile } from '../../models/weights/weights';
import { isSameShape, isTied, vocabularyTensors, type Assembly } from '../../models/assembly';

/** A checksum depends on the size of its blocks, and stored ones were made with this. */
const CHECKSUM_BLOCK_VALUES = 2 ** 20;
const TENSORS_AT_ONCE = 3;
/** At a usual rank, a value of an adapter's factors takes as long to measure as this many take to load. */
const FACTOR_COST = 5;

type OnShare = (share: number) => void;

interface Pair {
  layer: string;
  formulas: [Formula<SourceFile>, Formula<SourceFile>];
  /** The number of rows that both have. */
  rows: number;
}

export interface Measured {
  /** `tokensLeftOut` counts the tokens that only one of the vocabularies has. */
  distance: { total: number; byLayer: { name: string; distance: number }[]; tokensLeftOut?: number };
  /** A checksum of the values that differ, so that two models at the same distance can be told apart. */
  checksum?: number;
}

function layerOf(tensor: string, { model }: Assembly): string {
  const [embedding, head] = vocabularyTensors(model);
  if (tensor === embedding) return 'embedding';
  if (tensor === head) return 'head';
  const isIn = (part: VisionPart | undefined): boolean => Boolean(part?.tensors.test(tensor));
  if (isIn(model.vision?.connector)) return 'connector';
  const index = /\.(\d+)\./.exec(tensor)?.[1];
  const name = index === undefined ? tensor.split('.').at(-2)! : `layer ${index}`;
  return isIn(model.vision?.tower) ? `tower ${name}` : name;
}

/** Undefined unless the two have the same tensors in the same shapes. Only their vocabularies may differ in size. */
function pairTensors(first: Assembly, other: Assembly): Pair[] | undefined {
  if (first.tensors.size !== other.tensors.size) return undefined;
  const vocabulary = vocabularyTensors(first.model);
  const pairs: Pair[] = [];
  for (const [name, a] of first.tensors) {
    const b = other.tensors.get(name);
    const from = vocabulary.includes(name) ? 1 : 0;
    if (!b || !isSameShape(a.shape.slice(from), b.shape.slice(from))) return undefined;
    if (name === vocabulary[1] && isTied(first) && isTied(other)) continue;
    pairs.push({ layer: layerOf(name, first), formulas: [a, b], rows: Math.min(a.shape[0]!, b.shape[0]!) });
  }
  return pairs;
}

const mixed = (checksum: number, bits: number): number =>
  (Math.imul(checksum ^ (checksum >>> 15), 0x2c1b3c6d) + bits) | 0;

type Totals = Record<'squares' | 'checksum', number>;

function addDifferences(a: Float32Array, b: Float32Array, before: Totals): Totals {
  const bits = new Int32Array(b.buffer, b.byteOffset, b.length);
  let [squares, checksum] = [0, before.checksum];
  for (let i = 0; i < a.length; i++) {
    const change = b[i]! - a[i]!;
    squares += change * change;
    if (change !== 0) checksum = mixed(checksum, bits[i]! ^ i);
  }
  return { squares: before.squares + squares, checksum };
}

async function isFromSameBytes(a: Formula<SourceFile>, b: Formula<SourceFile>): Promise<boolean> {
  if (a === b) return true;
  if (a.kind !== 'stored' || b.kind !== 'stored' || a.name !== b.name) return false;
  return (await a.file.sha256()) === (await b.file.sha256());
}

/** The updates that lead from the first formula to the second, if they have one base. */
function updatesBetween(formulas: Pair['formulas']): LowRank<SourceFile>[] {
  const [from, to] = [splitAdapters(formulas[0]), splitAdapters(formulas[1])];
  const own = (updates: LowRank<SourceFile>[], others: LowRank<SourceFile>[]): LowRank<SourceFile>[] =>
    updates.filter((update) => !others.includes(update));
  const undone = own(from.updates, to.updates).map((update) => ({ ...update, scale: -update.scale }));
  return [...undone, ...own(to.updates, from.updates)];
}

const basesOf = ({ formulas: [a, b] }: Pair): Pair['formulas'] => [splitAdapters(a).base, splitAdapters(b).base];

/** The work for a distance, as the number of values that take as long to load. No file is hashed for this. */
export function valuesToMeasure(first: Assembly, other: Assembly): number {
  const [factors, whole]: [Formula<SourceFile>[], Formula<SourceFile>[]] = [[], []];
  for (const pair of pairTensors(first, other) ?? []) {
    const [a, b] = basesOf(pair);
    if (a === b) factors.push(...updatesBetween(pair.formulas).flatMap(({ of }) => of.slice(1)));
    else whole.push(...pair.formulas);
  }
  return FACTOR_COST * valuesBehind(factors) + valuesBehind(whole);
}

/**
 * A tensor that both take from the same bytes is not read, and of adapters on the same bytes only the factors are.
 * A checksum needs every value that differs, which takes far longer. If `onShare` throws, the work stops there.
 */
export async function measure(
  a: Assembly,
  b: Assembly,
  onShare?: OnShare,
  withChecksum = false,
): Promise<Measured | undefined> {
  const pairs = pairTensors(a, b);
  if (!pairs) return undefined;
  const changed: (Pair & { updates?: LowRank<SourceFile>[] })[] = [];
  for (const pair of pairs) {
    if (await isFromSameBytes(...pair.formulas)) continue;
    const isLowRank = !withChecksum && (await isFromSameBytes(...basesOf(pair)));
    changed.push({ ...pair, updates: isLowRank ? updatesBetween(pair.formulas) : undefined });
  }
  const read: ReadFile<SourceFile> = (file, start, end) => file.read(start, end);
  const readFactor = readingAhead(
    read,
    changed.flatMap(({ updates }) => updates ?? []),
  );
  const evaluator = new Evaluator(read, withChecksum ? CHECKSUM_BLOCK_VALUES : undefined);
  const sizeOf = ({ formulas: [{ shape }], rows }: Pair): number => rows * columnsOf(shape);
  const work = sum(changed.map(sizeOf));
  const layers = new Map(pairs.map(({ layer }) => [layer, 0]));
  let done = 0;
  const advance = (values: number): void => onShare?.((done += values) / work);

  async function measureTensor(pair: (typeof changed)[number]): Promise<[string, Totals]> {
    const { layer, formulas, rows, updates } = pair;
    let totals = { squares: 0, checksum: 0 };
    if (updates) {
      totals.squares = await squaresOf(updates, readFactor);
      advance(sizeOf(pair));
      return [layer, totals];
    }
    for await (const blocks of evaluator.walk(withChecksum ? formulas : [difference(...formulas)], 0, rows)) {
      if (withChecksum) totals = addDifferences(floatsOf(blocks[0]!), floatsOf(blocks[1]!), totals);
      else totals.squares += productsOf(blocks)[0]![0]!;
      advance(lengthOf(blocks[0]!));
    }
    return [layer, totals];
  }

  let checksum = 0;
  for await (const [layer, { squares, checksum: own }] of inFlight(changed, TENSORS_AT_ONCE, measureTensor)) {
    layers.set(layer, layers.get(layer)! + squares);
    if (squares > 0) checksum = mixed(checksum, own);
  }
  const byLayer = Array.from(layers, ([name, squares]) => ({ name, distance: Math.sqrt(squares) }));
  const total = Math.sqrt(sum(byLayer.map(({ distance }) => distance ** 2)));
  const tokensLeftOut = Math.abs(a.model.vocabulary - b.model.vocabulary);
  return {
    distance: { total, byLayer, ...(tokensLeftOut > 0 && { tokensLeftOut }) },
    ...(withChecksum && { checksum }),
  };
}
