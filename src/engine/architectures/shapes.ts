/** The `Net` that computes nothing, and lists the tensors that a model needs. */
import type { Model, Net } from './net';

export function shapesOf(model: Model, headModule: string): Map<string, number[]> {
  const shapes = new Map<string, number[]>();
  const net: Net = {
    embed(module, vocabulary, width) {
      shapes.set(`${module}.weight`, [vocabulary, width]);
      return { width };
    },
    linear(x, module, width, hasBias) {
      shapes.set(`${module}.weight`, [width, x.width]);
      if (hasBias) shapes.set(`${module}.bias`, [width]);
      return { width };
    },
    rmsNorm(x, module) {
      shapes.set(`${module}.weight`, [x.width]);
      return x;
    },
    rope: (x) => x,
    attend: (query) => query,
    activate: (x) => x,
    add: (a) => a,
    multiply: (a) => a,
    predict: (x, module, vocabulary) => void shapes.set(`${module}.weight`, [vocabulary, x.width]),
  };
  model.describe(net, headModule);
  return shapes;
}
