/** The two sentences that a checkup opens with: what the last checkpoint learned, and what it broke. */
import { capitalised, count, list } from '../../common/words';
import { isLowerBetter, isReplyLoss } from '../../study/study';
import { stageName, taskNames, type Finding } from '../report';
import { formatAt, formatValue, itemCount, measureOf } from '../wording';
import type { Damage } from './damage';
import { beats, bestOn, outcomeOf, type Case, type EvalFile } from './roles';
import { commonSymptoms, lostItems } from './symptoms';

export const endsOn = ({ report, checkpoints }: Case, task: number): Finding | undefined =>
  report.evidence!.findings.find((one) => one.task === task && one.from === 0 && one.to === checkpoints.at(-1));

/** Such as `it gets 47 of 48 right, where the base gets 0`. */
function evidenceOn({ report }: Case, stage: number, task: number): string {
  const [entry, items] = [report.study.tasks[task]!, itemCount(report, task)];
  const [before, after] = [0, stage].map((one) => formatAt(report, one, task));
  if (isLowerBetter(entry))
    return `its ${isReplyLoss(entry) ? 'loss' : measureOf(report, task)} is ${after}, where the base has ${before}`;
  const [was, is] = [0, stage].map((one) => (report.scores[one]![task]! * items) / 100) as [number, number];
  const isCount =
    measureOf(report, task) === 'accuracy' && [was, is].every((one) => Math.abs(one - Math.round(one)) < 1e-6);
  if (!isCount) return `it scores ${after}, where the base scores ${before}`;
  const [verb, ending] = entry.benchmark === 'preference' ? ['prefers the chosen reply in', ''] : ['gets', ' right'];
  return `it ${verb} ${Math.round(is)} of ${items}${ending}, where the base ${ending ? 'gets' : 'does in'} ${Math.round(was)}`;
}

function learningOn(own: Case, { lead }: EvalFile): string {
  const [{ report }, last, best] = [own, own.checkpoints.at(-1)!, bestOn(own, lead)];
  const finding = endsOn(own, lead);
  const direction = finding && outcomeOf(own, finding);
  // A lower loss does not show that any reply is right.
  const gain = isLowerBetter(report.study.tasks[lead]!) ? 'got better at' : 'learned';
  const verb = direction === 'gain' ? gain : direction === 'loss' ? 'got worse at' : 'gained little or nothing on';
  const name = own.evalFiles.length === 1 ? 'the task' : taskNames(report, [lead]);
  const peak = beats(own, best, last, lead)
    ? `, but it was better at "${stageName(report, best)}" (${formatAt(report, best, lead)})`
    : '';
  const seen =
    own.evalFiles.length === 1 && own.result.provenance.tasks.find((task) => task.rowsInTraining)?.rowsInTraining;
  return `${verb} ${name}: ${evidenceOn(own, last, lead)}${peak}${seen ? `, though the training file also has ${count(seen, 'row')} of the eval file` : ''}`;
}

export function whatWasLearned(own: Case): string {
  const last = `"${stageName(own.report, own.checkpoints.at(-1)!)}"`;
  if (own.evalFiles.length === 0) return `There is no eval file, so what ${last} learned was not measured.`;
  return `${last} ${own.evalFiles.map((file) => learningOn(own, file)).join('; it ')}.`;
}

/** Such as `it now answers in JSON`. */
export function howItBroke(own: Case, stage: number, tasks: readonly number[]): string | undefined {
  return list(commonSymptoms(lostItems(own, stage, tasks))) || undefined;
}

export function whatBroke(own: Case, { stage, overall, ...damage }: Damage): string {
  const { report, abilities, evalFiles } = own;
  const isUntaught = (task: number): boolean => !evalFiles.some(({ tasks }) => tasks.includes(task));
  const [broken, doubtful] = [damage.broken.filter(isUntaught), damage.doubtful.filter(isUntaught)];
  const how = howItBroke(own, stage, broken.length > 0 ? broken : abilities);
  const manner = how ? `: ${how}` : '';
  const lost = broken.filter((task) => abilities.includes(task)).length;
  const all = `the ${abilities.length} everyday ${abilities.length === 1 ? 'ability' : 'abilities'} that the base has`;
  if (lost > 3) return `It broke ${lost === abilities.length ? 'all' : lost} of ${all}${manner}.`;
  if (broken.length > 0) return `It got clearly worse on ${taskNames(report, broken, 3)}${manner}.`;
  if (overall?.isBroken)
    return `Its everyday answers got worse by ${formatValue(-overall.difference)} points overall${manner}.`;
  if (abilities.length === 0) return 'The base has none of the everyday abilities, so no loss could show there.';
  const doubt = doubtful.length > 0 ? `, though ${taskNames(report, doubtful, 3)} may have` : '';
  return `${capitalised(abilities.length === 1 ? `${all} did not get` : `none of ${all} got`)} clearly worse${doubt}.`;
}
