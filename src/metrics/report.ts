/** All that is shown of a result, derived from its cells. The page and the command line draw the same report. */
import { range } from '../numbers';
import { isPerplexity, type Study } from '../study/study';
import { quotedList } from '../words';
import { isDone, scoreOf, type Cell } from './cell';
import { averageAt, forgettingAt, type Matrix } from './continual';

export interface Report {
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
  warnings: string[];
}

function tokensDifferIn(cells: readonly Cell[][], task: number): boolean {
  const finished = cells.map((row) => row[task]!).filter(isDone);
  return new Set(finished.map((cell) => cell.perplexity?.tokens)).size > 1;
}

function metricWarnings(study: Study, matrix: Matrix, stage: number): string[] {
  const { name } = study.stages[stage]!;
  const { value, missing, earlyPeaks } = forgettingAt(matrix, stage, study.peak);
  const needed = [...new Set([...averageAt(matrix, stage).missing, ...missing])];
  if (needed.length > 0) return [`A_t or F_t at "${name}" is undefined until ${quotedList(needed)} has a score there.`];
  const sinceLearned = forgettingAt(matrix, stage, 'since-learned').value;
  if (value === null || sinceLearned === null || earlyPeaks.length === 0) return [];
  return [
    `F_t at "${name}" is ${value.toFixed(1)}, but ${quotedList(earlyPeaks)} peaked before being learned. ` +
      `With peaks since learning it is ${sinceLearned.toFixed(1)}.`,
  ];
}

function studyWarnings(study: Study, tokensDiffer: readonly boolean[]): string[] {
  const warnings: string[] = [];
  const scored = study.tasks.filter((task) => !isPerplexity(task));
  if (scored.length > 0 && !scored.some(({ name }) => study.stages.some(({ learned }) => learned.includes(name)))) {
    warnings.push(
      'A_t and F_t are undefined, since no stage is marked as having learned a task other than perplexity.',
    );
  }
  const affected = study.tasks.filter((_, task) => tokensDiffer[task]).map(({ name }) => name);
  if (affected.length > 0) {
    warnings.push(
      `The stages cut ${quotedList(affected)} into different tokens, so their perplexities cannot be compared. ` +
        'Compare bits per byte.',
    );
  }
  return warnings;
}

/** While `isRunning`, a score that is still to come is no cause for a warning. */
export function buildReport(study: Study, cells: Cell[][], warnings: readonly string[], isRunning = false): Report {
  const scores = cells.map((row) => row.map(scoreOf));
  const matrix = { stages: study.stages, tasks: study.tasks, scores };
  const stages = range(study.stages.length);
  const tokensDiffer = study.tasks.map((_, task) => tokensDifferIn(cells, task));
  return {
    study,
    cells,
    isComplete: cells.flat().every(isDone),
    scores,
    average: stages.map((stage) => averageAt(matrix, stage).value),
    forgetting: stages.map((stage) => forgettingAt(matrix, stage, study.peak).value),
    tokensDiffer,
    warnings: [
      ...warnings,
      ...studyWarnings(study, tokensDiffer),
      ...(isRunning ? [] : stages.flatMap((stage) => metricWarnings(study, matrix, stage))),
    ],
  };
}
