import { record, recordDecoder, type Model } from './net';
import { weightsIn, type Operation } from './operations';

/** Those of its tower and its connector, if they are run, and of its decoder. */
export function allOperations(model: Model, headModule = model.head.module): Operation[] {
  const parts = model.vision ? [model.vision.tower, model.vision.connector] : [];
  return [...parts.flatMap(({ describe }) => record(describe)), ...recordDecoder(model, headModule)];
}

/** The tensors that a model needs, with their shapes as the checkpoint stores them. */
export function shapesOf(model: Model, headModule = model.head.module): Map<string, number[]> {
  return new Map(weightsIn(allOperations(model, headModule)).map(({ name, shape }) => [name, shape]));
}
