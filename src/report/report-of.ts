/** From a result to its report: item scores become cells, cells become metrics, and then the changes are tested. */
import { mean, range } from '../common/numbers';
import { isDone, scoreOf, summariseCell, type Cell } from '../metrics/cell';
import { averageAt, forgettingByStage, peakCandidates, type Forgetting } from '../metrics/continual';
import { taskPairs } from '../metrics/similarity';
import { clustersOf, intervalsOf, totalInterval, type Sample, type Total } from '../metrics/statistics/samples';
import { transferOf } from '../metrics/transfer';
import { fairSample, type CellResponses, type Provenance, type Result } from '../result/result';
import { countedItems, failureIn, isAbsent, scoreCell } from '../result/scores';
import { pathTo } from '../study/sequences';
import { isCheckup, isLowerBetter, isPerplexity, type Study } from '../study/study';
import type { TaskItems } from '../tasks/record';
import { checkupOf } from './checkup/checkup';
import { basisOf, earlyCheckup } from './checkup/early';
import { isComparable, isConfounded, matrixOf, type Report } from './report';
import { evidenceOf } from './verdicts/evidence';
import { quantizationsOf } from './verdicts/exported';
import { deviceNames, warningsOf, type Scored } from './warnings';

export function reportOf(result: Result): Report {
  const { study, provenance, tasks, responses, control, vectors } = result;
  const counted = countedItems(result);
  const cells = responses.map((row, stage) =>
    row.map((cell, task) =>
      cell.length === 0 || isAbsent(study, stage, task) || provenance.stages[stage]!.fault
        ? totalCell(result, stage, task)
        : sampledCell(tasks[task]!, cell, counted[task]!),
    ),
  );
  const report = buildReport(result, cells);
  if (basisOf(report) === 'last stage') return { ...report, checkup: earlyCheckup(result, 'last stage', reportOf) };
  if (!report.isComplete) return report;

  const samples = counted.map((positions, task) => sampleOf(result, task, positions));
  const controlSamples = (task: number): Sample[] => {
    const repeated = counted[task]!.filter((position) => control!.responses[0]![task]![position]);
    return [result, { ...result, responses: control!.responses }].map((own) => sampleOf(own, task, repeated));
  };
  const evidence = { ...evidenceOf(report, samples, control && controlSamples), controlPrecision: control?.precision };
  const tested = { ...report, evidence, similarity: vectors && taskPairs(matrixOf(report), vectors) };
  return isCheckup(study) ? { ...tested, checkup: checkupOf(result, tested, samples) } : tested;
}

export function liveReportOf(
  study: Study,
  cells: Cell[][],
  provenance: Provenance,
  tasks: readonly TaskItems[],
): Report {
  const shown = cells.map((row, stage) => (provenance.stages[stage]!.fault ? row.map(() => withoutItems(null)) : row));
  return buildReport({ study, provenance, tasks, responses: [] }, shown, true);
}

const withoutItems = (estimate: number | null): Cell => ({ done: 0, total: 0, estimate });

function totalAt({ totals, provenance }: Result, stage: number, task: number): Total | undefined {
  const [value, error] = [totals?.[stage]?.[task] ?? null, provenance.tasks[task]!.errors?.[stage] ?? null];
  return value === null || error === null ? undefined : { value, error };
}

function totalCell(result: Result, stage: number, task: number): Cell {
  const [accuracy, total] = [result.provenance.tasks[task]!.plain?.[stage] ?? null, totalAt(result, stage, task)];
  const cell = { ...withoutItems(result.totals?.[stage]?.[task] ?? null), ...(accuracy !== null && { accuracy }) };
  return total?.error ? { ...cell, interval: totalInterval(total, !isPerplexity(result.study.tasks[task]!)) } : cell;
}

function designOf({ items }: TaskItems, positions: readonly number[]): Omit<Sample, 'scores'> {
  const clusters = clustersOf(positions.map((position) => items[position]!.run?.toString() ?? items[position]!.image));
  return { clusters, isUnbounded: items[0]?.target.kind === 'caption' };
}

/** `positions` are the items that count. */
function cellOf(task: TaskItems, responses: CellResponses, positions: readonly number[]): Cell {
  const scores = scoreCell(task, responses);
  const done = positions.filter((position) => scores[position]);
  const items = done.map((position) => scores[position]!);
  return { ...summariseCell(items, positions.length), ...intervalsOf(items, designOf(task, done)) };
}

/** The responses as if no item outside the sample were done. */
export const onlySample = (sample: ReadonlySet<number>, responses: CellResponses): CellResponses =>
  responses.map((answered, item) => (sample.has(item) ? answered : null));

/** A stopped run has finished some items out of turn. They count as done, but the estimate uses a random sample only. */
function sampledCell(task: TaskItems, responses: CellResponses, positions: readonly number[]): Cell {
  const done = positions.filter((position) => responses[position]).length;
  if (!task.order || done === positions.length) return cellOf(task, responses, positions);
  const estimated = cellOf(task, onlySample(fairSample(task.order, responses), responses), positions);
  return { ...estimated, sampled: estimated.done, done };
}

/** During a run, a failed item is left out of its own cell only. When the run ends, it is left out at every stage. */
export function liveCell(study: Study, stage: number, task: number, items: TaskItems, responses: CellResponses): Cell {
  const positions = range(responses.length).filter((item) => failureIn(responses[item] ?? []) === undefined);
  return isAbsent(study, stage, task) ? withoutItems(null) : cellOf(items, responses, positions);
}

function sampleOf(result: Result, task: number, positions: readonly number[]): Sample {
  const { study, tasks, provenance, responses } = result;
  if (provenance.tasks[task]!.errors) {
    const byStage = responses.map((_, stage) => totalAt(result, stage, task));
    const isUnbounded = isLowerBetter(study.tasks[task]!) || /cider/i.test(provenance.tasks[task]!.scorer ?? '');
    return { scores: [], isUnbounded, totals: { byStage, isRatio: isPerplexity(study.tasks[task]!) } };
  }
  const scores = responses.map((row) => {
    const all = scoreCell(tasks[task]!, row[task]!);
    return positions.every((position) => all[position]) ? positions.map((position) => all[position]!) : undefined;
  });
  return { scores, ...designOf(tasks[task]!, positions) };
}

function chanceOf({ items }: TaskItems): number | undefined {
  return mean(items.map(({ target }) => 100 / (('choices' in target && target.choices?.length) || NaN))) || undefined;
}

/** By stage: what could move a task's score, besides the weights and their quantization. */
function setupsOf({ study, provenance }: Scored, task: number, hasSameTokens: boolean): Report['tasks'][0]['setups'] {
  const { stages, tasks } = provenance;
  const devices = stages.map((own, stage) => {
    const [first, second] = deviceNames([own]);
    // A stage that ran on two devices gets a setup of its own, so it is compared with no other.
    return first ? { devices: second ? `several for ${study.stages[stage]!.name}` : first } : null;
  });
  // A link or a CSV file names no devices, but holds the setups that they gave.
  const setups = devices.some(Boolean) ? devices : tasks[task]!.setups;
  // With one tokenizer and two start tokens, a change in perplexity may come from the start token alone.
  if (!hasSameTokens || new Set(stages.flatMap(({ prefixToken }) => prefixToken ?? [])).size < 2) return setups;
  return stages.map(({ prefixToken: start }, at) => ({ ...setups?.[at], ...(start && { 'start tokens': start }) }));
}

/** F_t by stage. It is undefined where the stage cannot be compared with every stage that could be a peak. */
function comparableForgetting(report: Report): (Forgetting | undefined)[] {
  const { stages, tasks, peak } = report.study;
  const matrix = matrixOf(report);
  const confounded = tasks.map((_, task) => isConfounded(report, task, range(stages.length)));
  return forgettingByStage(matrix, peak).map((forgetting, stage) => {
    const peaks = (task: number): number[] => peakCandidates(matrix, pathTo(stages, stage).slice(0, -1), task, peak);
    const isValid = forgetting.terms.every(
      ({ task }) => !confounded[task] || peaks(task).every((earlier) => isComparable(report, earlier, stage, task)),
    );
    return isValid ? forgetting : undefined;
  });
}

/** All of a report but its significance tests. */
export function buildReport(result: Scored, cells: Cell[][], isRunning = false): Report {
  const { study, provenance, tasks } = result;
  const scores = cells.map((row) => row.map(scoreOf));
  const columns = study.tasks.map((_, task) => cells.map((row) => row[task]!));
  const tokenCounts = (own: Cell[]): number => new Set(own.flatMap(({ perplexity }) => perplexity?.tokens ?? [])).size;
  const recorded = provenance.stages.map(
    ({ isImported, rounding }) => rounding ?? (isImported ? 'unknown' : undefined),
  );
  const quantizations = quantizationsOf(study, recorded);
  const report: Report = {
    study,
    stages: provenance.stages.map(({ distance, fault }, stage) => ({ ...quantizations[stage]!, distance, fault })),
    tasks: provenance.tasks.map(
      ({ shots, defaultShots, data, available = data.rows, scorer, errors, isPart }, task) => {
        const setups = setupsOf(result, task, !isRunning && tokenCounts(columns[task]!) === 1);
        return { shots, defaultShots, rows: available, chance: chanceOf(tasks[task]!), scorer, setups, errors, isPart };
      },
    ),
    cells,
    scores,
    average: study.stages.map((_, stage) => averageAt({ ...study, scores }, stage).value),
    forgetting: [],
    tokensDiffer: columns.map((column) => tokenCounts(column.filter(isDone)) > 1),
    isComplete: cells.flat().every(isDone),
    isRunning,
    gaps: [],
    warnings: [],
  };
  const forgetting = comparableForgetting(report);
  return {
    ...report,
    forgetting: forgetting.map((own) => own?.value ?? null),
    transfer: transferOf(report, (stage) => study.tasks.every((_, task) => isComparable(report, 0, stage, task))),
    ...warningsOf(result, report, forgetting),
  };
}
