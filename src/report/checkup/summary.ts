/** The two sentences that a checkup opens with: what the last checkpoint learned, and what it broke. */
import { capitalised, count, list } from '../../common/words';
import { isLowerBetter, isReplyLoss } from '../../study/study';
import { stageName, taskNames, type Finding } from '../report';
import { estimatedLoss } from '../verdicts/finding';
import { formatAt, formatValue, itemCount, measureOf } from '../wording';
import type { Damage } from './damage';
import { beats, bestOn, LEAST_LEARNING, outcomeOf, type Case, type EvalFile } from './roles';
import { symptomsOver, lostItems } from './symptoms';

/** Such as `it gets 47 of 48 right, where the base gets 0`. */
function evidenceOn({ report, samples }: Case, stage: number, task: number): string {
  const [entry, items] = [report.study.tasks[task]!, itemCount(report, task)];
  const [before, after] = [0, stage].map((one) => formatAt(report, one, task));
  if (isLowerBetter(entry))
    return `its ${isReplyLoss(entry) ? 'loss' : measureOf(report, task)} is ${after}, where the base has ${before}`;
  const [was, is] = [0, stage].map((one) => (report.scores[one]![task]! * items) / 100) as [number, number];
  const isCount =
    measureOf(report, task) === 'accuracy' && [was, is].every((one) => Math.abs(one - Math.round(one)) < 1e-6);
  if (!isCount) return `it scores ${after}, where the base scores ${before}`;
  if (entry.benchmark !== 'preference')
    return `it gets ${Math.round(is)} of ${items} right, where the base gets ${Math.round(was)}`;
  // This is TRL's rewards/accuracies, which moves long before any choice does.
  const margins = [0, stage].map((one) =>
    samples[task]!.scores[one]!.map(({ logLikelihoods }) => logLikelihoods![0]! - logLikelihoods![1]!),
  );
  const moved = margins[1]!.filter((margin, item) => margin > margins[0]![item]!).length;
  return `it prefers the chosen reply in ${Math.round(is)} of ${items} rows, where the base does in ${Math.round(was)}, and has moved towards it in ${moved}`;
}

function verdictOn(own: Case, finding: Finding, name: string): string {
  const outcome = outcomeOf(own, finding);
  // A lower loss does not show that any reply is right.
  if (outcome === 'gain')
    return isLowerBetter(own.report.study.tasks[finding.task]!) ? `fits ${name} better` : `learned ${name}`;
  if (outcome === 'loss') return `got worse at ${name}`;
  const isSlight = Math.abs(estimatedLoss(own.report, finding)) < LEAST_LEARNING;
  const unmoved =
    own.report.study.tasks[finding.task]!.benchmark === 'preference'
      ? 'makes much the same choices on'
      : 'hardly changed on';
  return isSlight ? `${unmoved} ${name}` : `changed on ${name}, but not beyond noise`;
}

function learningOn(own: Case, { lead, verdict, answers, tasks }: EvalFile): string[] {
  if (!verdict) return [];
  const { report, result, evalFiles } = own;
  const [last, best] = [verdict.to, bestOn(own, lead)];
  const name = evalFiles.length === 1 ? 'the task' : taskNames(report, [tasks[0]!]);
  const isTelling = answers !== undefined && [0, last].some((stage) => report.scores[stage]![answers]! > 0);
  const figures = [...new Set([verdict.task, ...(isTelling ? [answers] : [])])].map((task) =>
    evidenceOn(own, last, task),
  );
  const peak = beats(own, best, last, lead) ? `, but "${stageName(report, best)}" did better` : '';
  const seen = result.provenance.tasks[tasks[0]!]!.rowsInTraining;
  const leak = seen ? ` (the training file also has ${count(seen, 'row')} of the eval file)` : '';
  return [`${verdictOn(own, verdict, name)}: ${figures.join(', and ')}${leak}${peak}`];
}

export function whatWasLearned(own: Case): string {
  const last = `"${stageName(own.report, own.checkpoints.at(-1)!)}"`;
  const clauses = own.evalFiles.flatMap((file) => learningOn(own, file));
  if (clauses.length === 0)
    return `What ${last} learned was not measured, since no task is marked as taught. Add an eval file.`;
  return `${last} ${clauses.join('; it ')}.`;
}

/** Such as `it now answers in JSON`. */
function howItBroke(own: Case, stage: number, tasks: readonly number[]): string | undefined {
  return list(symptomsOver(lostItems(own, stage, tasks))) || undefined;
}

export function whatBroke(own: Case, { stage, overall, ...damage }: Damage): string {
  const { report, abilities, evalFiles } = own;
  const isUntaught = (task: number): boolean => !evalFiles.some(({ tasks }) => tasks.includes(task));
  const [broken, doubtful] = [damage.broken.filter(isUntaught), damage.doubtful.filter(isUntaught)];
  const how = howItBroke(own, stage, broken.length > 0 ? broken : abilities);
  const manner = how ? `: ${how}` : '';
  const lost = broken.filter((task) => abilities.includes(task)).length;
  const all = `the ${abilities.length} everyday ${abilities.length === 1 ? 'ability' : 'abilities'} that the base has`;
  if (lost > 3) return `It broke ${lost === abilities.length ? 'all' : `at least ${lost}`} of ${all}${manner}.`;
  if (broken.length > 0) return `It got clearly worse on ${taskNames(report, broken, 3)}${manner}.`;
  if (overall?.isBroken)
    return `Its everyday answers got worse by ${formatValue(-overall.difference)} points overall${manner}.`;
  if (abilities.length === 0) return 'The base has none of the everyday abilities, so no loss could show there.';
  const doubt = doubtful.length > 0 ? `, though ${taskNames(report, doubtful, 3)} may have` : '';
  return `${capitalised(abilities.length === 1 ? `${all} did not get` : `none of ${all} got`)} clearly worse${doubt}.`;
}
