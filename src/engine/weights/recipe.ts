import type { Blueprint } from '../../models/checkpoint';
import { Evaluator } from './evaluator';
import { notFinite, readBytes, type ReadFile, type Weights } from '../../models/weights/weights';
import { allFinite } from '../../models/weights/widen';

/** A blueprint's weights, with its adapters and merges applied. */
export function weightsOf({ tensors, fileIds }: Pick<Blueprint, 'tensors' | 'fileIds'>, read: ReadFile): Weights {
  const evaluator = new Evaluator(read);
  const weights: Weights = async (name, firstRow, endRow) => {
    const formula = tensors.get(name)!;
    const values = await evaluator.rows(formula, firstRow, endRow);
    // Stored values were checked as they were read, but finite ones can overflow together.
    if (formula.kind === 'stored' || allFinite(values)) return values;
    throw notFinite(`${name}, with its adapters and merges applied,`);
  };
  weights.stored = (name) => {
    const tensor = tensors.get(name)!;
    if (tensor.kind !== 'stored') return undefined;
    const key = `${fileIds[tensor.file]} ${tensor.start}`;
    return { name: tensor.name, dtype: tensor.dtype, key, read: (...rows) => readBytes(tensor, read, ...rows) };
  };
  return weights;
}
