import type { Blueprint } from '../checkpoint/checkpoint';
import { Evaluator } from './evaluator';
import type { ReadFile, Weights } from './weights';

/** A blueprint's weights, with its adapters and merges applied. */
export function weightsOf({ tensors }: Pick<Blueprint, 'tensors'>, read: ReadFile): Weights {
  const evaluator = new Evaluator(read);
  return (name, firstRow, endRow) => evaluator.rows(tensors.get(name)!, firstRow, endRow);
}
