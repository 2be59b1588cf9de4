/** The `Net` that builds a decoder's graph. */
import type { Attention, Net, Norm, Rope } from '../../models/architectures/net';
import { VOCABULARY_SLICE, vocabularySlices } from '../weights/layout';
import { BLOCK } from '../weights/quantization';
import { fused, turned, writtenOut, type Layer } from './attention';
import { matrixIn, readMatrix, type Matrix, type HeldLayout } from './matrix';
import { OnnxLayers } from './onnx-layers';
import type { Signature, Target } from './signature';
import { summarise } from './summary';
import { Value } from './value';

/** Each slice of the head costs a GPU ten dispatches, so it gets longer ones. A pass's logits then take 64 MiB. */
const GPU_SLICE = 16384;
/** As many floats as WebGPU promises to bind at once. */
const MOST_SLICE_VALUES = 2 ** 25;

export interface DecoderTarget extends Target {
  layers: number;
  fusesAttention: boolean;
}

export class OnnxNet extends OnnxLayers implements Net {
  readonly signature: Signature = { width: 0, slices: [], ropes: [], windows: [], caches: [] };
  /** `matrices` are its slices in the graph: on a GPU from the start, and on a CPU once a tied head wants them. */
  private embedding?: { module: string; matrices: Matrix[] };
  private attended = 0;

  constructor(protected override readonly target: DecoderTarget) {
    super(target);
  }

  /** On a GPU the tokens' vectors are looked up in each slice, joined to those that are given, and put in order. */
  embed(module: string, vocabulary: number, width: number): Value {
    const { graph, signature } = this;
    const layouts = this.vocabularySlices(module, vocabulary, width);
    const isInGraph = this.target.isOnGpu && width % BLOCK === 0;
    const matrices = isInGraph ? layouts.map((layout) => matrixIn(graph, layout)) : [];
    this.embedding = { module, matrices };
    signature.width = width;
    signature.slices = layouts.map(({ rows }) => rows);
    if (!isInGraph) signature.embedding = [];
    layouts.forEach((layout, slice) => {
      this.loads.push(async (weights) => {
        const values = await readMatrix(layout, weights);
        if (signature.embedding) signature.embedding[slice] = values;
        matrices[slice]?.fill(values);
      });
    });
    if (!isInGraph) return new Value(width, graph.input('embedded', 'float32', ['tokens', width]));

    const found = matrices.map((matrix, slice) => matrix.rowsAt(graph.indices(`lookups${slice}`)));
    const all = graph.concat([...found, graph.input('given', 'float32', ['given', width])]);
    return new Value(width, graph.node('Gather', [all, graph.indices('order', 'tokens')]));
  }

  /** The table is small, so it is not rounded. */
  embedPositions(module: string, contextLength: number, width: number): Value {
    const table = this.unrounded(`${module}.weight`, [contextLength, width]);
    return new Value(width, this.graph.node('Gather', [table, this.graph.indices('positions', 'tokens')]));
  }

  conv1d(x: Value, module: string, width: number): Value {
    return this.projection(x, { ...this.layout(module, width, x.width), isTransposed: true }, module);
  }

  rmsNorm(x: Value, module: string, { epsilon, offset }: Norm, span = x.width): Value {
    const { graph } = this;
    const weight = this.unrounded(`${module}.weight`, [span], offset);
    const norm = (input: Value): Value => this.normalised(input, 'SimplifiedLayerNormalization', [weight], epsilon);
    if (span === x.width) return norm(x);
    return x.followedBy(graph.reshape(norm(new Value(span, graph.reshape(x.name, -1, span))).name, -1, x.width));
  }

  thirds(x: Value, groups: number): [Value, Value, Value] {
    const { graph } = this;
    const width = x.width / 3;
    const parts = graph.split(graph.reshape(x.name, -1, x.width / groups), 3);
    return parts.map((part) => x.followedBy(graph.reshape(part, -1, width), width)) as [Value, Value, Value];
  }

  rope(x: Value, rope: Rope): Value {
    const write = (): string => turned(this.graph, this.signature, x.name, x.width, rope);
    return x.followedBy({ step: { kind: 'rope', of: x, rope }, write });
  }

  /** Once the last layer has cached its keys and values, only the rows that are asked about go on. */
  attend(query: Value, key: Value, value: Value, attention: Attention): Value {
    const layer = { ...attention, headWidth: query.width / attention.heads };
    const attended = query.followedBy(
      this.target.fusesAttention
        ? this.attendFused(query, key, value, layer)
        : writtenOut(this.graph, this.signature, [query.name, key.name, value.name], layer),
    );
    return ++this.attended === this.target.layers ? this.narrowed(attended) : attended;
  }

  override add(a: Value, b: Value): Value {
    return a.isNarrowed || b.isNarrowed ? super.add(this.narrowed(a), this.narrowed(b)) : super.add(a, b);
  }

  multiply(a: Value, b: Value): Value {
    return a.followedBy(this.graph.node('Mul', [a.name, b.name]));
  }

  scale(x: Value, factor: number): Value {
    return x.followedBy(this.graph.times(x.name, factor));
  }

  predict(x: Value, module: string, vocabulary: number, cap?: number): void {
    const { graph } = this;
    const head = this.vocabularySlices(module, vocabulary, x.width).map((layout, slice) => {
      if (module === this.embedding?.module) return (this.embedding.matrices[slice] ??= matrixIn(graph, layout));
      const matrix = matrixIn(graph, layout);
      this.loads.push(async (weights) => matrix.fill(await readMatrix(layout, weights)));
      return matrix;
    });
    summarise(graph, this.signature, this.narrowed(x).name, head, cap);
  }

  private attendFused(query: Value, key: Value, value: Value, layer: Layer): string {
    const [ofQuery, ofKey] = [query.unwritten, key.unwritten];
    const turns = ofQuery?.kind === 'rope' && ofKey?.kind === 'rope' && ofQuery.rope === ofKey.rope;
    const inputs = turns ? [ofQuery.of, ofKey.of, value] : [query, key, value];
    const packed = this.sideBySide(inputs);
    return fused(this.graph, this.signature, packed ? [packed] : inputs, layer, turns ? ofQuery.rope : undefined);
  }

  private narrowed(x: Value): Value {
    return x.isNarrowed
      ? x
      : new Value(x.width, this.graph.node('Gather', [x.name, this.graph.indices('asked')]), true);
  }

  private vocabularySlices(module: string, vocabulary: number, width: number): HeldLayout[] {
    const { precision, isExpanded, isOnGpu } = this.target;
    const size = isOnGpu ? Math.min(GPU_SLICE, Math.floor(MOST_SLICE_VALUES / width)) : VOCABULARY_SLICE;
    return vocabularySlices(module, precision, vocabulary, width, size).map((layout) => ({ ...layout, isExpanded }));
  }
}
