/** Writes a finding as sentences. */
import { capitalised, count } from '../../common/words';
import { isBelowZeroShot } from '../../metrics/continual';
import { isBundled, isLowerBetter, isPerplexity, isReplyLoss } from '../../study/study';
import { matrixOf, stageName, type Finding, type Report } from '../report';
import { formatAt, formatChange, formatValue, itemCount, itemNoun, lenientAt, measureOf, valueAt } from '../wording';
import { formatChangeInterval, MARGIN } from './change';
import { changeOf, directionOf, mainTestOf } from './finding';

/** The change without the first tokens is mentioned if it differs from the whole change by this share. */
const NOTABLE = 1 / 10;

/** Such as `perplexity on "news"`. */
function subjectOf(report: Report, { task, isLenient }: Finding): string {
  const entry = report.study.tasks[task]!;
  if (isPerplexity(entry)) return `${measureOf(report, task)} on "${entry.name}"`;
  if (isReplyLoss(entry)) return `"${entry.name}"`;
  if (isLowerBetter(entry)) return `"${entry.name}", where lower is better,`;
  return `"${entry.name}"${isLenient ? ', with its form forgiven,' : ''}`;
}

/** Such as `"arc" fell by 30.0 at "tuned"`. */
export function briefly(report: Report, finding: Finding): string {
  const size = formatChange(report, finding.task, changeOf(finding)).slice(1);
  const verb = changeOf(finding) < 0 ? 'fell' : 'rose';
  return `${subjectOf(report, finding)} ${verb} by ${size} at "${stageName(report, finding.to)}"`;
}

/** Such as `"gqa" fell from 71.0 at "a" to 58.0 at "b": −13.0 (−18.2 to −7.6).` */
export function movement(report: Report, finding: Finding): string {
  const [{ task, from, to, isLenient }, test, difference] = [finding, mainTestOf(finding), changeOf(finding)];
  const at = (stage: number): string =>
    `${formatAt(report, stage, task, isLenient ? lenientAt : valueAt)} at "${stageName(report, stage)}"`;
  const verb = test && !test.isReal ? 'went' : difference < 0 ? 'fell' : 'rose';
  const interval = test ? ` (${formatChangeInterval(report, task, test)})` : '';
  return `${capitalised(subjectOf(report, finding))} ${verb} from ${at(from)} to ${at(to)}: ${formatChange(report, task, difference)}${interval}.`;
}

/** Drift is no fault in itself, so it is given as a size and not judged. */
export function describeDrift(report: Report, { task, from, to, difference, test }: Finding): string {
  const { name, data = '' } = report.study.tasks[task]!;
  const size = `${formatValue(Math.abs(100 * Math.expm1(-difference)))}% ${difference < 0 ? 'more' : 'less'} likely`;
  const interval = test ? ` (${formatChangeInterval(report, task, test)})` : '';
  return (
    `${isBundled(data) ? 'On everyday prompts' : `On "${name}"`}, "${stageName(report, to)}" finds the replies of ` +
    `"${stageName(report, from)}" ${size} for each token: ${formatChange(report, task, difference)} nats${interval}.`
  );
}

/** Says whether a loss is one of knowledge or of the answers' form, on a task that has a lenient score. */
function knowledgeOrForm({ test, lenient = test, lostToForm }: Finding): string | undefined {
  if (!test || !lenient || lostToForm === undefined) return undefined;
  const has = (items: number): string => (items === 1 ? 'has' : 'have');
  const gone = `${count(lenient.lost, 'item')} no longer ${has(lenient.lost)} the right answer in any form`;
  if (lostToForm === 0) return `Knowledge was lost: ${gone}.`;
  if (lenient.difference < 0 && (lenient.isReal || lenient.difference <= -MARGIN.points))
    return `Both knowledge and form were lost: ${gone}, and ${lostToForm} ${has(lostToForm)} it in the wrong form.`;
  const wrongForm = `${lostToForm} ${has(lostToForm)} the right answer in the wrong form`;
  return `The form was lost, and the knowledge is there: of the ${count(test.lost, 'lost item')}, ${wrongForm}.`;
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

/** What it would take to settle an open finding. */
function* outlook(report: Report, finding: Finding): Iterable<string> {
  const { task, itemsNeeded, likelihood, withoutFirstToken: rest } = finding;
  if (finding.verdict === 'open' && finding.test?.items === 0) yield 'Per-item logs would allow a finer test.';
  if (itemsNeeded === undefined) return;
  const ends = [...mainTestOf(finding)!.interval, ...(rest?.p === undefined ? [] : rest.interval)];
  if (ends.every((end) => end * ends[0]! > 0)) yield 'Among so many comparisons, that can still be chance.';
  if (likelihood?.isReal) yield `The right answer did become ${likelihood.difference < 0 ? 'less' : 'more'} likely.`;
  const [more, available] = [itemsNeeded - itemCount(report, task), itemsToAdd(report, finding)];
  const shortfall = `; the data has ${available > 0 ? `only ${available.toLocaleString('en')}` : 'no'} more`;
  yield `About ${count(more, `more ${itemNoun(report, task)}`)} would settle it${available < more ? shortfall : ''}.`;
}

export function describeFinding(report: Report, finding: Finding): string {
  const [{ task, from, to, control, isLenient }, direction] = [finding, directionOf(report, finding)];
  const change = (difference: number): string => formatChange(report, task, difference);
  const [zeroShot, before, after] = [0, from, to].map((stage) => formatAt(report, stage, task));
  const isBelow = direction && from > 0 && !isLenient && isBelowZeroShot(matrixOf(report), to, task);
  const sentences = [
    movement(report, finding),
    isLenient && `Its strict score ${before === after ? `is ${after} at both` : `went from ${before} to ${after}`}.`,
    isBelow && `That is below its zero-shot score of ${zeroShot}.`,
    direction === 'loss' && knowledgeOrForm(finding),
    firstToken(report, finding),
    control &&
      `It ${control.survives ? 'survives' : 'does not survive'} at ${report.evidence!.controlPrecision}: on ` +
        `${count(control.items, itemNoun(report, task))}, ${change(control.finer)} there and ${change(control.rounded)} at ${report.study.precision}.`,
    ...outlook(report, finding),
  ];
  return sentences.filter(Boolean).join(' ');
}
