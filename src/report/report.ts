/** All that is shown of a result, derived from its cells. The page and the command line draw the same report. */
import { range } from '../common/numbers';
import { pathTo } from '../study/sequences';
import { isLowerBetter, startsInMidTraining, type Study } from '../study/study';
import { quotedList } from '../common/words';
import { isDone, scoreOf, type Cell } from '../metrics/cell';
import { comparabilityWarnings, isComparable, unalikePair } from './comparable';
import type { Evidence } from './verdicts/evidence';
import type { TaskPair } from '../metrics/similarity';
import { averageAt, fallsOf, peakCandidates, type Fall, type Matrix } from '../metrics/continual';
import { transferOf, transferWarnings, type StageTransfer } from '../metrics/transfer';

/** The L2 distance of a stage's weights from the first stage's. */
export interface Distance {
  total: number;
  byLayer: { name: string; distance: number }[];
}

export interface TaskFacts {
  shots: number;
  defaultShots: number;
  /** How many rows a sample may draw on. */
  rows?: number;
  /** Of a group that is a task too, and that the verdicts speak of. */
  isPart?: boolean;
  /** What guessing scores. */
  chance?: number;
  /** Such as "VQA accuracy (evalai)", or an imported metric's name. */
  scorer?: string;
  /** By stage: what is known of how imported answers were asked for, such as their prompts and shots. */
  setups?: (Record<string, string> | null)[];
  /** By stage: the standard errors of scores that came without items. */
  errors?: (number | null)[];
}

/** What a report needs to know of how its scores were made. */
export interface Circumstances {
  /** `rounding` is the study's precision, or an export's own. */
  stages: {
    rounding: string;
    distance?: Distance;
    /** A sentence that names the stage and says why it has no scores: its checkpoint is cut off, half written or diverged. */
    fault?: string;
  }[];
  tasks: TaskFacts[];
  /** Sentences on what was asked for and not scored, besides the stages with a `fault`. No limit passes with any. */
  gaps: string[];
  warnings: string[];
}

export interface Report extends Circumstances {
  study: Study;
  cells: Cell[][];
  isComplete: boolean;
  /** By stage and task: the headline score of each finished cell. */
  scores: (number | null)[][];
  /** A_t by stage. */
  average: (number | null)[];
  /** F_t by stage. */
  forgetting: (number | null)[];
  /** By task: whether the stages cut its text into different tokens, so that only bits per byte compare. */
  tokensDiffer: boolean[];
  /** By stage, in a language-transfer study. */
  transfer?: StageTransfer[];
  isRunning: boolean;
  /** Absent until every score is in. */
  evidence?: Evidence;
  /** On request. */
  similarity?: TaskPair[];
}

export const matrixOf = ({ study, scores }: Pick<Report, 'study' | 'scores'>): Matrix => ({
  stages: study.stages,
  tasks: study.tasks,
  scores,
});

export const scoredStages = ({ scores }: Report, task: number): number[] =>
  range(scores.length).filter((stage) => scores[stage]![task] !== null);

/** Whether A_t and F_t belong in its tables. */
export const hasMetrics = ({ study }: Report): boolean => !study.transfer && !study.tasks.every(isLowerBetter);

function tokensDifferIn(cells: readonly Cell[][], task: number): boolean {
  const finished = cells.map((row) => row[task]!).filter((cell) => isDone(cell) && cell.perplexity);
  return new Set(finished.map((cell) => cell.perplexity?.tokens)).size > 1;
}

function metricWarnings(
  study: Study,
  matrix: Matrix,
  stage: number,
  fall: Fall,
  sinceLearned: number | null,
): string[] {
  const { name } = study.stages[stage]!;
  const { value, missing, earlyPeaks } = fall;
  const needed = [...new Set([...averageAt(matrix, stage).missing, ...missing])];
  if (needed.length > 0) {
    const verb = needed.length === 1 ? 'has' : 'have';
    return [`A_t or F_t at "${name}" is undefined until ${quotedList(needed, 5)} ${verb} a score there.`];
  }
  if (value === null || sinceLearned === null || earlyPeaks.length === 0) return [];
  return [
    `F_t at "${name}" is ${value.toFixed(1)}, but ${quotedList(earlyPeaks, 5)} peaked before being learned. ` +
      `With peaks since learning it is ${sinceLearned.toFixed(1)}.`,
  ];
}

/** A long sequence would repeat one warning at every stage. */
function condensed(warnings: readonly string[]): string[] {
  return warnings.length > 3
    ? [`${warnings.at(-1)} The like holds at ${warnings.length - 1} earlier stages.`]
    : [...warnings];
}

function studyWarnings(study: Study, { tasks }: Circumstances, tokensDiffer: readonly boolean[]): string[] {
  const warnings = study.tasks
    .filter(({ shotData, shots }, task) => shotData && shots === undefined && tasks[task]!.shots === 0)
    .map(({ name }) => `Task "${name}" has "shotData" but no shots by default. Set "shots" to use it.`);
  if (startsInMidTraining(study)) {
    warnings.push(
      `The first stage, "${study.stages[0]!.name}", is already part of the training, so what its steps did is in no figure. ` +
        'Put the base model before it: with --base, or in the page with “Add as the base”.',
    );
  }
  const scored = study.tasks.filter((task) => !isLowerBetter(task));
  if (
    !study.transfer &&
    scored.length > 0 &&
    !scored.some(({ name }) => study.stages.some(({ learned }) => learned.includes(name)))
  ) {
    warnings.push(
      'A_t and F_t are undefined, since no stage is marked as having learned a task other than perplexity. ' +
        'The verdicts do not need them.',
    );
  }
  const affected = study.tasks.filter((_, task) => tokensDiffer[task]).map(({ name }) => name);
  if (affected.length > 0) {
    warnings.push(
      `The stages cut ${quotedList(affected)} into different tokens, so their perplexities cannot be compared. ` +
        'Compare bits per byte, as the table and the verdicts do.',
    );
  }
  return warnings;
}

/** While `isRunning`, a score that is still to come is no cause for a warning. */
export function buildReport(study: Study, cells: Cell[][], circumstances: Circumstances, isRunning = false): Report {
  const scores = cells.map((row) => row.map(scoreOf));
  const matrix = matrixOf({ study, scores });
  const stages = range(study.stages.length);
  const tokensDiffer = study.tasks.map((_, task) => tokensDifferIn(cells, task));
  const [falls, sinceLearned] = [fallsOf(matrix, study.peak), fallsOf(matrix, 'since-learned')];
  const isUnalike = study.tasks.map((_, task) => unalikePair(circumstances, stages, task) !== undefined);
  const isComparableToPeaks = falls.map(({ terms }, stage) =>
    terms.every(
      ({ task }) =>
        !isUnalike[task] ||
        peakCandidates(matrix, pathTo(study.stages, stage).slice(0, -1), task, study.peak).every((earlier) =>
          isComparable(circumstances, earlier, stage, task),
        ),
    ),
  );
  const explained =
    isRunning || study.transfer
      ? []
      : stages.filter((stage) => isComparableToPeaks[stage] && circumstances.stages[stage]!.fault === undefined);
  return {
    ...circumstances,
    study,
    cells,
    isComplete: cells.flat().every(isDone),
    scores,
    average: stages.map((stage) => averageAt(matrix, stage).value),
    forgetting: falls.map(({ value }, stage) => (isComparableToPeaks[stage] ? value : null)),
    tokensDiffer,
    transfer: transferOf({ study, cells, tokensDiffer }, (stage) =>
      study.tasks.every((_, task) => isComparable(circumstances, 0, stage, task)),
    ),
    isRunning,
    warnings: [
      ...circumstances.warnings,
      ...comparabilityWarnings(study, circumstances),
      ...studyWarnings(study, circumstances, tokensDiffer),
      ...transferWarnings(study),
      ...condensed(
        explained.flatMap((stage) => metricWarnings(study, matrix, stage, falls[stage]!, sinceLearned[stage]!.value)),
      ),
    ],
  };
}
