/** What a repair tells its user. */
import { count, quotedList } from '../common/words';
import { formatValue } from '../report/wording';
import type { FitItems } from './material';
import { meritOf, type Figure, type Standing } from './measures';
import type { Confirmation, Tried } from './workflow';
import type { Lineage } from './workshop';

/** It is rounded down, so that 100% means all. */
export const percent = (share: number): string => `${Math.floor(100 * share + 1e-6)}%`.replace('-', '−');

function describeShares({ kept, undone }: Pick<Standing, 'kept' | 'undone'>, tuned: string): string {
  const part = (share: number): string => (share >= 1 ? 'all' : share < 0.01 ? 'none' : percent(share));
  return `keeps ${part(kept)} of what "${tuned}" learned, and undoes ${part(undone)} of what it forgot`;
}

/** One line for each measure: its name, its three scores, and its share. */
export function figureRows({ learned, forgotten }: Pick<Standing, 'learned' | 'forgotten'>): string[][] {
  const row = ({ name, scores, isLowerBetter, items, share }: Figure, word: string): string[] => [
    name,
    String(items),
    ...scores.map((score) => formatValue(score, isLowerBetter ? 'perplexity' : 'accuracy')),
    share === null ? 'no change to share' : `${percent(share)} ${word}`,
  ];
  return [...learned.map((one) => row(one, 'kept')), ...forgotten.map((one) => row(one, 'undone'))];
}

export const unharmed = ({ tuned }: Lineage): string[] => [
  `"${tuned.name}" has not clearly forgotten anything on these items, so there is nothing to repair.`,
];

export const unlearned = ({ base, tuned }: Lineage): string[] => [
  `"${tuned.name}" has not clearly learned its task on these items, so a repair would have nothing to keep.`,
  `Use "${base.name}" itself, or score more rows of the task.`,
];

export function unpromising({ tuned }: Lineage, best?: Tried): string[] {
  const nearest =
    best && `The nearest is ${best.description}. On the items for choosing, it ${describeShares(best, tuned.name)}.`;
  return [`No candidate beats "${tuned.name}".`, ...(nearest ? [nearest] : [])];
}

/** Why the candidate does not beat the fine-tune, if it does not. */
export function objectionTo(confirmation: Confirmation): string | undefined {
  const { broken, isClearlyLessForgetful } = confirmation;
  if (broken.length > 0) return `But it clearly breaks ${quotedList(broken, 3)}.`;
  if (!isClearlyLessForgetful) return 'That is no clear gain, since it may be noise.';
  return meritOf(confirmation) > 0 ? undefined : 'That gives up too much of the learning.';
}

export function unconfirmed({ tuned }: Lineage, best: Tried, confirmation: Confirmation): string[] {
  return [
    `No candidate beats "${tuned.name}".`,
    `The best is ${best.description}. On items that it never saw, it ${describeShares(confirmation, tuned.name)}.`,
    objectionTo(confirmation)!,
  ];
}

function describeFit({ base, tuned }: Lineage, { rows, task, general, isFromTraining }: FitItems): string {
  const isDistilled = task.some(({ teacher }) => teacher);
  const source = count(rows, isFromTraining ? 'training row' : 'eval row');
  const kind = general[0]?.request.kind === 'document' ? 'texts' : 'prompts';
  return (
    `The fit drew on ${source}${isDistilled ? ` with "${tuned.name}" as its teacher` : ''}, ` +
    `and on model-written general ${kind} with "${base.name}" as its teacher.`
  );
}

export function repaired(lineage: Lineage, best: Tried, confirmation: Confirmation, fitItems?: FitItems): string[] {
  const { roundedTo } = confirmation.saved;
  return [
    `The repair ${describeShares(confirmation, lineage.tuned.name)}, on items that it was neither fitted nor chosen on.`,
    `It is ${best.description}.`,
    ...(best.kind === 'fitted' ? [describeFit(lineage, fitItems!)] : []),
    ...(roundedTo ? [`Its weights were rounded to ${roundedTo} before they were scored.`] : []),
  ];
}

export const stopped = (isOutOfTime: boolean): string[] => [
  isOutOfTime ? 'The time ran out before a repair was confirmed.' : 'The repair was stopped.',
  'Finished work is kept, so the same repair goes on from here.',
];

export const CUT_SHORT =
  'The time ran out before the search ended. With the same choices it goes on from there, and may find a better repair.';
