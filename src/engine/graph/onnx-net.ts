/** The `Net` that builds the graph. Every operator here has a WebGPU kernel, so that none falls to the CPU. */
import { range } from '../../numbers';
import type { Precision } from '../../requests/engine';
import type { Activation, Attention, Net, Norm, Rope, Tensor } from '../architectures/net';
import { bitsFor } from '../weights/rounding';
import type { Weights } from '../weights/weights';
import { multiplyBy, readMatrix, type MatrixLayout, type MatrixValues, type Product } from './matrix';
import { OnnxGraph } from './onnx';

/** The head runs over so many tokens of the vocabulary at a time, which bounds every buffer that holds logits. */
export const VOCABULARY_SLICE = 4096;

const READS_AT_ONCE = 3;
/** WebGPU promises a shader only eight buffers, and the output takes one. */
const MOST_JOINED = 7;

export interface Storage {
  precision: Precision;
  isExpanded: boolean;
}

export interface Value extends Tensor {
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
  /** How far back each mask lets a token see. */
  windows: number[];
  learnsPositions: boolean;
  caches: { heads: number; width: number }[];
}

/** The place of `entry` in `list`, which gains it if need be. */
const placeIn = <T>(list: T[], entry: T): number => (list.includes(entry) ? list.indexOf(entry) : list.push(entry) - 1);

export class OnnxNet implements Net {
  readonly graph = new OnnxGraph();
  readonly signature: Signature = {
    width: 0,
    embedding: [],
    headSlices: [],
    ropes: [],
    windows: [],
    learnsPositions: false,
    caches: [],
  };
  private readonly loads: ((weights: Weights) => Promise<void>)[] = [];
  /** `tied` are the slices of a head that shares its values. */
  private embedding?: { module: string; tied: Product[] };

  constructor(private readonly storage: Storage) {}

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

  /** The table is small, so it is not rounded. */
  embedPositions(module: string, contextLength: number, width: number): Value {
    this.signature.learnsPositions = true;
    const inputs = [
      this.unrounded(`${module}.weight`, [contextLength, width]),
      this.graph.input('positions', 'int32', ['tokens']),
    ];
    return { name: this.graph.node('Gather', inputs), width };
  }

  linear(x: Value, module: string, width: number, hasBias = false): Value {
    const product = this.product(x, this.layout(module, 'layer', 0, width, x.width));
    return hasBias ? this.biased(product, module) : product;
  }

  conv1d(x: Value, module: string, width: number): Value {
    return this.biased(
      this.product(x, { ...this.layout(module, 'layer', 0, width, x.width), isTransposed: true }),
      module,
    );
  }

  rmsNorm(x: Value, module: string, { epsilon, offset }: Norm, span = x.width): Value {
    const { graph } = this;
    const weight = this.unrounded(`${module}.weight`, [span], offset);
    const norm = (name: string): string =>
      graph.node('SimplifiedLayerNormalization', [name, weight], { axis: -1, epsilon: { float: epsilon } });
    return {
      ...x,
      name: span === x.width ? norm(x.name) : graph.reshape(norm(graph.reshape(x.name, -1, span)), -1, x.width),
    };
  }

  layerNorm(x: Value, module: string, epsilon: number): Value {
    const inputs = [x.name, ...['weight', 'bias'].map((part) => this.unrounded(`${module}.${part}`, [x.width]))];
    return { ...x, name: this.graph.node('LayerNormalization', inputs, { axis: -1, epsilon: { float: epsilon } }) };
  }

  thirds(x: Value, groups: number): [Value, Value, Value] {
    const { graph } = this;
    const width = x.width / 3;
    const parts = graph.split(graph.reshape(x.name, -1, x.width / groups), 3);
    return parts.map((part) => ({ name: graph.reshape(part, -1, width), width })) as [Value, Value, Value];
  }

  /** The angles are inputs, a row for each token, so that no table spans the whole context. */
  rope(x: Value, rope: Rope): Value {
    const { graph } = this;
    const index = placeIn(this.signature.ropes, rope);
    const pairs = rope.frequencies.length;
    const inputs = [
      graph.reshape(x.name, 1, -1, x.width),
      graph.input('order', 'int64', [1, 'tokens']),
      ...['cos', 'sin'].map((name) => graph.input(`${name}${index}`, 'float32', ['tokens', pairs])),
    ];
    const attributes = { num_heads: x.width / rope.headWidth, rotary_embedding_dim: 2 * pairs };
    return { ...x, name: graph.reshape(graph.node('com.microsoft.RotaryEmbedding', inputs, attributes), -1, x.width) };
  }

  /**
   * Written out, since onnxruntime's fused attention is silently wrong on some WebGPU adapters. Queries that share a
   * key head are rows of one matrix, so that the cache is read once for them all.
   */
  attend(query: Value, key: Value, value: Value, attention: Attention): Value {
    const { graph } = this;
    const { heads, keyValueHeads, cap, window = Infinity } = attention;
    const [width, group] = [query.width / heads, heads / keyValueHeads];
    const byHead = (name: string, members: number): string =>
      graph.node('Transpose', [graph.reshape(name, -1, keyValueHeads, members, width)], { perm: [1, 2, 0, 3] });
    const stacked = (name: string): string => graph.reshape(name, 0, 1, -1, 0);
    const unstacked = (name: string): string => graph.reshape(name, 0, group, -1, 0);
    const keys = this.cached(byHead(key.name, 1), keyValueHeads, width);
    const values = this.cached(byHead(value.name, 1), keyValueHeads, width);
    const mask = graph.input(`mask${placeIn(this.signature.windows, window)}`, 'float32', ['tokens', 'columns']);

    const queries = stacked(byHead(graph.times(query.name, attention.scale ?? width ** -0.5), group));
    const products = keys.map((part) =>
      graph.node('MatMul', [queries, graph.node('Transpose', [part], { perm: [0, 1, 3, 2] })]),
    );
    const scores = unstacked(this.capped(graph.node('Concat', products, { axis: -1 }), cap));
    const shares = stacked(graph.node('Softmax', [graph.node('Add', [scores, mask])], { axis: -1 }));
    const sums = graph
      .split(shares, 2, graph.input('parts', 'int64', [2]))
      .map((part, index) => graph.node('MatMul', [part, values[index]!]));
    const byToken = graph.node('Transpose', [unstacked(graph.node('Add', sums))], { perm: [2, 0, 1, 3] });
    return { ...query, name: graph.reshape(byToken, -1, query.width) };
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

  scale(x: Value, factor: number): Value {
    return { ...x, name: this.graph.times(x.name, factor) };
  }

  /**
   * Logits never leave the device. Each slice gives its highest logit and that token's share of the slice, for each
   * row; then the logits that were picked; and then its likeliest token, for each row that chooses one.
   * After the slices come the hidden states that were asked for.
   * LogSoftmax has no WebGPU kernel, and ReduceLogSumExp overflows.
   */
  predict(x: Value, module: string, vocabulary: number, cap?: number): void {
    const { graph, signature } = this;
    const gather = (name: string, indices: string): string =>
      graph.node('Gather', [name, graph.input(indices, 'int32', [indices])]);
    const highest = (name: string): string => graph.node('ReduceMax', [name, graph.integers(1)], { keepdims: 0 });
    const rows = gather(x.name, 'rows');
    // WebGPU cannot cast ArgMax's integers, so they are looked up.
    const asFloats = graph.constant('float32', [VOCABULARY_SLICE], Float32Array.from(range(VOCABULARY_SLICE)));

    const parts = this.vocabularySlices(module, vocabulary, x.width).map((layout, slice) => {
      const product = multiplyBy(graph, rows, layout);
      if (module === this.embedding?.module) this.embedding.tied.push(product);
      else this.loads.push(async (weights) => product.fill(await readMatrix(layout, weights)));
      signature.headSlices.push(layout.rows);
      const logits = this.capped(product.name, cap);
      const best = graph.node('ArgMax', [gather(logits, 'choosing')], { axis: 1, keepdims: 0 });
      return this.joined([
        highest(logits),
        highest(graph.node('Softmax', [logits], { axis: -1 })),
        gather(graph.reshape(logits, -1), `picks${slice}`),
        graph.node('Gather', [asFloats, best]),
      ]);
    });
    graph.output('summary', 'Identity', [this.joined([...parts, graph.reshape(gather(x.name, 'states'), -1)])]);
  }

  private joined(vectors: readonly string[]): string {
    if (vectors.length <= MOST_JOINED) return this.graph.node('Concat', vectors, { axis: 0 });
    return this.joined([this.joined(vectors.slice(0, MOST_JOINED)), ...vectors.slice(MOST_JOINED)]);
  }

  private capped(name: string, cap: number | undefined): string {
    const { graph } = this;
    return cap ? graph.times(graph.node('Tanh', [graph.times(name, 1 / cap)]), cap) : name;
  }

  /** The cache's settled part, and its recent part followed by this pass's tokens. cache.ts explains the two. */
  private cached(fresh: string, heads: number, width: number): string[] {
    const { graph } = this;
    const index = this.signature.caches.push({ heads, width }) - 1;
    const part = (name: string): string => graph.input(`${name}${index}`, 'float32', [heads, 1, name, width]);
    const kept = (name: string, columns: string): string =>
      graph.node('Gather', [name, graph.input(columns, 'int32', [columns])], { axis: 2 });
    const [settled, recent] = [part('settled'), graph.node('Concat', [part('recent'), fresh], { axis: 2 })];
    graph.output(`present${index}`, 'Concat', [kept(settled, 'fromSettled'), kept(recent, 'fromRecent')], { axis: 2 });
    return [settled, recent];
  }

  protected product(x: Value, layout: MatrixLayout): Value {
    const product = multiplyBy(this.graph, x.name, layout);
    this.loads.push(async (weights) => product.fill(await readMatrix(layout, weights)));
    return { name: product.name, width: layout.rows };
  }

  protected biased(x: Value, module: string): Value {
    return this.add(x, { ...x, name: this.unrounded(`${module}.bias`, [x.width]) });
  }

  protected unrounded(tensor: string, shape: [number, ...number[]], offset = 0): string {
    const name = this.graph.newName();
    this.loads.push(async (weights) => {
      const values = await weights(tensor, 0, shape[0]);
      this.graph.constant('float32', shape, offset ? values.map((value) => value + offset) : values, name);
    });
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
