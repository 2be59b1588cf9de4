/** Causal attention in its two forms: written out in plain operators, or as onnxruntime's fused operator. */
import { ofKind, type Attention, type Operation, type Rope } from '../../models/architectures/operations';
import { ownersIn } from '../cache-layout';
import { cachedIn } from './cache';
import { maskIn } from './mask';
import type { OnnxGraph } from './onnx';
import type { Signature } from './signature';

/** The fused shader holds two heads' worth of values in each thread, and wider heads spill out of its registers. */
const WIDEST_FUSED_HEAD = 128;

/**
 * Whether the fused operator can run every layer. It has no soft cap and takes only certain widths. Its cache holds
 * the same heads for every layer, and nothing else.
 */
export function isFusable(operations: Operation[]): boolean {
  const fits = ({ cap, headWidth }: Attention): boolean =>
    !cap && headWidth % 16 === 0 && headWidth <= WIDEST_FUSED_HEAD;
  const [layers, owners] = [ofKind(operations, 'attend'), ownersIn(operations)];
  return (
    layers.every((layer) => fits(layer.attention) && (layer.attention.isBidirectional || owners.includes(layer))) &&
    new Set(layers.map(({ attention }) => `${attention.keyValueHeads} ${attention.headWidth}`)).size === 1 &&
    ofKind(operations, 'recur').length === 0 &&
    ofKind(operations, 'rope').every(({ rope }) => rope.frequencies.length % 8 === 0)
  );
}

/** The inputs that angles.ts fills: the cosines and the sines, with a row for each position. */
function anglesOf(graph: OnnxGraph, { ropes }: Signature, rope: Rope): string[] {
  const shape = ['reach', rope.frequencies.length];
  return ['cos', 'sin'].map((name) => graph.input(`${name}${ropes.indexOf(rope)}`, 'float32', shape));
}

export function rotated(graph: OnnxGraph, signature: Signature, x: string, width: number, rope: Rope): string {
  const positions = graph.input('longPositions', 'int64', [1, 'tokens']);
  const inputs = [graph.reshape(x, 1, -1, width), positions, ...anglesOf(graph, signature, rope)];
  const attributes = { num_heads: width / rope.headWidth, rotary_embedding_dim: 2 * rope.frequencies.length };
  return graph.reshape(graph.node('com.microsoft.RotaryEmbedding', inputs, attributes), -1, width);
}

/** Queries that share a key head are rows of one matrix, so that the KV cache is read once for them all. */
export function attendPlainly(
  graph: OnnxGraph,
  signature: Signature,
  [query, key, value]: string[],
  attention: Attention,
): string {
  const { heads, keyValueHeads, headWidth, scale, cap, window } = attention;
  const group = heads / keyValueHeads;
  const byHead = (name: string, members: number): string =>
    graph.node('Transpose', [graph.reshape(name, -1, keyValueHeads, members, headWidth)], { perm: [1, 2, 0, 3] });
  const stacked = (name: string): string => graph.reshape(name, 0, 1, -1, 0);
  const unstacked = (name: string): string => graph.reshape(name, 0, group, -1, 0);

  const cached = (fresh: string): string[] =>
    cachedIn(graph, signature, [keyValueHeads, 1, headWidth]).with(byHead(fresh, 1));

  const [keys, values] = graph.once(`cache ${key} ${value}`, () => [cached(key!), cached(value!)] as const);
  const queries = stacked(byHead(graph.times(query!, scale), group));
  const products = keys.map((part) =>
    graph.node('MatMul', [queries, graph.node('Transpose', [part], { perm: [0, 1, 3, 2] })]),
  );
  const scores = unstacked(graph.capped(graph.node('Concat', products, { axis: -1 }), cap));
  const masked = graph.node('Add', [scores, maskIn(graph, window)]);
  const sums = graph
    .split(stacked(graph.node('Softmax', [masked], { axis: -1 })), 2, graph.input('parts', 'int64', [2]))
    .map((part, index) => graph.node('MatMul', [part, values[index]!]));
  const byToken = graph.node('Transpose', [unstacked(graph.node('Add', sums))], { perm: [2, 0, 1, 3] });
  return graph.reshape(byToken, -1, heads * headWidth);
}

/**
 * Applies RoPE, adds to the KV cache in place (gpu-cache.ts), and attends without ever holding the scores.
 * It takes the queries, keys and values as batches of one, or a single batch with the three side by side.
 */
export function attendFused(
  graph: OnnxGraph,
  signature: Signature,
  [query, key = '', value = '']: string[],
  { heads, keyValueHeads, headWidth, scale, window }: Attention,
  rope: Rope | undefined,
): string {
  const caches = ['keys', 'values'].map(() => signature.cache.push([keyValueHeads, 1, headWidth]) - 1);
  // The operator takes a token's column for its position, so it gets tables that have a row for each column.
  const byColumn = (table: string): string =>
    graph.once(table, () => graph.node('Gather', [table, graph.indices('angleRows', 'columns')]));
  const [mask, attended] = [maskIn(graph, window), graph.newName()];
  graph.write(
    'com.microsoft.GroupQueryAttention',
    [
      query!,
      key,
      value,
      ...caches.map((index) => graph.input(`past${index}`, 'float32', [1, keyValueHeads, 'capacity', headWidth])),
      graph.input('lastColumn', 'int32', [1]),
      graph.input('columnCount', 'int32', [1]),
      ...(rope ? anglesOf(graph, signature, rope).map(byColumn) : ['', '']),
      '',
      graph.once(mask, () => graph.node('Unsqueeze', [mask, graph.integers(0, 1)])),
    ],
    { num_heads: heads, kv_num_heads: keyValueHeads, scale: { float: scale }, do_rotary: rope ? 1 : 0 },
    [attended, ...caches.map((index) => graph.expose(`present${index}`))],
  );
  return graph.reshape(attended, -1, heads * headWidth);
}
