/**
 * The keys and values of earlier passes, for attention that is written out.
 *
 * Plain operators cannot write into their inputs, so whatever they add to they must copy. The cache therefore has two parts. Most
 * passes only read the large, settled part, and rewrite the small, recent one. Now and then a pass joins the two, and
 * leaves out what is no longer needed. The graph does the same in both cases: it gathers some columns of each part.
 */
import type { Tensor } from 'onnxruntime-web';
import { range } from '../../common/numbers';
import type { Pass } from '../packing';
import type { OrtRuntime } from '../runtime/runtime';
import type { Columns } from './mask';
import type { Signature } from './signature';

/** The share of the settled part that may be out of use before it is rewritten. */
const MOST_UNUSED = 1 / 8;

/** Its first column is one that no token sees, so that no tensor is ever empty. */
interface Part {
  tensors: Tensor[];
  length: number;
}

export interface CacheUse {
  columns: Columns;
  feeds: Record<string, Tensor>;
  /** Where the graph puts each of the cache's outputs, or null for a new tensor. */
  fetches: Record<string, Tensor | null>;
  /** Takes the next pass's cache from the graph's outputs. */
  update(outputs: Record<string, Tensor>): void;
}

export interface Cache {
  use(pass: Pass): CacheUse;
  dispose(): void;
}

const release = ({ tensors }: Part): void => tensors.forEach((tensor) => tensor.dispose());

/** Attention's columns are the settled part's, the recent part's, and then the pass's own tokens. */
export class TwoPartCache implements Cache {
  private settled: Part;
  private recent: Part;
  private columnOfSlot: number[] = [];

  constructor(
    private readonly runtime: OrtRuntime,
    private readonly signature: Signature,
  ) {
    this.settled = this.emptyPart();
    this.recent = this.emptyPart();
  }

  use(pass: Pass): CacheUse {
    const { Tensor } = this.runtime.ort;
    const border = this.settled.length;
    const firstFresh = border + this.recent.length;
    const count = firstFresh + pass.tokens.length;
    const ofSlot = [...this.columnOfSlot, ...pass.tokens.map((_, row) => firstFresh + row)];

    const kept = pass.kept.map((slot) => ofSlot[slot]!);
    const inSettled = kept.filter((column) => column < border);
    const inRecent = kept.filter((column) => column >= border).map((column) => column - border);
    const joins = inRecent.length > this.runtime.passTokens / 2 || inSettled.length < (border - 1) * (1 - MOST_UNUSED);
    const fromSettled = [0, ...(joins ? inSettled : [])];
    const fromRecent = inRecent.length > 0 ? inRecent : [0];

    const named = (name: string, { tensors }: Part): Record<string, Tensor> =>
      Object.fromEntries(tensors.map((tensor, index) => [`${name}${index}`, tensor]));
    return {
      columns: { count, ofSlot },
      feeds: {
        ...named('settled', this.settled),
        ...named('recent', this.recent),
        parts: new Tensor('int64', BigInt64Array.from([border, count - border], BigInt)),
        fromSettled: new Tensor('int32', Int32Array.from(fromSettled)),
        fromRecent: new Tensor('int32', Int32Array.from(fromRecent)),
      },
      fetches: Object.fromEntries(this.signature.caches.map((_, index) => [`present${index}`, null])),
      update: (outputs) => {
        const tensors = this.signature.caches.map((_, index) => outputs[`present${index}`]!);
        const gathered = { tensors, length: fromSettled.length + fromRecent.length };
        release(this.recent);
        if (joins) release(this.settled);
        [this.settled, this.recent] = joins ? [gathered, this.emptyPart()] : [this.settled, gathered];
        const start = joins ? 1 : border + 1;
        const moved = range(joins ? kept.length : inRecent.length).map((place) => start + place);
        this.columnOfSlot = joins ? moved : [...inSettled, ...moved];
      },
    };
  }

  dispose(): void {
    release(this.settled);
    release(this.recent);
  }

  private emptyPart(): Part {
    const tensors = this.signature.caches.map(
      ({ heads, width }) =>
        new this.runtime.ort.Tensor('float32', new Float32Array(heads * width), [heads, 1, 1, width]),
    );
    return { tensors, length: 1 };
  }
}
