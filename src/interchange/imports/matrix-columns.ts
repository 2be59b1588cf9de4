/** Which of a matrix's columns are tasks, which row learned each, and on what scale they are. */
import { isInitial } from '../../study/naming';

const SUMMARY =
  /(^|[^a-z])(aa|avg|average|mean|overall|total|bwt|fwt|maa|mft|mfn|forgetting)([^a-z]|$)|^[af][_ ]?[tₜ]$/i;
const NO_SCORE =
  /^((global|train)[_ ])?(steps?|epochs?|iter(ation)?s?|lr|learning.rate|tokens|seed|time|n)$|(^|[^a-z])loss$/i;

export const isRemarks = (name: string): boolean => /^(notes?|remarks?|comments?|date)$/i.test(name);
/** Of a row. Unlike a column, it may well be named for a step or a loss. */
export const isSetting = (name: string): boolean => /^(seeds?|lr|learning.rate|batch.size|date):?$/i.test(name);
export const isSummary = (name: string): boolean => SUMMARY.test(name);
export const isTask = (name: string): boolean => !isSummary(name) && !isRemarks(name) && !NO_SCORE.test(name);
export const isPerplexityName = (name: string): boolean => /perplexity|(^|[^a-z])ppl([^a-z]|$)/i.test(name);

/** In capitals, where ß and SS are one. */
export const keyOf = (name: string): string => name.toUpperCase().replace(/[^\p{L}\d]/gu, '') || name;

/** By task: the row that learned it, or -1. */
export function learners(rows: readonly string[], tasks: readonly string[]): number[] {
  const named = tasks.map((task) =>
    rows.findIndex((row) => [row, row.replace(/^after\b/i, '')].map(keyOf).includes(keyOf(task))),
  );
  const leading = named.findIndex((row) => row >= 0);
  if (leading < 0) return tasks.map((_, task) => Math.max(0, rows.length - tasks.length + task));
  // A task that no row names, as when one is abbreviated, takes the row that its neighbours leave for it.
  return named.map((row, task) => {
    const neighbour = task < leading ? leading : named.findLastIndex((own, index) => own >= 0 && index <= task);
    const between = named[neighbour]! + task - neighbour;
    const isFree = rows[between] !== undefined && !named.includes(between) && !(between === 0 && isInitial(rows[0]!));
    return row >= 0 ? row : isFree ? between : task < leading ? 0 : -1;
  });
}

/** A CIDEr may pass 1 among fractions. */
export function areFractions(scores: readonly number[]): boolean {
  const above = scores.filter((score) => Math.abs(score) > 1);
  return scores.some(Boolean) && above.length <= scores.length / 2 && above.every((score) => score < 2);
}
