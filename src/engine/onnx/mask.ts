/**
 * The attention mask. The graph builds it from a few numbers for each token, so that it need not be uploaded.
 *
 * In a depth-first walk of the tree, a token's descendants follow it without a gap. So a token sees a column exactly if
 * its own number in the walk lies between the column's and that of the column's last descendant.
 */
import type { Pass } from '../backend';
import type { OnnxGraph } from './onnx';

/** Some models' attention scores pass 1e5, so a milder mask would leak between packed sequences. */
const BLOCKED = -1e30;

/** Attention's columns end with the pass's own tokens. Some belong to no slot, and no token sees those. */
export interface Columns {
  count: number;
  ofSlot: number[];
}

/** Numbers the columns in a depth-first walk. A parent's slot comes before its children's, in whatever order the branches grew. */
export function walk(
  parents: Pass['parents'],
  { count, ofSlot }: Columns,
): Record<'first' | 'last' | 'depth', Int32Array> {
  const sizes = new Int32Array(parents.length).fill(1);
  for (let slot = parents.length - 1; slot >= 0; slot--) {
    if (parents[slot]! >= 0) sizes[parents[slot]!]! += sizes[slot]!;
  }
  const [first, last, depth] = [new Int32Array(count), new Int32Array(count).fill(-1), new Int32Array(count)];
  // The number of a slot's next child. The roots' parent, -1, has the first place.
  const next = new Int32Array(1 + parents.length);
  parents.forEach((parent, slot) => {
    const [column, number] = [ofSlot[slot]!, next[1 + parent]!];
    next[1 + parent]! += sizes[slot]!;
    next[1 + slot] = number + 1;
    first[column] = number;
    last[column] = number + sizes[slot]! - 1;
    depth[column] = parent < 0 ? 0 : depth[ofSlot[parent]!]! + 1;
  });
  return { first, last, depth };
}

/** The mask has a row for each token. Each token sees itself and its ancestors, `window` tokens in all. */
export function maskIn(graph: OnnxGraph, window: number): string {
  const ofColumns = (name: string): string => graph.indices(name, 'columns');
  const ofTokens = (name: string): string => graph.input(name, 'int32', ['tokens', 1]);
  const blockIfGreater = (a: string, b: string, mask: string): string =>
    graph.node('Where', [graph.node('Greater', [a, b]), graph.scalar(BLOCKED), mask]);

  const ancestors = graph.once('ancestors', () => {
    const notLater = blockIfGreater(ofColumns('first'), ofTokens('own'), graph.scalar(0));
    return blockIfGreater(ofTokens('own'), ofColumns('last'), notLater);
  });
  if (window === Infinity) return ancestors;
  const earliest = `earliest${window}`;
  return graph.once(earliest, () => blockIfGreater(ofTokens(earliest), ofColumns('depth'), ancestors));
}
