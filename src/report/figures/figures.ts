import { sequencesOf } from '../../study/sequences';
import { isAbility, isCheckup, isPerplexity } from '../../study/study';
import { tasksWhere, type Report } from '../report';
import { reservations } from '../verdicts/caveats';
import { reportedLosses } from '../verdicts/verdicts';
import { beforeAndAfter } from './before-and-after';
import type { Figure } from './figure';
import { changeMap, scoreMap } from './heat-map';
import { average, curve, forgetting, heldOut, scoresByStage, weights } from './line-figures';
import { tradeOff } from './trade-off';

/** A figure of all the tasks along one sequence: their lines, or arrows where there are too many for lines. */
function overviewOf(report: Report, tasks: readonly number[]): Figure[] {
  if (sequencesOf(report.study.stages).length > 1) return [];
  const lines = scoresByStage(report, tasks);
  return lines.length > 0 ? lines : beforeAndAfter(report, tasks);
}

function summariesOf(report: Report, tasks: readonly number[]): Figure[][] {
  const { study } = report;
  const perplexities = [...heldOut(report, tasks, 'perplexity'), ...heldOut(report, tasks, 'bits per byte')];
  const scores = scoreMap(report, tasks);
  // A checkup is judged against its base, so A_t, F_t and the best earlier stage say nothing there.
  if (isCheckup(study)) return [beforeAndAfter(report, tasks), scores, perplexities];
  const [overview, changes] = [overviewOf(report, tasks), changeMap(report, tasks)];
  if (study.transfer) return [tradeOff(report), perplexities, overview, changes, scores];
  if (study.stages.length === 1) return [scores, overview, average(report), perplexities];
  const ofScores = [...overview, ...average(report), ...forgetting(report)];
  // The first figure must show the loss that the report speaks of.
  const losses = reportedLosses(report);
  const isTextLost = losses.length > 0 && losses.every(({ task }) => isPerplexity(study.tasks[task]!));
  return [...(isTextLost ? [perplexities, ofScores] : [ofScores, perplexities]), changes, scores, tradeOff(report)];
}

/**
 * Every figure of a report, for the page and for an export. The report leads with the first. `tasks` are the positions
 * of the tasks to draw. Without them, a group's parts get only their own curves, and a checkup's abilities get none.
 */
export function figuresOf(report: Report, tasks?: readonly number[]): Figure[] {
  const { study } = report;
  const summarised = tasks ?? tasksWhere(report, (task) => !report.tasks[task]!.isPart);
  const curved = tasks ?? tasksWhere(report, (_, entry) => !(isCheckup(study) && isAbility(entry)));
  const curves = study.tasks.length > 1 && study.stages.length > 1 ? curved.flatMap((task) => curve(report, task)) : [];
  const [figures, clauses] = [
    [...summariesOf(report, summarised).flat(), ...weights(report), ...curves],
    reservations(report),
  ];
  return figures.map((figure) => ({ ...figure, finding: [figure.finding, ...clauses].join('; ') }));
}
