/** From a result to its report. */
import { summariseCell, type Cell, type ItemScore } from '../metrics/cell';
import { evidenceOf, type Control } from './verdicts/evidence';
import { buildReport, matrixOf, type Report } from './report';
import { taskPairs } from '../metrics/similarity';
import { clustersOf, intervalsOf, type Sample } from '../metrics/statistics/samples';
import { totalInterval, type Total } from '../metrics/statistics/unpaired';
import { range } from '../common/numbers';
import { isPerplexity, type Study } from '../study/study';
import { quotedList } from '../common/words';
import { circumstancesOf, withStartTokens } from './circumstances';
import { failureIn } from '../result/failures';
import { fairSample, type CellResponses, type Provenance, type Result } from '../result/result';
import { failureGaps, scoreWarnings } from './score-warnings';
import { countedItems, isAbsent, scoreCell } from '../result/scores';
import type { TaskItems } from '../tasks/record';
import { truncationsOf } from './warnings';

type Scores = readonly (ItemScore | null)[];

const withoutItems = (estimate: number | null): Cell => ({ done: 0, total: 0, estimate });
const isWhole = (scores: Scores): scores is readonly ItemScore[] => !scores.includes(null);

function totalAt({ totals, provenance }: Result, stage: number, task: number): Total | undefined {
  const [value, error] = [totals?.[stage]?.[task] ?? null, provenance.tasks[task]!.errors?.[stage] ?? null];
  return value === null || error === null ? undefined : { value, error };
}

function totalCell(result: Result, stage: number, task: number): Cell {
  const [cell, total] = [withoutItems(result.totals?.[stage]?.[task] ?? null), totalAt(result, stage, task)];
  return total?.error ? { ...cell, interval: totalInterval(total, !isPerplexity(result.study.tasks[task]!)) } : cell;
}

function designOf({ items }: TaskItems, positions: readonly number[]): Omit<Sample, 'scores'> {
  const clusters = clustersOf(positions.map((position) => items[position]!.image));
  const { target } = items[0] ?? {};
  return { clusters, isUnbounded: target?.kind === 'caption' };
}

function scoresAt(task: TaskItems, responses: CellResponses, positions: readonly number[]): Scores {
  const scores = scoreCell(task, responses);
  return positions.length === scores.length ? scores : positions.map((position) => scores[position]!);
}

/** `positions` are the items that count. */
function cellOf(task: TaskItems, responses: CellResponses, positions: readonly number[]): Cell {
  const scores = scoresAt(task, responses, positions);
  const done = range(scores.length).filter((index) => scores[index]);
  const design = designOf(
    task,
    done.map((index) => positions[index]!),
  );
  return {
    ...summariseCell(scores),
    ...intervalsOf(
      done.map((index) => scores[index]!),
      design,
    ),
  };
}

/** As if no item outside the sample were done. */
export const onlySample = (sample: ReadonlySet<number>, responses: CellResponses): CellResponses =>
  responses.map((answered, item) => (sample.has(item) ? answered : null));

/** A run may have stopped in the middle of a batch. All its finished items count, but not all are a fair sample. */
function fairCell(task: TaskItems, responses: CellResponses, positions: readonly number[]): Cell {
  const done = positions.filter((position) => responses[position]).length;
  if (!task.order || done === positions.length) return cellOf(task, responses, positions);
  const estimated = cellOf(task, onlySample(fairSample(task.order, responses), responses), positions);
  return { ...estimated, sampled: estimated.done, done };
}

function sampleOf(result: Result, responses: Result['responses'], task: number, positions: readonly number[]): Sample {
  const { study, tasks, provenance } = result;
  if (provenance.tasks[task]!.errors) {
    const byStage = responses.map((_, stage) => totalAt(result, stage, task));
    return { scores: [], totals: { byStage, isRatio: isPerplexity(study.tasks[task]!) } };
  }
  const scores = responses.map((row) => scoresAt(tasks[task]!, row[task]!, positions));
  return { scores: scores.map((own) => (isWhole(own) ? own : undefined)), ...designOf(tasks[task]!, positions) };
}

function controlIn(result: Result, counted: readonly number[][]): Control | undefined {
  const { control } = result;
  const samplesOf = (positions: readonly number[], task: number): Control['samples'][number] => {
    const repeated = positions.filter((position) => control!.responses[0]![task]![position]);
    return {
      rounded: sampleOf(result, result.responses, task, repeated),
      finer: sampleOf(result, control!.responses, task, repeated),
    };
  };
  return control && { precision: control.precision, samples: counted.map(samplesOf) };
}

function bareWarnings({ study, tasks, provenance }: Result): string[] {
  const bare = study.tasks
    .filter((_, task) => tasks[task]!.items.length === 0 && !provenance.tasks[task]!.errors)
    .map(({ name }) => name);
  if (bare.length === 0) return [];
  const subject =
    bare.length === tasks.length
      ? 'This matrix has no items behind it, so it has'
      : `No items came with ${quotedList(bare, 5)}, so there are`;
  return [`${subject} no error bars: a change of a few points may be noise.`];
}

export function reportOf(result: Result): Report {
  const { study, tasks, responses, vectors } = result;
  const counted = countedItems(result);
  const cells = responses.map((row, stage) =>
    row.map((cell, task) =>
      cell.length === 0 || isAbsent(study, stage, task) || result.provenance.stages[stage]!.fault
        ? totalCell(result, stage, task)
        : fairCell(tasks[task]!, cell, counted[task]!),
    ),
  );
  const cuts = truncationsOf(result);
  const warnings = [...bareWarnings(result), ...scoreWarnings(result), ...cuts.warnings];
  const circumstances = circumstancesOf(study, result.provenance, tasks, warnings, [
    ...failureGaps(result),
    ...cuts.gaps,
  ]);
  const report = buildReport(study, cells, withStartTokens(circumstances, result, cells));
  if (!report.isComplete) return report;
  const samples = counted.map((positions, task) => sampleOf(result, responses, task, positions));
  return {
    ...report,
    evidence: evidenceOf(report, samples, controlIn(result, counted)),
    similarity: vectors && taskPairs(matrixOf(report), vectors),
  };
}

/** While a run lasts. An item that failed is left out of its own cell alone, until the run ends. */
export function liveCell(study: Study, stage: number, task: number, items: TaskItems, responses: CellResponses): Cell {
  if (isAbsent(study, stage, task)) return withoutItems(null);
  return cellOf(
    items,
    responses,
    range(responses.length).filter((item) => failureIn(responses[item] ?? []) === undefined),
  );
}

export function liveReportOf(
  study: Study,
  cells: Cell[][],
  provenance: Provenance,
  tasks: readonly TaskItems[],
): Report {
  const shown = cells.map((row, stage) => (provenance.stages[stage]!.fault ? row.map(() => withoutItems(null)) : row));
  return buildReport(study, shown, circumstancesOf(study, provenance, tasks), true);
}
