import type { Blueprint } from '../checkpoint/checkpoint';
import { storedWeights, type ReadFile, type Weights } from './weights';

/** A blueprint's weights, with its adapters and merges applied. */
export function weightsOf(blueprint: Blueprint, read: ReadFile): Weights {
  return storedWeights(blueprint.tensors, read);
}
