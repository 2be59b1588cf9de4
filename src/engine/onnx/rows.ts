/** What a graph is told about its rows where they are an image's: their own positions, groups and vectors. */
import type { Tensor } from 'onnxruntime-web';
import { groupBy } from '../../common/groups';
import { range } from '../../common/numbers';
import { ofKind, type Attention, type Operation, type Rope } from '../../models/architectures/operations';
import type { RowDetails } from '../../models/architectures/vision/vision';
import type { OrtModule } from './feeds';
import type { OnnxGraph } from './onnx';

type Feeds = Record<string, Tensor>;

const BLOCKED = -1e30;

/** Attention in plain operators, within each of a batch of groups. */
function attendInBatch(graph: OnnxGraph, batches: string[], attention: Attention, padding?: string): string {
  const { heads, headWidth, scale } = attention;
  const [query, key, value] = batches.map((batch, part) =>
    graph.node('Transpose', [graph.reshape(batch, 0, 0, heads, headWidth)], {
      perm: part === 1 ? [0, 2, 3, 1] : [0, 2, 1, 3],
    }),
  );
  const scores = graph.node('MatMul', [graph.times(query!, scale), key!]);
  const masked = padding ? graph.node('Add', [scores, padding]) : scores;
  const attended = graph.node('MatMul', [graph.node('Softmax', [masked], { axis: -1 }), value!]);
  return graph.reshape(graph.node('Transpose', [attended], { perm: [0, 2, 1, 3] }), -1, heads * headWidth);
}

export function attendToAll(graph: OnnxGraph, inputs: string[], attention: Attention): string {
  const batches = inputs.map((input) => graph.reshape(input, 1, -1, attention.heads * attention.headWidth));
  return attendInBatch(graph, batches, attention);
}

/** Attention within groups of rows. The groups are padded to one length and run as a batch, so its cost stays linear. */
export function attendInGroups(graph: OnnxGraph, inputs: string[], attention: Attention): string {
  const members = graph.input('members', 'int32', ['groups', 'members']);
  const padding = graph.input('padding', 'float32', ['groups', 1, 1, 'members']);
  const batches = inputs.map((input) => graph.node('Gather', [input, members]));
  return graph.node('Gather', [attendInBatch(graph, batches, attention, padding), graph.indices('seats')]);
}

function groupFeeds(ort: OrtModule, groupOfRow: readonly number[]): Feeds {
  const groups = [...groupBy(groupOfRow.keys(), (row) => groupOfRow[row]!).values()];
  const size = Math.max(...groups.map(({ length }) => length));
  const [members, seats] = [new Int32Array(groups.length * size), new Int32Array(groupOfRow.length)];
  const padding = new Float32Array(members.length).fill(BLOCKED);
  groups.forEach((rows, group) =>
    rows.forEach((row, place) => {
      const seat = group * size + place;
      [members[seat], seats[row], padding[seat]] = [row, seat, 0];
    }),
  );
  return {
    members: new ort.Tensor('int32', members, [groups.length, size]),
    padding: new ort.Tensor('float32', padding, [groups.length, 1, 1, size]),
    seats: new ort.Tensor('int32', seats),
  };
}

/** RoPE's tables get a row for each token here, and not for each position. The last columns are the pass's tokens. */
function angleFeeds(ort: OrtModule, ropes: readonly Rope[], positions: number[][], columns: number): Feeds {
  const rows = range(positions.length);
  const angleRows = new Int32Array(columns);
  angleRows.set(rows, columns - rows.length);
  const feeds: Feeds = {
    longPositions: new ort.Tensor('int64', BigInt64Array.from(rows, BigInt), [1, rows.length]),
    angleRows: new ort.Tensor('int32', angleRows),
  };
  ropes.forEach(({ frequencies, amplitude }, index) => {
    const angles = Float32Array.from(positions.flatMap((own) => own.map((at, pair) => at * frequencies[pair]!)));
    for (const wave of ['cos', 'sin'] as const) {
      const table = angles.map((angle) => amplitude * Math[wave](angle));
      feeds[`${wave}${index}`] = new ort.Tensor('float32', table, [rows.length, frequencies.length]);
    }
  });
  return feeds;
}

/** These take the place of any other inputs of the same names. */
export function rowFeeds(
  ort: OrtModule,
  operations: Operation[],
  ropes: readonly Rope[],
  { pairPositions, groups, given }: RowDetails,
  rows: number,
  columns = rows,
): Feeds {
  const vectors = ofKind(operations, 'given').map(({ name, width }) => [
    name,
    new ort.Tensor('float32', given?.[name] ?? new Float32Array(rows * width), [rows, width]),
  ]);
  return {
    ...Object.fromEntries(vectors),
    ...(pairPositions && angleFeeds(ort, ropes, pairPositions, columns)),
    ...(groups && groupFeeds(ort, groups)),
  };
}
