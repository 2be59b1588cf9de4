import type { Blueprint } from '../checkpoint/checkpoint';
import { Evaluator } from './evaluator';
import { readBytes, type ReadFile, type Weights } from './weights';

/** A blueprint's weights, with its adapters and merges applied. */
export function weightsOf({ tensors, fileIds }: Pick<Blueprint, 'tensors' | 'fileIds'>, read: ReadFile): Weights {
  const evaluator = new Evaluator(read);
  const weights: Weights = (name, firstRow, endRow) => evaluator.rows(tensors.get(name)!, firstRow, endRow);
  weights.stored = (name) => {
    const tensor = tensors.get(name)!;
    if (tensor.kind !== 'stored') return undefined;
    const key = `${fileIds[tensor.file]} ${tensor.start}`;
    return { name: tensor.name, dtype: tensor.dtype, key, read: (...rows) => readBytes(tensor, read, ...rows) };
  };
  return weights;
}
