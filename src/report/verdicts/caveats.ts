/** What a figure or a table must add so that it does not contradict a verdict or hide a missing score. */
import { quotedList } from '../../common/words';
import { isConfounded, taskNames, tasksWhere, type Report } from '../report';
import { sizeOf } from './finding';
import { briefly } from './sentences';
import { reportedLosses, unscoredStages } from './verdicts';

/** The loss that a summary shows at a stage, if it shows one there. */
export type ShownLoss = (stage: number) => number | null | undefined;

/**
 * A clause on the largest reported loss of which the summary shows less than half.
 * F_t leaves out perplexities, lenient scores and tasks that no earlier stage learned, and a gain cancels a loss in it.
 */
export function hiddenLoss(report: Report, shownAt: ShownLoss): string | undefined {
  const hidden = reportedLosses(report).find(
    (loss) => loss.verdict !== 'dipped' && (shownAt(loss.to) ?? 0) < sizeOf(loss) / 2,
  );
  return hidden && briefly(report, hidden);
}

/** A footnote for a table that has F_t. */
export function forgettingNote(report: Report): string | undefined {
  const hidden = hiddenLoss(report, (stage) => report.forgetting[stage] ?? Infinity);
  return hidden && `F_t does not show that ${hidden}.`;
}

/** Clauses on the stages that lack scores, and on the tasks whose stages cannot be compared. */
export function reservations(report: Report): string[] {
  const unscored = report.isRunning ? [] : unscoredStages(report);
  const confounded = tasksWhere(report, (task) => isConfounded(report, task));
  return [
    unscored.length > 0 && `scores are missing for ${quotedList(unscored, 3)}`,
    confounded.length > 0 && `the stages were not run alike on ${taskNames(report, confounded, 3)}`,
  ].filter((clause) => clause !== false);
}
