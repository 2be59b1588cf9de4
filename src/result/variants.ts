/** Rescores VQA answers with the other published scorers. Under some, a change of capitals looks like forgetting. */
import { mean } from '../common/numbers';
import { VQA_SCORERS, vqaScorer, vqaTitle } from '../scoring/vqa';
import type { Result } from './result';
import { countedItems } from './scores';
import { generatedTexts } from '../tasks/record';

/** The mean scores, by the scorer's name and stage. */
export type Variants = Record<string, (number | null)[]> | undefined;

function variantsOf({ tasks, responses }: Result, task: number, positions: readonly number[]): Variants {
  const targets = positions.flatMap((position) => {
    const { target } = tasks[task]!.items[position]!;
    return target.kind === 'vqa' ? target : [];
  });
  if (targets.length === 0) return undefined;
  const texts = responses.map((row) => positions.map((position) => generatedTexts(row[task]![position] ?? [])[0]));
  const variants = VQA_SCORERS.filter((name) => name !== targets[0]!.scorer).map((name) => {
    const scorers = targets.map(({ answers }) => vqaScorer(answers, name));
    const meanOf = (own: (string | undefined)[]): number | null =>
      own.includes(undefined) ? null : mean(own.map((text, item) => scorers[item]!(text!).score));
    return [vqaTitle(name), texts.map(meanOf)];
  });
  return Object.fromEntries(variants);
}

/** By task. */
export const scorerVariants = (result: Result): Variants[] =>
  countedItems(result).map((positions, task) => variantsOf(result, task, positions));
