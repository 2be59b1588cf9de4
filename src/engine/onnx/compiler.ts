/** The walk that turns each operation into ONNX nodes. Every operator used has a WebGPU kernel, so none runs on the CPU. */
import { ofKind } from '../../models/architectures/operations';
import type { Activation, Operation, OperationOf, Weight } from '../../models/architectures/operations';
import type { Plan, Variant } from '../backend';
import { mixersIn } from '../cache-layout';
import { BLOCK } from '../wasm/kernels/protocol';
import { slicesOf, VOCABULARY_SLICE, type Slice } from '../weights/matrices';
import { attendFused, attendPlainly, rotated } from './attention';
import { convolved } from './convolution';
import { recur } from './recurrence';
import type { Matrix } from './matrix';
import { OnnxGraph, type Attributes } from './onnx';
import { attendInGroups, attendToAll } from './rows';
import type { Signature } from './signature';
import { summarise } from './summary';
import { GraphWeights } from './weights';

/** Each slice of the head costs a GPU ten dispatches, so it gets longer ones. A pass's logits then take 64 MiB. */
const GPU_SLICE = 16384;
/** WebGPU guarantees that a buffer of this many floats can be bound. */
const MOST_SLICE_VALUES = 2 ** 25;
/** These are written only when their result is needed, because the operator that needs it may do their work too. */
const DEFERRED = ['linear', 'add', 'rope'];

const OPERATORS: Record<Activation, [string, Attributes?]> = {
  silu: ['com.microsoft.QuickGelu', { alpha: { float: 1 } }],
  gelu: ['Gelu'],
  gelu_tanh: ['com.microsoft.FastGelu'],
  relu: ['Relu'],
};

export interface Compiled {
  graph: OnnxGraph;
  signature: Signature;
  weights: GraphWeights;
}

export function compile(plan: Plan, { isDequantized, isFused, isAllPlain }: Variant, isOnGpu: boolean): Compiled {
  const [{ operations }, graph] = [plan, new OnnxGraph()];
  const weights = new GraphWeights(graph, plan, isDequantized, isOnGpu);
  const layers = ofKind(operations, 'attend');
  const signature: Signature = {
    width: operations[0]!.width,
    slices: [],
    tables: [],
    ropes: [...new Set(ofKind(operations, 'rope').map(({ rope }) => rope))],
    windows: [...new Set(layers.map(({ attention }) => attention.window))].filter(Number.isFinite),
    cache: [],
    convolutions: [],
  };
  const sliceRows = isOnGpu ? Math.min(GPU_SLICE, Math.floor(MOST_SLICE_VALUES / signature.width)) : VOCABULARY_SLICE;
  const names = new Map<Operation, string>();
  /** After the last layer that mixes tokens no row affects another, so these results have only the rows that were asked for. */
  const narrowed = new Set<Operation>();

  const narrow = (name: string): string => graph.node('Gather', [name, graph.indices('asked')]);
  const isDeferred = <Kind extends Operation['kind']>(one: Operation, kind: Kind): one is OperationOf<Kind> =>
    one.kind === kind && !names.has(one);

  function nameOf(operation: Operation): string {
    if (!names.has(operation)) names.set(operation, write(operation));
    return names.get(operation)!;
  }

  function inputsOf({ inputs }: Operation): string[] {
    const isNarrow = inputs.some((input) => narrowed.has(input));
    return inputs.map((input) => (isNarrow && !narrowed.has(input) ? narrow(nameOf(input)) : nameOf(input)));
  }

  const constant = weights.constant.bind(weights);
  const product = (linears: OperationOf<'linear'>[]): string => weights.product(inputsOf(linears[0]!)[0]!, linears);

  function vocabularySlices(weight: Weight): Slice[] {
    const slices = weights.slicesOf(weight, sliceRows);
    signature.slices = slices.map(({ rows }) => rows);
    return slices;
  }

  /** A tied head shares the embedding's. */
  const vocabularyMatrices = (weight: Weight): Matrix[] =>
    graph.once(`vocabulary ${weight.name}`, () => vocabularySlices(weight).map((slice) => weights.matrix([slice])));

  /** A GPU looks the tokens up in each slice, appends the given vectors, and puts the rows in order. */
  function embed(weight: Weight, width: number): string {
    if (!isOnGpu || width % BLOCK !== 0) {
      // Only a head needs the floats.
      const isTied = operations.at(-1)!.weight?.name === weight.name;
      const slices = vocabularySlices(weight).map((slice) => ({ ...slice, isDequantized: isDequantized && isTied }));
      signature.embedding = weights.table(slices);
      return graph.input('embedded', 'float32', ['tokens', width]);
    }
    const found = vocabularyMatrices(weight).map((matrix, slice) => matrix.rowsAt(graph.indices(`lookups${slice}`)));
    const all = graph.concat([...found, graph.input('given', 'float32', ['given', width])]);
    return graph.node('Gather', [all, graph.indices('order', 'tokens')]);
  }

  function table(weight: Weight, width: number): string {
    const slices = weights.table(slicesOf(weight, plan.precision));
    const index = signature.tables.push({ width, sliceRows: VOCABULARY_SLICE, slices }) - 1;
    return graph.input(`table${index}`, 'float32', ['tokens', width]);
  }

  /** On a GPU, one operator adds the residual and normalises the sum. */
  function norm({ inputs, width, weight, bias, span, epsilon }: OperationOf<'norm'>): string {
    const [x, attributes] = [inputs[0]!, { epsilon: { float: epsilon } }];
    const operator = bias ? 'LayerNormalization' : 'SimplifiedLayerNormalization';
    const gains = weight ? constant([weight]) : graph.constant('float32', [span], new Float32Array(span).fill(1));
    const constants = bias ? [gains, constant([bias])] : [gains];
    const plain = (input: string): string => graph.node(operator, [input, ...constants], { ...attributes, axis: -1 });
    if (span !== width) return graph.reshape(plain(graph.reshape(nameOf(x), -1, span)), -1, width);
    if (!isOnGpu || !isDeferred(x, 'add')) return plain(nameOf(x));
    const [normal, total] = [graph.newName(), graph.newName()];
    graph.write(`com.microsoft.Skip${operator}`, [...inputsOf(x), ...constants], attributes, [normal, '', '', total]);
    names.set(x, total);
    return normal;
  }

  /** The fused operator also applies RoPE, and can take the query, key and value from a single product. */
  function fused(operation: OperationOf<'attend'>): string {
    const [query, key, value] = operation.inputs as [Operation, Operation, Operation];
    const rope =
      isDeferred(query, 'rope') && isDeferred(key, 'rope') && query.rope === key.rope ? query.rope : undefined;
    const parts = rope ? [query.inputs[0]!, key.inputs[0]!, value] : operation.inputs;
    const isOneProduct =
      parts.every((part) => isDeferred(part, 'linear')) &&
      parts.every(({ inputs, bias }) => inputs[0] === value.inputs[0] && !bias === !value.bias);
    const batches = isOneProduct
      ? [graph.reshape(product(parts), 1, -1, query.width + key.width + value.width)]
      : parts.map((part) => graph.reshape(nameOf(part), 1, -1, part.width));
    return attendFused(graph, signature, batches, operation.attention, rope);
  }

  function attend(operation: OperationOf<'attend'>): string {
    const { attention, width } = operation;
    if (attention.isGrouped) return attendInGroups(graph, inputsOf(operation), attention);
    if (attention.isBidirectional) {
      if (isAllPlain) return attendToAll(graph, inputsOf(operation), attention);
      const batches = inputsOf(operation).map((input) => graph.reshape(input, 1, -1, width));
      const attended = graph.node('com.microsoft.MultiHeadAttention', batches, { num_heads: attention.heads });
      return graph.reshape(attended, -1, width);
    }
    return mixed(
      operation,
      isFused ? fused(operation) : attendPlainly(graph, signature, inputsOf(operation), attention),
    );
  }

  function mixed(operation: Operation, result: string): string {
    graph.declare(result, ['tokens', operation.width]);
    if (operation !== mixersIn(operations).at(-1)) return result;
    narrowed.add(operation);
    return narrow(result);
  }

  function write(operation: Operation): string {
    const { width } = operation;
    const x = (): string => nameOf(operation.inputs[0]!);
    switch (operation.kind) {
      case 'embedTokens':
        return (operation === operations[0] ? embed : table)(operation.weight, width);
      case 'embedPositions':
        // A tile always has all its patches, in order.
        if (operations[0]!.kind === 'input') return constant([operation.weight]);
        return graph.node('Gather', [constant([operation.weight]), graph.indices('positions', 'tokens')]);
      case 'linear':
        return product([operation]);
      case 'norm':
        return norm(operation);
      case 'slice': {
        const { inputs, start, groups } = operation;
        const bounds = [start, start + width / groups, 1].map((value) => graph.integers(value));
        const runs = graph.reshape(x(), -1, inputs[0]!.width / groups);
        return graph.reshape(graph.node('Slice', [runs, ...bounds]), -1, width);
      }
      case 'rope':
        return rotated(graph, signature, x(), width, operation.rope);
      case 'attend':
        return attend(operation);
      case 'convolve': {
        const { weight, bias, taps } = operation;
        const inputs = [x(), constant([weight], [taps, width]), ...(bias ? [constant([bias])] : [])];
        return mixed(operation, convolved(graph, signature, inputs, { taps, width }));
      }
      case 'recur': {
        const inputs = [constant([operation.weight]), constant([operation.bias]), ...inputsOf(operation)];
        return mixed(operation, recur(graph, signature, inputs, operation.recurrence));
      }
      case 'activate': {
        const [operator, attributes] = OPERATORS[operation.activation];
        return graph.node(operator, [x()], attributes);
      }
      case 'add':
      case 'multiply':
        return graph.node(operation.kind === 'add' ? 'Add' : 'Mul', inputsOf(operation));
      case 'gate': {
        const [value, gate] = inputsOf(operation);
        return graph.node('Mul', [value!, graph.node('Sigmoid', [gate!])]);
      }
      case 'scaleByWeight': {
        const runs = operation.weight.shape[0]!;
        const inputs = [graph.reshape(x(), -1, runs, width / runs), constant([operation.weight], [runs, 1])];
        return graph.reshape(graph.node('Mul', inputs), -1, width);
      }
      case 'scale':
        return graph.times(x(), operation.factor);
      case 'logits':
        return summarise(graph, signature, x(), vocabularyMatrices(operation.weight), operation.cap);
      case 'input':
        return graph.input('vectors', 'float32', ['patches', width]);
      case 'given':
        return graph.input(operation.name, 'float32', ['tokens', width]);
      case 'pixelShuffle': {
        const { side, factor } = operation;
        const squares = graph.reshape(x(), -1, factor, side / factor, width / factor);
        return graph.reshape(graph.node('Transpose', [squares], { perm: [0, 2, 1, 3] }), -1, width);
      }
      case 'output':
        return graph.output('emitted', 'Identity', [graph.concat(inputsOf(operation))]);
    }
  }

  for (const operation of operations) {
    if (operation.inputs.some((input) => narrowed.has(input))) narrowed.add(operation);
    if (!DEFERRED.includes(operation.kind)) nameOf(operation);
  }
  return { graph, signature, weights };
}
