/** The same answers under a benchmark's other scorers. A change of capitals can pass for forgetting under some. */
import { mean } from '../common/numbers';
import { VQA_SCORERS, vqaScorer, vqaTitle } from '../scoring/vqa';
import type { Result } from './result';
import { countedItems } from './scores';
import { generatedTexts } from '../tasks/record';

/** By the scorer's name and stage. */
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
    return [
      vqaTitle(name),
      texts.map((own) => (own.includes(undefined) ? null : mean(own.map((text, item) => scorers[item]!(text!).score)))),
    ] as const;
  });
  return Object.fromEntries(variants);
}

/** By task. */
export const scorerVariants = (result: Result): Variants[] =>
  countedItems(result).map((positions, task) => variantsOf(result, task, positions));
