/** The `VisionNet` that builds the graph. It takes `vectors`, a row for each patch, and gives `emitted`. */
import type { VisionNet } from '../architectures/net';
import { OnnxNet, type Storage, type Value } from './onnx-net';

export class OnnxVisionNet extends OnnxNet implements VisionNet {
  constructor(
    storage: Storage,
    private readonly isOnGpu: boolean,
  ) {
    super(storage);
  }

  /** Patches do not overlap, so the convolution is a product. Its matrix is small, and is not rounded. */
  embedPatches(module: string, patchSize: number, width: number): Value {
    const pixels = this.receive(3 * patchSize ** 2);
    const layout = { tensor: `${module}.weight`, firstRow: 0, rows: width, columns: pixels.width };
    return this.biased(this.product(pixels, { ...layout, bits: undefined, isExpanded: true }), module);
  }

  embedPlaces(module: string, patches: number, width: number): Value {
    return { name: this.unrounded(`${module}.weight`, [patches, width]), width };
  }

  /** A CPU's fused attention never holds all the scores. On WebGPU it is silently wrong on some adapters. */
  attendAll(query: Value, key: Value, value: Value, heads: number): Value {
    const { graph } = this;
    const width = query.width / heads;
    if (!this.isOnGpu) {
      const inputs = [query, key, value].map(({ name }) => graph.reshape(name, 1, -1, query.width));
      const attended = graph.node('com.microsoft.MultiHeadAttention', inputs, { num_heads: heads });
      return { ...query, name: graph.reshape(attended, -1, query.width) };
    }
    const byHead = (name: string, perm: number[]): string =>
      graph.node('Transpose', [graph.reshape(name, -1, heads, width)], { perm });
    const queries = byHead(graph.times(query.name, width ** -0.5), [1, 0, 2]);
    const shares = graph.node('Softmax', [graph.node('MatMul', [queries, byHead(key.name, [1, 2, 0])])], { axis: -1 });
    const sums = graph.node('MatMul', [shares, byHead(value.name, [1, 0, 2])]);
    return { ...query, name: graph.reshape(graph.node('Transpose', [sums], { perm: [1, 0, 2] }), -1, query.width) };
  }

  receive(width: number): Value {
    this.signature.width = width;
    return { name: this.graph.input('vectors', 'float32', ['patches', width]), width };
  }

  shuffle(x: Value, side: number, factor: number): Value {
    const { graph } = this;
    const squares = graph.reshape(x.name, -1, factor, side / factor, factor * x.width);
    const width = x.width * factor ** 2;
    return { name: graph.reshape(graph.node('Transpose', [squares], { perm: [0, 2, 1, 3] }), -1, width), width };
  }

  emit(x: Value): void {
    this.graph.output('emitted', 'Identity', [x.name]);
  }
}
