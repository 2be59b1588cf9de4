/** The few plain sentences that a report opens with. */
import { range, sum } from '../../common/numbers';
import { count, quotedList } from '../../common/words';
import { MARGIN } from './change';
import { faultsOf, isRunUnalike, unscoredStages } from '../coverage';
import { directionOf, hasNothingToLose, isAtZero, type Finding, type Verdict } from './finding';
import { scoredStages, type Report } from '../report';
import { describeFinding, itemsToAdd } from './sentences';
import { bySize, toldFindings } from './story';
import { itemCount } from '../wording';

const MOST_SENTENCES = 3;

export interface Sentence {
  text: string;
  finding?: Finding;
}

export interface VerdictGroup {
  kind: 'fault' | 'loss' | 'gain' | 'open' | 'steady' | 'none';
  title: string;
  sentences: Sentence[];
}

const tasksOf = (findings: readonly Finding[]): number[] => [...new Set(findings.map(({ task }) => task))];

const taskNames = ({ study }: Report, tasks: readonly number[]): string =>
  quotedList(
    tasks.map((task) => study.tasks[task]!.name),
    5,
  );

function sentencesOf(report: Report, findings: readonly Finding[]): Sentence[] {
  const shown = bySize(findings).slice(0, findings.length > MOST_SENTENCES + 1 ? MOST_SENTENCES : undefined);
  const rest = bySize(findings).slice(shown.length);
  return [
    ...shown.map((finding) => ({ text: describeFinding(report, finding), finding })),
    ...(rest.length > 0
      ? [{ text: `And ${count(rest.length, 'smaller change')}, on ${taskNames(report, tasksOf(rest))}.` }]
      : []),
  ];
}

const atEveryStage = (report: Report, task: number, holds: typeof isAtZero): boolean =>
  scoredStages(report, task).every((stage) => holds(report, stage, task));

/** A sentence on these tasks, if there are any. */
const about = (report: Report, tasks: readonly number[], words: (names: string) => string): string[] =>
  tasks.length > 0 ? [words(taskNames(report, tasks))] : [];

/** What must follow an all-clear, where a stage has no scores. */
function reservation(report: Report): string {
  const unscored = unscoredStages(report);
  return unscored.length > 0 ? ` That leaves out ${quotedList(unscored, 5)}.` : '';
}

function nothingToLose(report: Report, tasks: readonly number[]): string[] {
  const atZero = tasks.filter((task) => atEveryStage(report, task, isAtZero));
  const atChance = tasks.filter((task) => !atZero.includes(task));
  const stage = unscoredStages(report).length > 0 ? 'scored stage' : 'stage';
  return [
    ...about(
      report,
      atZero,
      (names) => `Every ${stage} scores 0 on ${names}, so no loss could show there. Check the prompt and the answers.`,
    ),
    ...about(report, atChance, (names) => `No ${stage} is clearly above chance on ${names}.`),
  ];
}

/** It names its tasks wherever it does not speak for all. */
function nothingForgotten(report: Report, told: readonly Finding[], idle: readonly number[]): string[] {
  const tested = report.evidence?.findings.filter(({ test }) => test) ?? [];
  const covered = tasksOf(tested).filter((task) => !idle.includes(task) && !isRunUnalike(report, task));
  if (!tested.some(({ task, mayBeForgetting }) => mayBeForgetting && covered.includes(task))) return [];
  const isWhole = covered.length === report.tasks.filter(({ isPart }) => !isPart).length;
  const opening = told.some(({ verdict }) => verdict === 'dipped') ? 'By the end, nothing' : 'Nothing';
  const scope = isWhole ? '' : `, on ${taskNames(report, covered)}`;
  return [`${opening} that can be told from noise${scope}.${reservation(report)}`];
}

export function verdictsOf(report: Report): VerdictGroup[] {
  const [findings, told] = [report.evidence?.findings ?? [], toldFindings(report)];
  const plain = (kind: VerdictGroup['kind'], title: string, texts: readonly string[]): VerdictGroup => ({
    kind,
    title,
    sentences: texts.map((text) => ({ text })),
  });
  const group = (kind: VerdictGroup['kind'], title: string, verdict: Verdict): VerdictGroup => {
    const isOwn = (one: Finding): boolean => verdict !== 'untested' || directionOf(report, one) === kind;
    const own = told.filter((one) => one.verdict === verdict && isOwn(one));
    return { kind, title, sentences: sentencesOf(report, own) };
  };

  const changed = tasksOf(told.filter((finding) => directionOf(report, finding)));
  const idle = tasksOf(findings).filter(
    (task) => !changed.includes(task) && atEveryStage(report, task, hasNothingToLose),
  );
  const unalike = range(report.evidence ? report.tasks.length : 0).filter(
    (task) => !report.tasks[task]!.isPart && isRunUnalike(report, task),
  );
  const held = tasksOf(told).filter(
    (task) => !unalike.includes(task) && told.every((one) => one.task !== task || one.verdict === 'held'),
  );
  const margins = `${MARGIN.points} points, or ${MARGIN.percent}% of perplexity`;
  const forgotten = group('loss', 'Forgotten', 'forgotten');
  const groups = [
    plain('fault', 'Not scored', [...faultsOf(report), ...report.gaps]),
    forgotten.sentences.length > 0 ? forgotten : plain('steady', 'Forgotten', nothingForgotten(report, told, idle)),
    group('loss', 'Worse', 'worse'),
    group('loss', 'Fell on the way', 'dipped'),
    group('gain', 'Learned', 'learned'),
    group('gain', 'Better', 'better'),
    group('open', 'Cannot tell yet', 'open'),
    group('none', 'First token only', 'first-token'),
    plain(
      'steady',
      'Held',
      about(report, held, (names) => `${names} changed by less than ${margins}.${reservation(report)}`),
    ),
    group('loss', 'Worse, with no error bars', 'untested'),
    group('gain', 'Better, with no error bars', 'untested'),
    plain('none', 'Nothing to lose', nothingToLose(report, idle)),
    plain(
      'fault',
      'Not compared',
      about(
        report,
        unalike,
        (names) => `Not all stages were run alike on ${names}, so a gap between them gets no verdict.`,
      ),
    ),
  ];
  return groups.filter(({ sentences }) => sentences.length > 0);
}

/** By task: the limit that would settle its open findings, as far as its data goes. */
export function settlingLimits(report: Report): Map<number, number> {
  const limits = new Map<number, number>();
  for (const finding of toldFindings(report)) {
    const [{ task }, more] = [finding, itemsToAdd(report, finding)];
    if (more > 0) limits.set(task, Math.max(limits.get(task) ?? 0, itemCount(report, task) + more));
  }
  return limits;
}

export function settlingItems(report: Report): number {
  return sum(Array.from(settlingLimits(report), ([task, limit]) => limit - itemCount(report, task)));
}
