/**
 * A checkup speaks twice before its run ends. Plain damage shows in the first few items of the base and the last stage.
 * Once those two have all their scores, the verdicts stand, and only the recommendation waits for the other stages.
 */
import { isDone } from '../../metrics/cell';
import type { Result } from '../../result/result';
import { resultOfItems, resultOfRows } from '../../result/rows';
import { lastTrained } from '../../study/exported';
import { isCheckup } from '../../study/study';
import { trainedAt, type Checkup, type Report } from '../report';

/** A checkup scores so many items of each task first. */
export const FIRST_ITEMS = 16;
/** Judging those items is a further look at the same run. It gets a sixth of each level, as a second look does. */
const GLANCE = 2;

type Judge = (result: Result) => Report;

/** What the base and the last stage have finished: all items, or the first few of each task. */
export function basisOf(report: Report): Checkup['basis'] {
  const { study, cells, isComplete } = report;
  const last = trainedAt(report, cells.length - 1);
  if (!isCheckup(study) || isComplete || last === 0) return undefined;
  const ends = [...cells[0]!, ...cells[last]!];
  if (ends.every(isDone)) return 'last stage';
  return ends.every((cell) => isDone(cell) || (cell.sampled ?? 0) >= FIRST_ITEMS) ? 'first items' : undefined;
}

export function earlyCheckup(result: Result, basis: Checkup['basis'], judge: Judge): Checkup | undefined {
  const last = lastTrained(
    result.study,
    result.provenance.stages.map(({ rounding }) => rounding),
  );
  let ends = resultOfRows([0, last].map((stage) => ({ result, stage })));
  if (basis === 'first items') {
    ends = resultOfItems(
      ends,
      ends.tasks.map(({ items, order = [...items.keys()] }) => order.slice(0, FIRST_ITEMS)),
    );
    ends.study.look = GLANCE;
  }
  const { checkup } = judge(ends);
  // So few items can show that something broke, but not that nothing did.
  if (!checkup || (basis === 'first items' && !checkup.isBroken)) return undefined;
  const shown = checkup.groups.filter(({ kind }) => basis === 'last stage' || kind === 'loss');
  // A finding names its stages by their positions in the shorter result.
  const withoutFindings = shown.map((group) => ({
    ...group,
    sentences: group.sentences.map(({ text, example }) => ({ text, example })),
  }));
  return { ...checkup, basis, groups: withoutFindings, recommendation: undefined };
}

export const BASIS_WORDS = {
  'first items': `This first verdict rests on ${FIRST_ITEMS} items of each task. The others follow, and may show more damage.`,
  'last stage': 'This verdict stands. The other checkpoints follow, to find the one to ship.',
};
