/** A finding in words. */
import { isLowerBetter, isPerplexity } from '../../study/study';
import { capitalised, count } from '../../common/words';
import { formatChangeInterval, MARGIN } from './change';
import { isBelowZeroShot } from '../../metrics/continual';
import { changeOf, directionOf, leadOf, type Finding } from './finding';
import { matrixOf, type Report } from '../report';
import { formatChange, formatValue, itemCount, itemNoun, lenientAt, measureOf, valueAt } from '../wording';

/** The figure without first tokens is given if it is off the headline by this share of it. */
const NOTABLE = 1 / 10;

/** Such as `perplexity on "news"`. */
function subjectOf(report: Report, { task, isLenient }: Finding): string {
  const entry = report.study.tasks[task]!;
  if (isPerplexity(entry)) return `${measureOf(report, task)} on "${entry.name}"`;
  if (isLowerBetter(entry)) return `"${entry.name}", where lower is better,`;
  return `"${entry.name}"${isLenient ? ', with its form forgiven,' : ''}`;
}

/** Such as `"arc" fell by 30.0 at "tuned"`. */
export function briefly(report: Report, finding: Finding): string {
  const [change, { name }] = [changeOf(finding), report.study.stages[finding.to]!];
  const size = formatChange(report, finding.task, change).slice(1);
  return `${subjectOf(report, finding)} ${change < 0 ? 'fell' : 'rose'} by ${size} at "${name}"`;
}

/** Such as `"gqa" fell from 71.0 at "a" to 58.0 at "b": −13.0 (−18.2 to −7.6).` */
function movement(report: Report, finding: Finding): string {
  const [{ task, from, to, isLenient }, test, difference] = [finding, leadOf(finding), changeOf(finding)];
  const at = (stage: number): string =>
    `${formatValue((isLenient ? lenientAt : valueAt)(report, stage, task), measureOf(report, task))} at "${report.study.stages[stage]!.name}"`;
  const verb = test && !test.isReal ? 'went' : difference < 0 ? 'fell' : 'rose';
  const interval = test ? ` (${formatChangeInterval(report, task, test)})` : '';
  return `${capitalised(subjectOf(report, finding))} ${verb} from ${at(from)} to ${at(to)}: ${formatChange(report, task, difference)}${interval}.`;
}

function strictScore(report: Report, { task, from, to, isLenient }: Finding): string | undefined {
  if (!isLenient) return undefined;
  const [before, after] = [from, to].map((stage) => formatValue(valueAt(report, stage, task), measureOf(report, task)));
  return `Its strict score ${before === after ? `is ${after} at both` : `went from ${before} to ${after}`}.`;
}

/** Of a loss on a task that has a lenient score. */
function knowledgeOrForm({ test, lenient = test, lostToForm }: Finding): string | undefined {
  if (!test || !lenient || lostToForm === undefined) return undefined;
  const has = (items: number): string => (items === 1 ? 'has' : 'have');
  const gone = `${count(lenient.lost, 'item')} no longer ${has(lenient.lost)} the right answer in any form`;
  if (lostToForm === 0) return `Knowledge was lost: ${gone}.`;
  if (lenient.difference < 0 && (lenient.isReal || lenient.difference <= -MARGIN.points)) {
    return `Both knowledge and form were lost: ${gone}, and ${lostToForm} ${has(lostToForm)} it in the wrong form.`;
  }
  return (
    `The form was lost, and the knowledge is there: of the ${count(test.lost, 'lost item')}, ` +
    `${lostToForm} ${has(lostToForm)} the right answer in the wrong form.`
  );
}

function firstToken(report: Report, finding: Finding): string | undefined {
  const { task, difference, verdict, withoutFirstToken: rest } = finding;
  if (!rest || Math.abs(rest.difference - difference) < Math.max(0.1, NOTABLE * Math.abs(difference))) return undefined;
  const interval = rest.p === undefined ? '' : ` (${formatChangeInterval(report, task, rest)})`;
  const size = formatChange(report, task, rest.difference) + interval;
  return verdict === 'first-token'
    ? `That comes from each text’s first token alone: without it, the change is ${size}.`
    : `Without each text’s first token, it is ${size}.`;
}

/** The rows that could still be added to an open finding's sample. */
export function itemsToAdd(report: Report, { task, itemsNeeded = 0 }: Finding): number {
  const rows = report.tasks[task]!.rows ?? 0;
  return Math.max(0, Math.min(itemsNeeded, rows) - itemCount(report, task));
}

function outlook(report: Report, finding: Finding): string[] {
  const { task, itemsNeeded, likelihood, withoutFirstToken: rest } = finding;
  if (finding.verdict === 'open' && finding.test?.items === 0) return ['Per-item logs would allow a finer test.'];
  if (itemsNeeded === undefined) return [];
  const [more, available] = [itemsNeeded - itemCount(report, task), itemsToAdd(report, finding)];
  const shortfall =
    available < more ? `; the data has ${available > 0 ? `only ${available.toLocaleString('en')}` : 'no'} more` : '';
  const ends = [...leadOf(finding)!.interval, ...(rest?.p === undefined ? [] : rest.interval)];
  return [
    ...(ends.every((end) => end * ends[0]! > 0) ? ['Among so many comparisons, that can still be chance.'] : []),
    ...(likelihood?.isReal
      ? [`The right answer did become ${likelihood.difference < 0 ? 'less' : 'more'} likely.`]
      : []),
    `About ${count(more, `more ${itemNoun(report, task)}`)} would settle it${shortfall}.`,
  ];
}

function remarks(report: Report, finding: Finding): string[] {
  const [{ task, from, to, control, isLenient }, direction] = [finding, directionOf(report, finding)];
  const change = (difference: number): string => formatChange(report, task, difference);
  return [
    strictScore(report, finding),
    direction &&
      from > 0 &&
      !isLenient &&
      isBelowZeroShot(matrixOf(report), to, task) &&
      `That is below its zero-shot score of ${formatValue(valueAt(report, 0, task), measureOf(report, task))}.`,
    direction === 'loss' && knowledgeOrForm(finding),
    firstToken(report, finding),
    control &&
      `It ${control.survives ? 'survives' : 'does not survive'} at ${report.evidence!.controlPrecision}: on ` +
        `${count(control.items, itemNoun(report, task))}, ${change(control.finer)} there and ${change(control.rounded)} at ${report.study.precision}.`,
  ].filter((remark) => typeof remark === 'string');
}

export function describeFinding(report: Report, finding: Finding): string {
  return [movement(report, finding), ...remarks(report, finding), ...outlook(report, finding)].join(' ');
}
