/** A decoder's attention in its two forms: written out in plain operators, or as onnxruntime's one. */
import type { Attention, Model, Rope } from '../../models/architectures/net';
import { shapesIn } from '../../models/architectures/shapes';
import { maskIn } from './mask';
import type { OnnxGraph } from './onnx';
import { placeIn, type Signature } from './signature';

/** The fused shader holds two heads' worth of values in each thread, and wider ones spill out of its registers. */
const WIDEST_FUSED_HEAD = 128;

export interface Survey {
  layers: number;
  /** Whether the fused operator can do every layer's work. It has no soft cap, and takes only round widths. */
  isFusable: boolean;
}

export function survey(model: Model, headModule: string): Survey {
  const found = { layers: 0, isFusable: true };
  shapesIn((net) =>
    model.describe(
      {
        ...net,
        rope(x, { frequencies }) {
          found.isFusable &&= frequencies.length % 8 === 0;
          return x;
        },
        attend(query, _key, _value, { heads, cap }) {
          const width = query.width / heads;
          found.layers++;
          found.isFusable &&= !cap && width % 16 === 0 && width <= WIDEST_FUSED_HEAD;
          return query;
        },
      },
      headModule,
    ),
  );
  return found;
}

export interface Layer extends Attention {
  headWidth: number;
}

const scaleOf = ({ scale, headWidth }: Layer): number => scale ?? headWidth ** -0.5;

/** The cosines and the sines, a row for each position. */
function tablesOf(graph: OnnxGraph, signature: Signature, rope: Rope): string[] {
  const index = placeIn(signature.ropes, rope);
  return ['cos', 'sin'].map((name) => graph.input(`${name}${index}`, 'float32', ['reach', rope.frequencies.length]));
}

export function turned(graph: OnnxGraph, signature: Signature, x: string, width: number, rope: Rope): string {
  const inputs = [
    graph.reshape(x, 1, -1, width),
    graph.input('longPositions', 'int64', [1, 'tokens']),
    ...tablesOf(graph, signature, rope),
  ];
  const attributes = { num_heads: width / rope.headWidth, rotary_embedding_dim: 2 * rope.frequencies.length };
  return graph.reshape(graph.node('com.microsoft.RotaryEmbedding', inputs, attributes), -1, width);
}

/** The cache's settled part, and its recent part followed by this pass's tokens. cache.ts explains the two. */
function cached(graph: OnnxGraph, signature: Signature, fresh: string, heads: number, width: number): string[] {
  const index = signature.caches.push({ heads, width }) - 1;
  const part = (name: string): string => graph.input(`${name}${index}`, 'float32', [heads, 1, name, width]);
  const kept = (name: string, columns: string): string =>
    graph.node('Gather', [name, graph.indices(columns)], { axis: 2 });
  const [settled, recent] = [part('settled'), graph.node('Concat', [part('recent'), fresh], { axis: 2 })];
  graph.output(`present${index}`, 'Concat', [kept(settled, 'fromSettled'), kept(recent, 'fromRecent')], { axis: 2 });
  return [settled, recent];
}

/** Queries that share a key head are rows of one matrix, so that the cache is read once for them all. */
export function writtenOut(
  graph: OnnxGraph,
  signature: Signature,
  [query, key, value]: readonly string[],
  layer: Layer,
): string {
  const { heads, keyValueHeads, headWidth, cap, window = Infinity } = layer;
  const group = heads / keyValueHeads;
  const byHead = (name: string, members: number): string =>
    graph.node('Transpose', [graph.reshape(name, -1, keyValueHeads, members, headWidth)], { perm: [1, 2, 0, 3] });
  const stacked = (name: string): string => graph.reshape(name, 0, 1, -1, 0);
  const unstacked = (name: string): string => graph.reshape(name, 0, group, -1, 0);
  const keys = cached(graph, signature, byHead(key!, 1), keyValueHeads, headWidth);
  const values = cached(graph, signature, byHead(value!, 1), keyValueHeads, headWidth);

  const queries = stacked(byHead(graph.times(query!, scaleOf(layer)), group));
  const products = keys.map((part) =>
    graph.node('MatMul', [queries, graph.node('Transpose', [part], { perm: [0, 1, 3, 2] })]),
  );
  const scores = unstacked(graph.capped(graph.node('Concat', products, { axis: -1 }), cap));
  const masked = graph.node('Add', [scores, maskIn(graph, signature, window)]);
  const sums = graph
    .split(stacked(graph.node('Softmax', [masked], { axis: -1 })), 2, graph.input('parts', 'int64', [2]))
    .map((part, index) => graph.node('MatMul', [part, values[index]!]));
  const byToken = graph.node('Transpose', [unstacked(graph.node('Add', sums))], { perm: [2, 0, 1, 3] });
  return graph.reshape(byToken, -1, heads * headWidth);
}

/**
 * Turns the queries and keys, adds to the cache in place (gpu-cache.ts), and attends without ever holding the scores.
 * `inputs` are the queries, keys and values, or one tensor with the three side by side.
 */
export function fused(
  graph: OnnxGraph,
  signature: Signature,
  inputs: readonly { name: string; width: number }[],
  layer: Layer,
  rope: Rope | undefined,
): string {
  const { heads, keyValueHeads, headWidth, window = Infinity } = layer;
  const [query, key = '', value = ''] = inputs.map(({ name, width }) => graph.reshape(name, 1, -1, width));
  const caches = [key, value].map(() => signature.caches.push({ heads: keyValueHeads, width: headWidth }) - 1);
  // The operator takes a token's column for its position, so it gets tables that have a row for each column.
  const byColumn = (table: string): string =>
    graph.once(table, () => graph.node('Gather', [table, graph.indices('depth', 'columns')]));
  const mask = maskIn(graph, signature, window);
  const attended = graph.newName();
  graph.write(
    'com.microsoft.GroupQueryAttention',
    [
      query!,
      key,
      value,
      ...caches.map((index) => graph.input(`past${index}`, 'float32', [1, keyValueHeads, 'capacity', headWidth])),
      graph.input('lastColumn', 'int32', [1]),
      graph.input('columnCount', 'int32', [1]),
      ...(rope ? tablesOf(graph, signature, rope).map(byColumn) : ['', '']),
      '',
      graph.once(mask, () => graph.node('Unsqueeze', [mask, graph.integers(0, 1)])),
    ],
    { num_heads: heads, kv_num_heads: keyValueHeads, scale: { float: scaleOf(layer) }, do_rotary: rope ? 1 : 0 },
    [attended, ...caches.map((index) => graph.expose(`present${index}`))],
  );
  return graph.reshape(attended, -1, heads * headWidth);
}
