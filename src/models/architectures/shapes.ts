import { record, recordDecoder, type Model } from './net';
import { weightsIn } from './operations';

/** The tensors that a model needs, with their shapes as the checkpoint stores them. */
export function shapesOf(model: Model, headModule = model.head.module): Map<string, number[]> {
  const parts = model.vision ? [model.vision.tower, model.vision.connector] : [];
  const operations = [...parts.flatMap(({ describe }) => record(describe)), ...recordDecoder(model, headModule)];
  return new Map(weightsIn(operations).map(({ name, shape }) => [name, shape]));
}
