/** The weights that a merge gives its tensors, from their dot products and with mergekit's thresholds. */
import { mean } from '../../common/numbers';
import type { Products } from './vectors';

const NEARLY_PARALLEL = 0.9995;
const LEAST_DIVISOR = 1e-6;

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
