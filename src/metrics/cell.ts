/** One cell of the matrix: a summary of one stage's item scores on one task. */
import { mean, sum } from '../common/numbers';
import type { Interval } from './statistics/inference';

export interface ItemScore {
  id: string;
  /** 0 to 100, or a document's perplexity, or a reply's loss. */
  score: number;
  /** One for each choice, or one for a document. */
  logLikelihoods?: number[];
  /** A generated answer, cut at its stop string. */
  text?: string;
  /** A generated answer's score if the right answer counts in any form. */
  lenient?: number;
  /** A choice item's score without length normalisation. */
  accuracy?: number;
  /** The log-likelihood of the right choice. */
  right?: number;
  /** The log-probability of a document's first token. */
  firstToken?: number;
  /** A document has both of these, and a reply whose loss is scored has only tokens. */
  tokens?: number;
  bytes?: number;
}

export interface Perplexity {
  /** The perplexity over all tokens, which is the cell's score. */
  pooled: number;
  /** The mean of the documents' own perplexities. */
  mean: number;
  bitsPerByte: number;
  tokens: number;
  bytes: number;
}

export interface Cell {
  done: number;
  total: number;
  /** The score over the items done so far, or over those `sampled`. It is null if there are none. */
  estimate: number | null;
  /** In an unfinished cell, the number of finished items that form a random sample. The estimate uses only those. */
  sampled?: number;
  accuracy?: number;
  lenient?: number;
  /** The number of items whose lenient score is above their strict one. */
  wrongForm?: number;
  /** The mean log-likelihood of the right choice. */
  rightLikelihood?: number;
  perplexity?: Perplexity;
  /** The 95% intervals of the estimate, and of a perplexity task's bits per byte. */
  interval?: Interval;
  bitsInterval?: Interval;
}

export const isReplies = ([first]: readonly ItemScore[]): boolean =>
  first!.tokens !== undefined && first!.bytes === undefined;

const lossOf = (texts: readonly ItemScore[]): number => -sum(texts.map((text) => sum(text.logLikelihoods!)));

export const tokensIn = (texts: readonly ItemScore[]): number => sum(texts.map((text) => text.tokens!));

function perplexityOf(documents: readonly ItemScore[]): Perplexity {
  const [loss, tokens] = [lossOf(documents), tokensIn(documents)];
  const bytes = sum(documents.map((document) => document.bytes!));
  return {
    pooled: Math.exp(loss / tokens),
    mean: mean(documents.map((document) => document.score)),
    bitsPerByte: loss / Math.LN2 / bytes,
    tokens,
    bytes,
  };
}

/** Summarises the items that are done, out of `total`. */
export function summariseCell(scored: readonly ItemScore[], total = scored.length): Cell {
  const counts = { done: scored.length, total };
  if (scored.length === 0) return { ...counts, estimate: null };
  if (isReplies(scored)) return { ...counts, estimate: lossOf(scored) / tokensIn(scored) };
  if (scored[0]!.tokens !== undefined) {
    const perplexity = perplexityOf(scored);
    return { ...counts, estimate: perplexity.pooled, perplexity };
  }
  return {
    ...counts,
    estimate: mean(scored.map((item) => item.score)),
    accuracy: mean(scored.map((item) => item.accuracy ?? item.score)),
    ...(scored.every((item) => item.lenient !== undefined) && {
      lenient: mean(scored.map((item) => item.lenient!)),
      wrongForm: scored.filter((item) => item.lenient! > item.score).length,
    }),
    ...(scored.every((item) => item.right !== undefined) && {
      rightLikelihood: mean(scored.map((item) => item.right!)),
    }),
  };
}

export const isDone = (cell: Cell): boolean => cell.done === cell.total;

/** Only a finished cell has a score, because stages are compared on the same items. */
export const scoreOf = (cell: Cell): number | null => (isDone(cell) ? cell.estimate : null);
