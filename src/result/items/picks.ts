/** Which choice a stage picked, and the figures that decided it. */
import type { ItemScore } from '../../metrics/cell';
import { argmax, perCharacter } from '../../scoring/scores';
import type { Result } from '../result';

export interface Pick {
  /** By choice: its log-likelihood, divided by its length if the task is scored so. The highest wins. */
  figures: number[];
  isPerCharacter: boolean;
  /** Absent if another tool scored the item by a rule that these figures do not reproduce. */
  choice?: number;
}

export function pickOf(result: Result, task: number, item: number, scored: ItemScore | null): Pick | undefined {
  const { target } = result.tasks[task]!.items[item]!;
  if (!('gold' in target) || !target.choices || scored?.logLikelihoods?.length !== target.choices.length)
    return undefined;
  const isPerCharacter =
    target.kind === 'choice' ? target.metric !== 'acc' : /norm/.test(result.provenance.tasks[task]!.scorer ?? '');
  const figures = isPerCharacter ? perCharacter(scored.logLikelihoods, target.choices) : scored.logLikelihoods;
  const choice = argmax(figures);
  return { figures, isPerCharacter, choice: (choice === target.gold) === scored.score > 0 ? choice : undefined };
}
