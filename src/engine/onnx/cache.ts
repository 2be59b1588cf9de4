/**
 * The KV cache for attention and recurrent layers in plain operators.
 *
 * Plain operators cannot write into their inputs, so they must copy whatever they add to. The cache therefore has two
 * parts. Most passes only read the large, settled part, and rewrite the small, recent one. Now and then a pass joins
 * the two and drops what is no longer needed. In both cases the graph gathers some columns of each part.
 */
import type { Tensor } from 'onnxruntime-web';
import { range } from '../../common/numbers';
import type { Pass } from '../backend';
import type { OrtModule } from './feeds';
import type { Columns } from './mask';
import type { OnnxGraph } from './onnx';
import type { CacheShape, Signature } from './signature';

/** The share of the settled part that may be out of use before it is rewritten. */
const MOST_UNUSED = 1 / 8;

/** A part's first column is one that no token sees, so that no tensor is ever empty. */
interface Part {
  tensors: Tensor[];
  length: number;
}

export interface CacheUse {
  columns: Columns;
  feeds: Record<string, Tensor>;
  /** Where the graph puts each of the cache's outputs, or the shape of a new tensor. */
  fetches: Record<string, Tensor | number[]>;
  /** Takes the next pass's cache from the graph's outputs. */
  update(outputs: Record<string, Tensor>): void;
}

export const cacheNames = ({ cache }: Signature, name: string): string[] =>
  range(cache.length).map((index) => `${name}${index}`);

/** Adds a tensor to the cache. Its `parts` are the settled and the recent one. */
export function cachedIn(
  graph: OnnxGraph,
  { cache }: Signature,
  shape: CacheShape,
): { parts: string[]; with(fresh: string): string[] } {
  const [index, [heads, members, width]] = [cache.push(shape) - 1, shape];
  const part = (name: string): string => graph.input(`${name}${index}`, 'float32', [heads, members, name, width]);
  const kept = (name: string, columns: string): string =>
    graph.node('Gather', [name, graph.indices(columns)], { axis: 2 });
  return {
    parts: [part('settled'), part('recent')],
    /** Caches the pass's tokens. Gives the settled part, and the recent part followed by those. */
    with(fresh) {
      const [settled, recent] = [part('settled'), graph.node('Concat', [part('recent'), fresh], { axis: 2 })];
      graph.output(`present${index}`, 'Concat', [kept(settled, 'fromSettled'), kept(recent, 'fromRecent')], {
        axis: 2,
      });
      return [settled, recent];
    },
  };
}

export const named = <Value>(name: string, values: Value[]): Record<string, Value> =>
  Object.fromEntries(values.map((value, index) => [`${name}${index}`, value]));

const release = ({ tensors }: Part): void => tensors.forEach((tensor) => tensor.dispose());

/** Attention's columns are the settled part's, the recent part's, and then the pass's own tokens. */
export class TwoPartCache {
  private settled: Part;
  private recent: Part;
  private columnOfSlot: number[] = [];

  constructor(
    private readonly ort: OrtModule,
    private readonly passTokens: number,
    private readonly signature: Signature,
  ) {
    this.settled = this.emptyPart();
    this.recent = this.emptyPart();
  }

  use(pass: Pass): CacheUse {
    const { Tensor } = this.ort;
    const border = this.settled.length;
    const firstFresh = border + this.recent.length;
    const count = firstFresh + pass.tokens.length;
    const ofSlot = [...this.columnOfSlot, ...pass.tokens.map((_, row) => firstFresh + row)];

    const kept = pass.kept.map((slot) => ofSlot[slot]!);
    const inSettled = kept.filter((column) => column < border);
    const inRecent = kept.filter((column) => column >= border).map((column) => column - border);
    const joins = inRecent.length > this.passTokens / 2 || inSettled.length < (border - 1) * (1 - MOST_UNUSED);
    const fromSettled = [0, ...(joins ? inSettled : [])];
    const fromRecent = inRecent.length > 0 ? inRecent : [0];

    const presents = cacheNames(this.signature, 'present');
    const length = fromSettled.length + fromRecent.length;
    const shapes = this.signature.cache.map(([heads, members, width]) => [heads, members, length, width]);
    return {
      columns: { count, ofSlot },
      feeds: {
        ...named('settled', this.settled.tensors),
        ...named('recent', this.recent.tensors),
        parts: new Tensor('int64', BigInt64Array.from([border, count - border], BigInt)),
        thirds: new Tensor('int64', BigInt64Array.from([border, firstFresh - border, pass.tokens.length], BigInt)),
        fromSettled: new Tensor('int32', Int32Array.from(fromSettled)),
        fromRecent: new Tensor('int32', Int32Array.from(fromRecent)),
      },
      fetches: named('present', shapes),
      update: (outputs) => {
        const tensors = presents.map((name) => outputs[name]!);
        const gathered = { tensors, length };
        release(this.recent);
        if (joins) release(this.settled);
        [this.settled, this.recent] = joins ? [gathered, this.emptyPart()] : [this.settled, gathered];
        const start = joins ? 1 : border + 1;
        const moved = range(joins ? kept.length : inRecent.length).map((place) => start + place);
        this.columnOfSlot = joins ? moved : [...inSettled, ...moved];
      },
    };
  }

  free(): void {
    release(this.settled);
    release(this.recent);
  }

  private emptyPart(): Part {
    const tensors = this.signature.cache.map(
      ([heads, members, width]) =>
        new this.ort.Tensor('float32', new Float32Array(heads * members * width), [heads, members, 1, width]),
    );
    return { tensors, length: 1 };
  }
}
