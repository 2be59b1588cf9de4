/** The arithmetic of merges, with mergekit's thresholds. */
import { mean } from '../../common/numbers';

const NEARLY_PARALLEL = 0.9995;
const LEAST_DIVISOR = 1e-6;

/** `products[i][j]`, for j up to i, is the dot product of two whole tensors. */
export type Products = number[][];

function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i]! * b[i]!;
  return total;
}

export function addProducts(blocks: readonly Float32Array[], products: Products): void {
  products.forEach((row, i) => row.forEach((_, j) => (row[j]! += dot(blocks[i]!, blocks[j]!))));
}

function cosine(products: Products, i: number, j: number): number {
  return products[i]![j]! / Math.max(LEAST_DIVISOR, Math.sqrt(products[i]![i]! * products[j]![j]!));
}

export function slerpWeights(products: Products, share: number): number[] {
  const cos = cosine(products, 1, 0);
  if (Math.abs(cos) > NEARLY_PARALLEL) return [1 - share, share];
  const angle = Math.acos(cos);
  return [1 - share, share].map((part) => Math.sin(part * angle) / Math.sin(angle));
}

/** Takes the products of the models' differences from the base. Returns each model's weight, and then the base's. */
export function stockWeights(products: Products): number[] {
  const models = products.length;
  const cos = mean(products.flatMap((row, i) => row.slice(0, i).map((_, j) => cosine(products, i, j))));
  const divisor = 1 + (models - 1) * cos;
  // If the differences cancel, the models' mean is the base, so any share gives the same result.
  const share = divisor < LEAST_DIVISOR ? 0 : (models * cos) / divisor;
  return [...products.map(() => share / models), 1 - share];
}

/** There must be at least two blocks. */
export function weightedSum(blocks: readonly Float32Array[], weights: readonly number[]): Float32Array {
  const [a, b] = blocks as [Float32Array, Float32Array];
  const [first, second] = weights as [number, number];
  const values = new Float32Array(a.length);
  for (let i = 0; i < values.length; i++) values[i] = first * a[i]! + second * b[i]!;
  for (let part = 2; part < blocks.length; part++) {
    const block = blocks[part]!;
    const weight = weights[part]!;
    for (let i = 0; i < values.length; i++) values[i]! += weight * block[i]!;
  }
  return values;
}
