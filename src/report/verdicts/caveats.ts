/** What a figure or a table must add, so that it does not read as an all-clear beside a verdict. */
import { quotedList } from '../../common/words';
import { isRunUnalike, unscoredStages } from '../coverage';
import { changeOf } from './finding';
import type { Report } from '../report';
import { briefly } from './sentences';
import { toldLosses } from './story';

/** The loss that a summary shows at a stage, if it shows one there. */
export type ShownLoss = (stage: number) => number | null | undefined;

/**
 * The largest loss with a verdict of which the summary shows less than half, as a clause.
 * F_t leaves out perplexities, lenient scores and tasks that no earlier stage learned, and a gain cancels a loss in it.
 */
export function hiddenLoss(report: Report, shownAt: ShownLoss): string | undefined {
  const hidden = toldLosses(report).find(
    (loss) => loss.verdict !== 'dipped' && (shownAt(loss.to) ?? 0) < Math.abs(changeOf(loss)) / 2,
  );
  return hidden && briefly(report, hidden);
}

/** For the foot of a table that has F_t. */
export function forgettingNote(report: Report): string | undefined {
  const hidden = hiddenLoss(report, (stage) => report.forgetting[stage] ?? Infinity);
  return hidden && `F_t does not show that ${hidden}.`;
}

/** Clauses on the stages and tasks that cannot be read like the others. */
export function reservations(report: Report): string[] {
  const unscored = report.isRunning ? [] : unscoredStages(report);
  const unalike = report.study.tasks.filter((_, task) => isRunUnalike(report, task)).map(({ name }) => name);
  return [
    unscored.length > 0 && `scores are missing for ${quotedList(unscored, 3)}`,
    unalike.length > 0 && `the stages were not run alike on ${quotedList(unalike, 3)}`,
  ].filter((clause) => clause !== false);
}
