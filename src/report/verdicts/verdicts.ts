/** The few sentences that a report opens with: which findings are reported, and under which heading. */
import { groupBy } from '../../common/groups';
import { sum } from '../../common/numbers';
import { count, quotedList } from '../../common/words';
import { sequencesOf } from '../../study/sequences';
import { faultsOf, isConfounded, scoredStages, taskNames, tasksWhere } from '../report';
import type { Finding, Report, VerdictGroup } from '../report';
import { itemCount } from '../wording';
import { MARGIN } from './change';
import { exportGroups } from './exported';
import { bySize, directionOf, estimatedLoss, hasNothingToLose, isAtZero, sizeOf } from './finding';
import { describeDrift, describeFinding, itemsToAdd } from './sentences';

const MOST_SENTENCES = 3;
/** One change stands for another if it has at least this share of its size. */
const COVERS = 3 / 4;

/** Picks among one task's findings along one sequence, so that no change is reported twice. */
function worthReporting(report: Report, findings: readonly Finding[]): Finding[] {
  const ends = findings.find(({ role }) => role === 'ends');
  const losses = bySize(findings.filter((finding) => directionOf(report, finding) === 'loss'));
  const gains = bySize(findings.filter((finding) => directionOf(report, finding) === 'gain'));
  const covers = (one: Finding, other: Finding): boolean => sizeOf(one) >= COVERS * sizeOf(other);

  const atEnd = losses.filter(({ to, verdict }) => to === ends?.to && verdict !== 'dipped');
  // A larger fall from a peak stands for the fall from the first stage only if both have the same verdict.
  const lasting = atEnd.filter((loss, rank) => rank === 0 || (loss === ends && loss.verdict !== atEnd[0]!.verdict));
  const passing = losses.filter(
    (loss) => !atEnd.includes(loss) && !lasting.some((one) => one.from < loss.to && covers(one, loss)),
  );
  // The stage that learned the task gets the credit, if the gain was mostly its own.
  const gain = gains.find((one) => one.role === 'learning' && covers(one, gains[0]!)) ?? gains[0];
  const picked = [...lasting, ...passing, ...(gain ? [gain] : [])];
  if (lasting.length > 0) return picked;
  if (ends?.verdict === 'held') return picked.length > 0 ? picked : [ends];

  const [doubt] = findings
    .filter(({ verdict }) => verdict === 'open' || verdict === 'first-token')
    .filter((one) => one === ends || (ends?.verdict !== 'first-token' && estimatedLoss(report, one) > 0))
    .toSorted((a, b) => estimatedLoss(report, b) - estimatedLoss(report, a));
  return doubt ? [...picked, doubt] : picked;
}

/** The verdicts, the tables and each task's figure all need the same list, so it is cached. */
const reportedCache = new WeakMap<Report, Finding[]>();

export function reportedFindings(report: Report): readonly Finding[] {
  if (reportedCache.has(report)) return reportedCache.get(report)!;
  const byTask = [...groupBy(report.evidence?.findings ?? [], ({ task }) => task).values()];
  const reported = sequencesOf(report.study.stages)
    .flatMap((sequence) => byTask.map((findings) => findings.filter(({ to }) => sequence.includes(to))))
    .flatMap((findings) => worthReporting(report, findings));
  return reportedCache.set(report, [...new Set(reported)]).get(report)!;
}

/** The largest comes first. */
export const reportedLosses = (report: Report): Finding[] =>
  bySize(reportedFindings(report).filter((finding) => directionOf(report, finding) === 'loss'));

export const tasksOf = (findings: readonly Finding[]): number[] => [...new Set(findings.map(({ task }) => task))];

/** The tasks on which a reported finding rests on the lenient score. */
export const lenientTasks = (report: Report): number[] =>
  tasksOf(reportedFindings(report).filter(({ isLenient }) => isLenient));

/** The names of the stages with a fault, and of the last stages that lack a score. */
export function unscoredStages({ study, stages, scores }: Report): string[] {
  const ends = sequencesOf(study.stages).map((sequence) => sequence.at(-1)!);
  return study.stages.flatMap(({ name }, stage) =>
    stages[stage]!.fault !== undefined || (ends.includes(stage) && scores[stage]!.includes(null)) ? name : [],
  );
}

function sentencesOf(report: Report, findings: readonly Finding[]): VerdictGroup['sentences'] {
  const shown = bySize(findings);
  const rest = shown.length > MOST_SENTENCES + 1 ? shown.splice(MOST_SENTENCES) : [];
  const sentences = shown.map((finding) => ({ text: describeFinding(report, finding), finding }));
  if (rest.length === 0) return sentences;
  return [
    ...sentences,
    { text: `And ${count(rest.length, 'smaller change')}, on ${taskNames(report, tasksOf(rest))}.` },
  ];
}

const always = (report: Report, holds: typeof isAtZero, task: number): boolean =>
  scoredStages(report, task).every((stage) => holds(report, stage, task));

/** The tasks that did not change, and never had anything to lose. */
function idleTasks(report: Report): number[] {
  const changed = tasksOf(reportedFindings(report).filter((finding) => directionOf(report, finding)));
  const unchanged = tasksOf(report.evidence?.findings ?? []).filter((task) => !changed.includes(task));
  return unchanged.filter((task) => always(report, hasNothingToLose, task));
}

/** The all-clear on forgetting. It names its tasks unless it covers all. */
function allClear(report: Report): string | undefined {
  const idle = idleTasks(report);
  const tested = report.evidence?.findings.filter(({ test, verdict }) => test && verdict !== 'drifted') ?? [];
  const covered = tasksOf(tested).filter((task) => !idle.includes(task) && !isConfounded(report, task));
  if (!tested.some(({ task, mayBeForgetting }) => mayBeForgetting && covered.includes(task))) return undefined;
  const coversAll = covered.length === report.tasks.filter(({ isPart }) => !isPart).length;
  const hasDips = reportedFindings(report).some(({ verdict }) => verdict === 'dipped');
  const scope = coversAll ? '' : `, on ${taskNames(report, covered)}`;
  return `${hasDips ? 'By the end, nothing' : 'Nothing'} that can be told from noise${scope}.`;
}

/** Whether forgetting was tested for on some task that could have shown it. */
export const couldShowForgetting = (report: Report): boolean => allClear(report) !== undefined;

export function verdictsOf(report: Report): VerdictGroup[] {
  const [reported, unscored] = [reportedFindings(report), unscoredStages(report)];
  const group = (kind: VerdictGroup['kind'], title: string, verdict: Finding['verdict']): VerdictGroup => {
    const isOwn = (one: Finding): boolean =>
      one.verdict === verdict && (verdict !== 'untested' || directionOf(report, one) === kind);
    return { kind, title, sentences: sentencesOf(report, reported.filter(isOwn)) };
  };
  const plain = (kind: VerdictGroup['kind'], title: string, ...texts: (string | undefined)[]): VerdictGroup => ({
    kind,
    title,
    sentences: texts.flatMap((text) => (text ? { text } : [])),
  });
  const faults = plain('fault', 'Not scored', ...faultsOf(report), ...report.gaps);
  if (report.checkup)
    return [faults, ...report.checkup.groups, ...exportGroups(report)].filter(({ sentences }) => sentences.length > 0);
  const drifts = report.evidence?.findings.filter(({ verdict }) => verdict === 'drifted') ?? [];
  /** A sentence around the tasks' names, if there are any. */
  const about = (before: string, tasks: readonly number[], after: string): string | undefined =>
    tasks.length > 0 ? before + taskNames(report, tasks) + after : undefined;

  const idle = idleTasks(report);
  const atZero = idle.filter((task) => always(report, isAtZero, task));
  const atChance = idle.filter((task) => !atZero.includes(task));
  const confounded = tasksWhere(
    report,
    (task) => report.evidence && !report.tasks[task]!.isPart && isConfounded(report, task),
  );
  const held = tasksOf(reported).filter(
    (task) => !confounded.includes(task) && reported.every((one) => one.task !== task || one.verdict === 'held'),
  );
  const leftOut = unscored.length > 0 ? ` That leaves out ${quotedList(unscored, 5)}.` : '';
  const stage = unscored.length > 0 ? 'scored stage' : 'stage';
  const margins = `${MARGIN.points} points, or ${MARGIN.percent}% of perplexity`;
  const forgotten = group('loss', 'Forgotten', 'forgotten');
  return [
    faults,
    forgotten.sentences.length > 0 ? forgotten : plain('steady', 'Forgotten', allClear(report)?.concat(leftOut)),
    group('loss', 'Worse', 'worse'),
    group('loss', 'Fell on the way', 'dipped'),
    group('gain', 'Learned', 'learned'),
    group('gain', 'Better', 'better'),
    group('open', 'Cannot tell yet', 'open'),
    group('none', 'First token only', 'first-token'),
    ...exportGroups(report),
    plain('none', 'Drift', ...drifts.map((finding) => describeDrift(report, finding))),
    plain('steady', 'Held', about('', held, ` changed by less than ${margins}.${leftOut}`)),
    group('loss', 'Worse, with no error bars', 'untested'),
    group('gain', 'Better, with no error bars', 'untested'),
    plain(
      'none',
      'Nothing to lose',
      about(`Every ${stage} scores 0 on `, atZero, ', so no loss could show there. Check the prompt and the answers.'),
      about(`No ${stage} is clearly above chance on `, atChance, '.'),
    ),
    plain(
      'fault',
      'Not compared',
      about('Not all stages were run alike on ', confounded, ', so a gap between them gets no verdict.'),
    ),
  ].filter(({ sentences }) => sentences.length > 0);
}

/** By task: the sample size that would settle its open findings, as far as its data has rows. */
export function settlingLimits(report: Report): Map<number, number> {
  const limits = new Map<number, number>();
  for (const finding of reportedFindings(report)) {
    const [{ task }, more] = [finding, itemsToAdd(report, finding)];
    if (more > 0) limits.set(task, Math.max(limits.get(task) ?? 0, itemCount(report, task) + more));
  }
  return limits;
}

export const settlingItems = (report: Report): number =>
  sum(Array.from(settlingLimits(report), ([task, limit]) => limit - itemCount(report, task)));
