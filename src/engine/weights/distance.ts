/** The L2 distance between two models' weights, before quantization. */
import type { SourceFile } from '../../data/files';
import { sum } from '../../common/numbers';
import type { VisionPart } from '../../models/architectures/net';
import { inFlight } from '../overlap';
import { Evaluator } from './evaluator';
import { floatsOf, lengthOf } from './vectors';
import type { Formula } from '../../models/weights/formula';
import { columnsOf } from '../../models/weights/weights';
import { isSameShape, isTied, vocabularyTensors, type Assembly } from '../../models/assembly';

/** Blocks are large, because in a tab each read is a request that takes longer than the arithmetic on a small one. */
const BLOCK_VALUES = 2 ** 20;
const TENSORS_AT_ONCE = 3;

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
  checksum: number;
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
export function pairTensors(first: Assembly, other: Assembly): Pair[] | undefined {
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
    const difference = b[i]! - a[i]!;
    squares += difference * difference;
    if (difference !== 0) checksum = mixed(checksum, bits[i]! ^ i);
  }
  return { squares: before.squares + squares, checksum };
}

async function isFromSameBytes(a: Formula<SourceFile>, b: Formula<SourceFile>): Promise<boolean> {
  if (a === b) return true;
  if (a.kind !== 'stored' || b.kind !== 'stored' || a.name !== b.name) return false;
  return (await a.file.sha256()) === (await b.file.sha256());
}

/** A tensor that both take from the same bytes is not read. If `onShare` throws, the work stops there. */
export async function measure(a: Assembly, b: Assembly, onShare?: OnShare): Promise<Measured | undefined> {
  const pairs = pairTensors(a, b);
  if (!pairs) return undefined;
  const evaluator = new Evaluator<SourceFile>((file, start, end) => file.read(start, end), BLOCK_VALUES);
  const areSame = await Promise.all(pairs.map(({ formulas }) => isFromSameBytes(...formulas)));
  const changed = pairs.filter((_, index) => !areSame[index]);
  const work = sum(changed.map(({ formulas: [{ shape }], rows }) => rows * columnsOf(shape)));
  const layers = new Map(pairs.map(({ layer }) => [layer, 0]));
  let done = 0;

  async function measureTensor({ layer, formulas, rows }: Pair): Promise<[string, Totals]> {
    let totals = { squares: 0, checksum: 0 };
    for await (const [before, after] of evaluator.walk(formulas, 0, rows)) {
      totals = addDifferences(floatsOf(before!), floatsOf(after!), totals);
      onShare?.((done += lengthOf(before!)) / work);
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
  return { distance: { total, byLayer, ...(tokensLeftOut > 0 && { tokensLeftOut }) }, checksum };
}
