/** Keeps the matrices of the model that was closed last, because the next stage mostly has the same base. */
import type { Weights } from '../../models/weights/weights';
import { loadAll, type Load, type Slice } from './matrices';

export interface Loan<Values> {
  valuesOf(slice: Slice): Values;
  giveBack(): void;
}

export class KeptMatrices<Values> {
  private readonly kept = new Map<string, Values>();

  constructor(private readonly free: (values: Values) => void = () => {}) {}

  /** Reads those of the slices that are not kept. `others` are further loads that share the progress. */
  async borrow(
    slices: readonly Slice[],
    weights: Weights,
    read: (slice: Slice) => Promise<Values>,
    onShare?: (share: number) => void,
    others: readonly Load[] = [],
  ): Promise<Loan<Values>> {
    // Weights without keys equal no others.
    const unknown = crypto.randomUUID();
    const keyOf = (slice: Slice): string => JSON.stringify([weights.keyOf?.(slice.name) ?? unknown, slice]);
    const wanted = new Map(slices.map((slice) => [keyOf(slice), slice]));
    const lent = new Map<string, Values>();
    // The rest is freed before anything is read, so that two models are never held at once.
    for (const [key, values] of this.kept) {
      if (wanted.has(key)) lent.set(key, values);
      else this.free(values);
    }
    this.kept.clear();

    const giveBack = (): void => {
      for (const [key, values] of lent) {
        if (this.kept.has(key)) this.free(values);
        else this.kept.set(key, values);
      }
      lent.clear();
    };
    const missing = [...wanted].filter(([key]) => !lent.has(key));
    const loads = missing.map(
      ([key, slice]): Load =>
        async () =>
          lent.set(key, await read(slice)),
    );
    await loadAll([...loads, ...others], onShare).catch((error: unknown) => {
      giveBack();
      throw error;
    });
    return { valuesOf: (slice) => lent.get(keyOf(slice))!, giveBack };
  }

  clear(): void {
    this.kept.forEach((values) => this.free(values));
    this.kept.clear();
  }
}
