/**
 * Packs token sequences as a prefix tree, and cuts the tree into passes.
 *
 * The tree is walked depth first. All that a pass needs from earlier ones is then a single path: the ancestors of its
 * first token. That path is the KV cache, so a shared prefix is computed once, wherever the cuts fall.
 */
import { range } from '../common/numbers';
import { commonPrefixLength } from '../common/prefix';
import type { Pass } from './backend';

export interface Sequence {
  tokens: readonly number[];
  /** The tokens from this position on are scored. It is at least 1. */
  firstScored: number;
}

type Prediction = Pass['predictions'][number] & { sequence: number };

export interface Tree {
  tokens: number[];
  depths: number[];
  parents: number[];
  /** Here `row` counts from the tree's first token. */
  predictions: Prediction[];
}

/** Each sequence shares what it can with the one before it. A last token is only predicted, and never fed. */
export function grow(sequences: readonly Sequence[]): Tree {
  const tree: Tree = { tokens: [], depths: [], parents: [], predictions: [] };
  const path: number[] = [];
  sequences.forEach(({ tokens, firstScored }, sequence) => {
    const shared = commonPrefixLength(sequences[sequence - 1]?.tokens ?? [], tokens);
    path.length = Math.min(path.length, shared, tokens.length - 1);
    for (let depth = path.length; depth < tokens.length - 1; depth++) {
      tree.parents.push(path.at(-1) ?? -1);
      tree.depths.push(depth);
      path.push(tree.tokens.push(tokens[depth]!) - 1);
    }
    for (let position = firstScored; position < tokens.length; position++) {
      tree.predictions.push({ row: path[position - 1]!, token: tokens[position]!, sequence });
    }
  });
  return tree;
}

function ancestors(tree: Tree, node: number): number[] {
  const path: number[] = [];
  for (let above = tree.parents[node] ?? -1; above >= 0; above = tree.parents[above]!) path.push(above);
  return path.reverse();
}

export function compareTokens(a: readonly number[], b: readonly number[]): number {
  const shared = commonPrefixLength(a, b);
  return (a[shared] ?? -1) - (b[shared] ?? -1);
}

export interface Cut {
  /** Within each sequence, the predictions are in the order of their tokens. */
  pass: Omit<Pass, 'predictions'> & { predictions: Prediction[] };
  /** The share of the tree that is done after it. */
  share: number;
}

/**
 * The sequences may come in any order, but share the most when they are sorted by `compareTokens`.
 * Each pass is cut when it is asked for, so `passTokens` may change. While it stays the same, passes are equally long.
 */
export function* cutsOf(sequences: readonly Sequence[], passTokens: () => number): Generator<Cut> {
  const tree = grow(sequences);
  const { length } = tree.tokens;
  const predictions = tree.predictions.sort((a, b) => a.row - b.row);
  const lastChild = new Int32Array(length);
  tree.parents.forEach((parent, node) => parent >= 0 && (lastChild[parent] = node));
  for (let start = 0, predicted = 0; start < length;) {
    const left = length - start;
    const end = start + Math.ceil(left / Math.ceil(left / passTokens()));
    const cached = tree.depths[start]!;
    const slotOf = (node: number): number => (node >= start ? cached + node - start : (tree.depths[node] ?? -1));
    const kept = ancestors(tree, end);
    const pass: Cut['pass'] = {
      tokens: tree.tokens.slice(start, end),
      positions: tree.depths.slice(start, end),
      parents: [...range(cached).map((slot) => slot - 1), ...tree.parents.slice(start, end).map(slotOf)],
      kept: kept.map(slotOf),
      forks: kept.filter((node) => lastChild[node]! >= end).map(slotOf),
      predictions: [],
      choosing: [],
    };
    for (let next = predictions[predicted]; next && next.row < end; next = predictions[++predicted]) {
      pass.predictions.push({ ...next, row: next.row - start });
    }
    yield { pass, share: end / length };
    start = end;
  }
}
