/** The few plain sentences that a report opens with. */
import { sum } from '../numbers';
import { isPerplexity } from '../study/study';
import { capitalised, count, quotedList } from '../words';
import { formatChangeInterval, isLoss, MARGIN } from './change';
import { isComparable } from './comparable';
import { isBelowZeroShot } from './continual';
import type { Finding } from './evidence';
import { matrixOf, scoredStages, type Report } from './report';
import { formatChange, formatValue, itemCount, itemNoun, measureOf, valueAt } from './wording';

const MOST_SENTENCES = 3;

export interface Sentence {
  text: string;
  finding?: Finding;
}

export interface VerdictGroup {
  kind: 'loss' | 'gain' | 'open' | 'steady';
  title: string;
  sentences: Sentence[];
}

/** Such as `"gqa" fell from 71.0 at "a" to 58.0 at "b": −13.0 (−18.2 to −7.6).` */
function movement(report: Report, finding: Finding): string {
  const { task, from, to, difference, test } = finding;
  const { stages, tasks } = report.study;
  const measure = measureOf(report, task);
  const subject = `${isPerplexity(tasks[task]!) ? `${capitalised(measure)} on ` : ''}"${tasks[task]!.name}"`;
  const at = (stage: number): string =>
    `${formatValue(valueAt(report, stage, task), measure)} at "${stages[stage]!.name}"`;
  const verb = test && !test.isReal ? 'went' : difference < 0 ? 'fell' : 'rose';
  const interval = test ? ` (${formatChangeInterval(report, task, test)})` : '';
  return `${subject} ${verb} from ${at(from)} to ${at(to)}: ${formatChange(report, task, difference)}${interval}.`;
}

/** The rows that could still be added to an open finding's sample. */
function itemsToAdd(report: Report, { task, itemsNeeded = 0 }: Finding): number {
  const rows = report.tasks[task]!.rows ?? 0;
  return Math.max(0, Math.min(itemsNeeded, rows) - itemCount(report, task));
}

function outlook(report: Report, finding: Finding): string[] {
  const { task, itemsNeeded, likelihood, test } = finding;
  if (itemsNeeded === undefined) return [];
  const [more, available] = [itemsNeeded - itemCount(report, task), itemsToAdd(report, finding)];
  const shortfall =
    available < more ? `; the data has ${available > 0 ? `only ${available.toLocaleString('en')}` : 'no'} more` : '';
  return [
    ...(test!.interval[0] * test!.interval[1] > 0 ? ['Among so many comparisons, that can still be chance.'] : []),
    ...(likelihood?.isReal
      ? [`The right answer did become ${likelihood.difference < 0 ? 'less' : 'more'} likely.`]
      : []),
    `About ${count(more, `more ${itemNoun(report, task)}`)} would settle it${shortfall}.`,
  ];
}

function remarks(report: Report, finding: Finding): string[] {
  const { task, to, test, lostToForm, control } = finding;
  const hasLost = isLoss(report, finding) && finding.verdict !== 'open';
  const change = (difference: number): string => formatChange(report, task, difference);
  return [
    finding.verdict !== 'open' &&
      isBelowZeroShot(matrixOf(report), to, task) &&
      `That is below its zero-shot score of ${formatValue(valueAt(report, 0, task), measureOf(report, task))}.`,
    hasLost &&
      lostToForm &&
      test &&
      `Of the ${count(test.lost, 'lost item')}, ${lostToForm} ${lostToForm === 1 ? 'has' : 'have'} the right answer in the wrong form.`,
    control &&
      `It ${control.survives ? 'survives' : 'does not survive'} at ${report.evidence!.controlPrecision}: on ` +
        `${count(control.items, itemNoun(report, task))}, ${change(control.finer)} there and ${change(control.rounded)} at ${report.study.precision}.`,
  ].filter((remark) => typeof remark === 'string');
}

export function describeFinding(report: Report, finding: Finding): string {
  return [movement(report, finding), ...remarks(report, finding), ...outlook(report, finding)].join(' ');
}

const taskNames = ({ study }: Report, findings: readonly Finding[]): string =>
  quotedList([...new Set(findings.map(({ task }) => study.tasks[task]!.name))], 5);

function sentencesOf(report: Report, findings: readonly Finding[]): Sentence[] {
  const largest = findings
    .toSorted((a, b) => Math.abs(b.difference) - Math.abs(a.difference))
    // A fall from the peak and one from the first stage are one story.
    .filter(({ task, to }, index, all) => all.findIndex((other) => other.task === task && other.to === to) === index);
  const shown = largest.slice(0, largest.length > MOST_SENTENCES + 1 ? MOST_SENTENCES : undefined);
  const rest = largest.slice(shown.length);
  return [
    ...shown.map((finding) => ({ text: describeFinding(report, finding), finding })),
    ...(rest.length > 0
      ? [{ text: `And ${count(rest.length, 'smaller change')}, on ${taskNames(report, rest)}.` }]
      : []),
  ];
}

export function verdictsOf(report: Report): VerdictGroup[] {
  const { findings = [] } = report.evidence ?? {};
  const of = (verdict: Finding['verdict']): Finding[] => findings.filter((finding) => finding.verdict === verdict);
  const untested = of('untested').filter(({ difference }) => difference !== 0);
  const group = (kind: VerdictGroup['kind'], title: string, own: Finding[]): VerdictGroup => ({
    kind,
    title,
    sentences: sentencesOf(report, own),
  });
  const forgotten = group('loss', 'Forgotten', of('forgotten'));
  const isSettled = (task: number): boolean => findings.every((one) => one.task !== task || one.verdict === 'held');
  const held = of('held').filter(({ task }) => isSettled(task));
  const margins = `${MARGIN.points} points, or ${MARGIN.percent}% of perplexity`;
  const groups: VerdictGroup[] = [
    forgotten.sentences.length === 0 && findings.some(({ test, mayBeForgetting }) => test && mayBeForgetting)
      ? {
          kind: 'steady',
          title: 'Forgotten',
          sentences: [
            { text: `${of('dipped').length > 0 ? 'By the end, nothing' : 'Nothing'} that can be told from noise.` },
          ],
        }
      : forgotten,
    group('loss', 'Worse', of('worse')),
    group('loss', 'Fell on the way', of('dipped')),
    group('gain', 'Learned', of('learned')),
    group('gain', 'Better', of('better')),
    group('open', 'Cannot tell yet', of('open')),
    {
      kind: 'steady',
      title: 'Held',
      sentences: held.length > 0 ? [{ text: `${taskNames(report, held)} changed by less than ${margins}.` }] : [],
    },
    group(
      'loss',
      'Worse, with no error bars',
      untested.filter((finding) => isLoss(report, finding)),
    ),
    group(
      'gain',
      'Better, with no error bars',
      untested.filter((finding) => !isLoss(report, finding)),
    ),
  ];
  return groups.filter(({ sentences }) => sentences.length > 0);
}

/** By task: the limit that would settle its open findings, as far as its data goes. */
export function settlingLimits(report: Report): Map<number, number> {
  const limits = new Map<number, number>();
  for (const finding of report.evidence?.findings ?? []) {
    const [{ task }, more] = [finding, itemsToAdd(report, finding)];
    if (more > 0) limits.set(task, Math.max(limits.get(task) ?? 0, itemCount(report, task) + more));
  }
  return limits;
}

export function settlingItems(report: Report): number {
  return sum(Array.from(settlingLimits(report), ([task, limit]) => limit - itemCount(report, task)));
}

export interface Limits {
  /** In points. */
  maxForgetting?: number;
  /** In per cent. */
  maxPerplexityRise?: number;
}

/** The tasks under a limit whose stages cannot be compared, so that it was not checked. */
export function uncheckedTasks(report: Report, { maxForgetting, maxPerplexityRise }: Limits): string[] {
  return report.study.tasks.flatMap((entry, task) => {
    const scored = scoredStages(report, task);
    const hasLimit = (isPerplexity(entry) ? maxPerplexityRise : maxForgetting) !== undefined;
    return hasLimit && scored.some((stage) => !isComparable(report, scored[0]!, stage, task)) ? entry.name : [];
  });
}

/** A change with no error bars may be real, so it counts. */
export function pastLimits(report: Report, { maxForgetting, maxPerplexityRise }: Limits): Finding[] {
  return (report.evidence?.findings ?? []).filter((finding) => {
    const limit = isPerplexity(report.study.tasks[finding.task]!) ? maxPerplexityRise : maxForgetting;
    return (
      (finding.test?.isReal ?? true) &&
      isLoss(report, finding) &&
      Math.abs(finding.difference) > (limit ?? Infinity) + 1e-9
    );
  });
}
