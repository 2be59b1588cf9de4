/** The `Net` that builds the scoring graph. Every operator here has a WebGPU kernel, so that none falls to the CPU. */
import { range } from '../../numbers';
import type { Precision } from '../../requests/engine';
import type { Activation, Attention, Net, Rope, Tensor } from '../architectures/net';
import { bitsFor } from '../weights/rounding';
import type { Weights } from '../weights/weights';
import { multiplyBy, readMatrix, type MatrixLayout, type MatrixValues, type Product } from './matrix';
import { OnnxGraph } from './onnx';

/** The head runs over so many tokens of the vocabulary at a time, which bounds every buffer that holds logits. */
export const VOCABULARY_SLICE = 4096;

const READS_AT_ONCE = 3;

export interface Storage {
  precision: Precision;
  isExpanded: boolean;
}

interface Value extends Tensor {
  name: string;
}

/** What a pass must know of the graph in order to feed it. */
export interface Signature {
  width: number;
  /** The embedding stays outside the graph, slice by slice, so that a tied one is held once. */
  embedding: MatrixValues[];
  /** How many tokens each slice of the head covers. */
  headSlices: number[];
  ropes: Rope[];
  caches: { heads: number; width: number }[];
}

export class OnnxNet implements Net {
  readonly graph = new OnnxGraph();
  readonly signature: Signature = { width: 0, embedding: [], headSlices: [], ropes: [], caches: [] };
  private readonly loads: ((weights: Weights) => Promise<void>)[] = [];
  /** `tied` are the slices of a head that shares its values. */
  private embedding?: { module: string; tied: Product[] };

  constructor(private readonly storage: Storage) {
    this.graph.input('mask', 'float32', ['tokens', 'slots']);
    this.graph.input('kept', 'int32', ['kept']);
  }

  /** Only a few weights are ever held unrounded: the next ones are read while one is rounded. */
  async load(weights: Weights, onShare: (share: number) => void): Promise<void> {
    const waiting = this.loads.values();
    let done = 0;
    const lanes = range(READS_AT_ONCE).map(async () => {
      for (const load of waiting) {
        await load(weights);
        onShare(++done / this.loads.length);
      }
    });
    // After a failure, the other lanes find nothing left.
    await Promise.all(lanes).finally(() => (this.loads.length = 0));
  }

  embed(module: string, vocabulary: number, width: number): Value {
    const tied: Product[] = [];
    this.embedding = { module, tied };
    this.signature.width = width;
    this.vocabularySlices(module, vocabulary, width).forEach((layout, slice) => {
      this.loads.push(async (weights) => {
        const values = await readMatrix(layout, weights);
        this.signature.embedding[slice] = values;
        tied[slice]?.fill(values);
      });
    });
    return { name: this.graph.input('embedded', 'float32', ['tokens', width]), width };
  }

  linear(x: Value, module: string, width: number, hasBias: boolean): Value {
    const layout = this.layout(module, 'layer', 0, width, x.width);
    const product = multiplyBy(this.graph, x.name, layout);
    this.loads.push(async (weights) => product.fill(await readMatrix(layout, weights)));
    const name = hasBias ? this.graph.node('Add', [product.name, this.vector(`${module}.bias`, width)]) : product.name;
    return { name, width };
  }

  rmsNorm(x: Value, module: string, epsilon: number): Value {
    const inputs = [x.name, this.vector(`${module}.weight`, x.width)];
    return {
      ...x,
      name: this.graph.node('SimplifiedLayerNormalization', inputs, { axis: -1, epsilon: { float: epsilon } }),
    };
  }

  /** The angles are inputs, a row for each token, so that no table spans the whole context. */
  rope(x: Value, rope: Rope): Value {
    const { graph, signature } = this;
    if (signature.ropes.length === 0) graph.input('order', 'int64', [1, 'tokens']);
    if (!signature.ropes.includes(rope)) {
      for (const name of ['cos', 'sin']) {
        graph.input(`${name}${signature.ropes.length}`, 'float32', ['tokens', rope.frequencies.length]);
      }
      signature.ropes.push(rope);
    }
    const index = signature.ropes.indexOf(rope);
    const inputs = [this.reshape(x.name, 1, -1, x.width), 'order', `cos${index}`, `sin${index}`];
    return { ...x, name: this.reshape(graph.node('com.microsoft.RotaryEmbedding', inputs), -1, x.width) };
  }

  /** Written out, since onnxruntime's fused attention is silently wrong on some WebGPU adapters. */
  attend(query: Value, key: Value, value: Value, { heads, keyValueHeads }: Attention): Value {
    const { graph } = this;
    const width = query.width / heads;
    const byHead = (name: string, group: number): string =>
      graph.node('Transpose', [this.reshape(name, -1, keyValueHeads, group, width)], { perm: [1, 2, 0, 3] });
    const keys = this.cached(byHead(key.name, 1), keyValueHeads, width);
    const values = this.cached(byHead(value.name, 1), keyValueHeads, width);

    const scaled = graph.node('Mul', [query.name, graph.constant('float32', [], Float32Array.of(width ** -0.5))]);
    const keyColumns = graph.node('Transpose', [keys], { perm: [0, 1, 3, 2] });
    const scores = graph.node('MatMul', [byHead(scaled, heads / keyValueHeads), keyColumns]);
    const shares = graph.node('Softmax', [graph.node('Add', [scores, 'mask'])], { axis: -1 });
    const byToken = graph.node('Transpose', [graph.node('MatMul', [shares, values])], { perm: [2, 0, 1, 3] });
    return { ...query, name: this.reshape(byToken, -1, query.width) };
  }

  activate(x: Value, activation: Activation): Value {
    const { graph } = this;
    const nodes: Record<Activation, () => string> = {
      silu: () => graph.node('Mul', [x.name, graph.node('Sigmoid', [x.name])]),
      gelu: () => graph.node('Gelu', [x.name]),
      gelu_tanh: () => graph.node('com.microsoft.FastGelu', [x.name]),
      relu: () => graph.node('Relu', [x.name]),
    };
    return { ...x, name: nodes[activation]() };
  }

  add(a: Value, b: Value): Value {
    return { ...a, name: this.graph.node('Add', [a.name, b.name]) };
  }

  multiply(a: Value, b: Value): Value {
    return { ...a, name: this.graph.node('Mul', [a.name, b.name]) };
  }

  /**
   * Logits never leave the device. Each slice gives its highest logit and that token's share of the slice, for each
   * scored row, and then the logits that were picked. LogSoftmax has no WebGPU kernel, and ReduceLogSumExp overflows.
   */
  predict(x: Value, module: string, vocabulary: number): void {
    const { graph, signature } = this;
    const scored = graph.node('Gather', [x.name, graph.input('rows', 'int32', ['rows'])]);
    const highest = (name: string): string => graph.node('ReduceMax', [name, graph.integers(1)], { keepdims: 0 });
    const parts = this.vocabularySlices(module, vocabulary, x.width).map((layout, slice) => {
      const logits = multiplyBy(graph, scored, layout);
      if (module === this.embedding?.module) this.embedding.tied.push(logits);
      else this.loads.push(async (weights) => logits.fill(await readMatrix(layout, weights)));
      signature.headSlices.push(layout.rows);
      const picks = graph.input(`picks${slice}`, 'int32', ['picks']);
      const picked = graph.node('Gather', [this.reshape(logits.name, -1), picks]);
      const shares = graph.node('Softmax', [logits.name], { axis: -1 });
      return graph.node('Concat', [highest(logits.name), highest(shares), picked], { axis: 0 });
    });
    graph.output('summary', 'Concat', parts, { axis: 0 });
  }

  /** The cached slots and then this pass's. The slots that the next pass needs leave as its cache. */
  private cached(fresh: string, heads: number, width: number): string {
    const index = this.signature.caches.push({ heads, width }) - 1;
    const past = this.graph.input(`past${index}`, 'float32', [heads, 1, 'past', width]);
    const all = this.graph.node('Concat', [past, fresh], { axis: 2 });
    this.graph.output(`present${index}`, 'Gather', [all, 'kept'], { axis: 2 });
    return all;
  }

  private reshape(name: string, ...shape: number[]): string {
    return this.graph.node('Reshape', [name, this.graph.integers(...shape)]);
  }

  private vector(tensor: string, length: number): string {
    const name = this.graph.newName();
    this.loads.push(
      async (weights) => void this.graph.constant('float32', [length], await weights(tensor, 0, length), name),
    );
    return name;
  }

  private layout(
    module: string,
    role: 'layer' | 'vocabulary',
    firstRow: number,
    rows: number,
    columns: number,
  ): MatrixLayout {
    const { precision, isExpanded } = this.storage;
    return { tensor: `${module}.weight`, firstRow, rows, columns, bits: bitsFor(precision, role), isExpanded };
  }

  private vocabularySlices(module: string, vocabulary: number, width: number): MatrixLayout[] {
    return range(Math.ceil(vocabulary / VOCABULARY_SLICE)).map((slice) => {
      const firstRow = slice * VOCABULARY_SLICE;
      return this.layout(module, 'vocabulary', firstRow, Math.min(VOCABULARY_SLICE, vocabulary - firstRow), width);
    });
  }
}
