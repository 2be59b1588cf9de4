import type { Matrix } from './matrix';

/** The matrices of closed nets wait here, since a stage with an adapter has many of its base's. */
export class Shelf {
  private readonly matrices = new Map<string | undefined, Matrix>();

  /** One with no key could never be asked for, and is freed. */
  put(key: string | undefined, matrix: Matrix): void {
    if (key === undefined || this.matrices.has(key)) matrix.free();
    else this.matrices.set(key, matrix);
  }

  take(key: string | undefined): Matrix | undefined {
    const matrix = this.matrices.get(key);
    this.matrices.delete(key);
    return matrix;
  }

  /** Called before a net loads, so that two models are never held at once. */
  keepOnly(keys: readonly (string | undefined)[]): void {
    const wanted = new Set(keys);
    for (const key of this.matrices.keys()) if (!wanted.has(key)) this.take(key)!.free();
  }
}
