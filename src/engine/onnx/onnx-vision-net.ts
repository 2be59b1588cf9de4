/** The `VisionNet` that builds the graph. It takes `vectors`, a row for each patch, and gives `emitted`. */
import type { VisionNet } from '../../models/architectures/net';
import { OnnxLayers } from './onnx-layers';
import { Value } from './value';

export class OnnxVisionNet extends OnnxLayers implements VisionNet {
  /** Of a row of `vectors`. */
  width = 0;

  /** Patches do not overlap, so the convolution is a product. Its matrix is small, and is not rounded. */
  embedPatches(module: string, patchSize: number, width: number): Value {
    const pixels = this.receive(3 * patchSize ** 2);
    const layout = { tensor: `${module}.weight`, firstRow: 0, rows: width, columns: pixels.width };
    return this.projection(pixels, { ...layout, bits: undefined, isExpanded: true }, module);
  }

  embedPlaces(module: string, patches: number, width: number): Value {
    return new Value(width, this.unrounded(`${module}.weight`, [patches, width]));
  }

  /** The fused operator never holds all the scores. */
  attendAll(query: Value, key: Value, value: Value, heads: number): Value {
    const { graph } = this;
    const inputs = [query, key, value].map(({ name }) => graph.reshape(name, 1, -1, query.width));
    const attended = graph.node('com.microsoft.MultiHeadAttention', inputs, { num_heads: heads });
    return query.followedBy(graph.reshape(attended, -1, query.width));
  }

  receive(width: number): Value {
    this.width = width;
    return new Value(width, this.graph.input('vectors', 'float32', ['patches', width]));
  }

  shuffle(x: Value, side: number, factor: number): Value {
    const { graph } = this;
    const squares = graph.reshape(x.name, -1, factor, side / factor, factor * x.width);
    const width = x.width * factor ** 2;
    return new Value(width, graph.reshape(graph.node('Transpose', [squares], { perm: [0, 2, 1, 3] }), -1, width));
  }

  emit(x: Value): void {
    this.graph.output('emitted', 'Identity', [x.name]);
  }
}
