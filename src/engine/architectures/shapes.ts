/** The `Net` that computes nothing, and lists the tensors that a model needs. */
import type { Model, Net, Tensor } from './net';

/** As the checkpoint stores them. */
export function shapesOf(model: Model, headModule: string): Map<string, number[]> {
  const shapes = new Map<string, number[]>();
  const table = (module: string, rows: number, width: number): Tensor => {
    shapes.set(`${module}.weight`, [rows, width]);
    return { width };
  };
  const net: Net = {
    embed: table,
    embedPositions: table,
    linear(x, module, width, hasBias) {
      shapes.set(`${module}.weight`, [width, x.width]);
      if (hasBias) shapes.set(`${module}.bias`, [width]);
      return { width };
    },
    conv1d(x, module, width) {
      shapes.set(`${module}.weight`, [x.width, width]).set(`${module}.bias`, [width]);
      return { width };
    },
    rmsNorm(x, module, _, span = x.width) {
      shapes.set(`${module}.weight`, [span]);
      return x;
    },
    layerNorm(x, module) {
      shapes.set(`${module}.weight`, [x.width]).set(`${module}.bias`, [x.width]);
      return x;
    },
    thirds(x) {
      const third = { width: x.width / 3 };
      return [third, third, third];
    },
    rope: (x) => x,
    attend: (query) => query,
    activate: (x) => x,
    add: (a) => a,
    multiply: (a) => a,
    scale: (x) => x,
    predict: (x, module, vocabulary) => void shapes.set(`${module}.weight`, [vocabulary, x.width]),
  };
  model.describe(net, headModule);
  return shapes;
}
