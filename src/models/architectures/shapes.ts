/** The `Net` that computes nothing, and lists the tensors that a model needs. */
import type { Model, Net, Tensor, VisionNet } from './net';

/** Of one net, as the checkpoint stores them. */
export function shapesIn(describe: (net: Net & VisionNet) => void): Map<string, number[]> {
  const shapes = new Map<string, number[]>();
  const table = (module: string, rows: number, width: number): Tensor => {
    shapes.set(`${module}.weight`, [rows, width]);
    return { width };
  };
  const net: Net & VisionNet = {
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
    embedPatches(module, patchSize, width) {
      shapes.set(`${module}.weight`, [width, 3, patchSize, patchSize]).set(`${module}.bias`, [width]);
      return { width };
    },
    embedPlaces: table,
    attendAll: (query) => query,
    receive: (width) => ({ width }),
    shuffle: (x, _, factor) => ({ width: x.width * factor ** 2 }),
    emit() {},
  };
  describe(net);
  return shapes;
}

/** Of the whole model. */
export function shapesOf(model: Model, headModule: string): Map<string, number[]> {
  return shapesIn((net) => {
    model.vision?.tower.describe(net);
    model.vision?.connector.describe(net);
    model.describe(net, headModule);
  });
}
