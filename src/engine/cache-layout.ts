/**
 * What a model's layers cache of each token.
 *
 * No layer keeps a running state, because a pass is a tree, and a state would have to be copied at every branch and
 * rolled back after every wrong guess. A convolution caches its inputs instead. A recurrent layer caches the terms that
 * its state is the sum of: each token's key, its update and its decay.
 */
import { sum } from '../common/numbers';
import { ofKind, type Operation } from '../models/architectures/operations';
import type { Pass } from './backend';

/** So many vectors of one width for each token. */
export interface Cached {
  heads: number;
  width: number;
}

/** The operations in which a token depends on other tokens. */
export const mixersIn = (operations: Operation[]): Operation[] =>
  operations.filter(({ kind }) => kind === 'attend' || kind === 'convolve' || kind === 'recur');

/**
 * The operation that caches what this one reads. Attention may take its keys and values from an earlier layer.
 * Bidirectional attention needs nothing from earlier passes, so all its layers take turns in the first one's place.
 */
export function ownerOf(operation: Operation, operations: Operation[]): Operation {
  if (operation.kind !== 'attend') return operation;
  const [, key, value] = operation.inputs;
  return ofKind(operations, 'attend').find(({ inputs, attention }) =>
    operation.attention.isBidirectional ? attention.isBidirectional : inputs[1] === key && inputs[2] === value,
  )!;
}

export const ownersIn = (operations: Operation[]): Operation[] =>
  mixersIn(operations).filter((operation) => ownerOf(operation, operations) === operation);

export function cachedBy(operation: Operation): Cached {
  if (operation.kind === 'attend') {
    return { heads: 2 * operation.attention.keyValueHeads, width: operation.attention.headWidth };
  }
  if (operation.kind !== 'recur') return { heads: 1, width: operation.width };
  const { heads, keyHeads, keyWidth, valueWidth, isDelta } = operation.recurrence;
  // Mamba's many heads share their keys, so they are cached together.
  if (!isDelta) return { heads: 1, width: keyHeads * keyWidth + heads * (valueWidth + 1) };
  // The decay takes the room of four values, so that the next token's vectors stay aligned.
  return { heads, width: keyWidth + valueWidth + 4 };
}

function bytesOf(owners: Operation[]): number {
  return 4 * sum(owners.map(cachedBy).map(({ heads, width }) => heads * width));
}

/** This leaves out the inputs of convolutions, which only a few tokens keep beyond their pass. */
export const cacheBytesPerToken = (operations: Operation[]): number =>
  bytesOf(ownersIn(operations).filter(({ kind }) => kind !== 'convolve'));

export const tapBytesPerToken = (operations: Operation[]): number => bytesOf(ofKind(operations, 'convolve'));

/** The most tokens that any convolution takes, or 0 without one. */
export const longestKernel = (operations: Operation[]): number =>
  Math.max(0, ...ofKind(operations, 'convolve').map(({ taps }) => taps));

/** A slot and its nearest ancestors, `length` in all and the earliest first. Before a text's start there is -1. */
export function tapsOf(parents: Pass['parents'], slot: number, length: number): number[] {
  const taps: number[] = [];
  for (let at = slot; taps.length < length; at = parents[at] ?? -1) taps.unshift(at);
  return taps;
}

/** The slots whose inputs a convolution of this length may read in a later pass. */
export function tappedLater({ parents, forks }: Pass, length: number): Set<number> {
  return new Set(forks.flatMap((fork) => tapsOf(parents, fork, length - 1)).filter((slot) => slot >= 0));
}
