/** Which checkpoint to ship: of those that cannot be told from the best on the task, the one that lost least. */
import { count } from '../../common/words';
import { isDrift, startsInMidTraining } from '../../study/study';
import { stageName, taskNames, tasksWhere, type Recommendation } from '../report';
import { formatAt, formatValue } from '../wording';
import { damageAt, isBroken, SAFE_LOSS, type Damage } from './damage';
import { beats, bestOn, LEAST_LEARNING, outcomeOf, type Case, type EvalFile } from './roles';

/** With several eval files, those that are behind the best on the fewest. */
function contenders(own: Case): number[] {
  const behind = own.checkpoints.map(
    (stage) => own.evalFiles.filter(({ lead }) => beats(own, bestOn(own, lead), stage, lead)).length,
  );
  return own.checkpoints.filter((_, place) => behind[place] === Math.min(...behind));
}

/** Drift settles a tie, since it shows changes too small to cost an answer. */
function leastDamaged({ report }: Case, damages: readonly Damage[]): Damage {
  const [drift] = tasksWhere(report, (_, task) => isDrift(task));
  const driftAt = ({ stage }: Damage): number => report.scores[stage]![drift ?? -1] ?? 0;
  return damages.toSorted(
    (a, b) => Number(b.isSafe) - Number(a.isSafe) || a.lost - b.lost || driftAt(a) - driftAt(b) || b.stage - a.stage,
  )[0]!;
}

/** It completes a sentence that opens with the checkpoint. */
function whyUnsafe(own: Case, { stage, broken, doubtful, overall }: Damage): string {
  const { report } = own;
  if (broken.length > 3) return `clearly lost on ${broken.length} tasks`;
  if (broken.length > 0) return `clearly lost on ${taskNames(report, broken)}`;
  if (overall?.isBroken) return `lost ${formatValue(-overall.difference)} points over all everyday items`;
  if (doubtful.length > 0) return `${fallOn(own, stage, doubtful[0]!)}, which may or may not be noise`;
  if (!overall) return 'could not be checked, since the base has none of the everyday abilities';
  return `may have lost more than ${SAFE_LOSS} points, as far as ${count(overall.items, 'everyday item')} can tell`;
}

const fallOn = ({ report }: Case, stage: number, task: number): string =>
  `went from ${formatAt(report, 0, task)} to ${formatAt(report, stage, task)} on ${taskNames(report, [task])}`;

function isBetterThanBase(own: Case, stage: number, { lead, verdict }: EvalFile): boolean {
  return verdict?.to === stage ? outcomeOf(own, verdict) === 'gain' : beats(own, stage, 0, lead, LEAST_LEARNING);
}

function whySafe(own: Case, { stage, worst }: Damage, rivals: number): string {
  const { report, evalFiles, checkpoints } = own;
  const named = `"${stageName(report, stage)}"`;
  const isNotable = worst !== undefined && worst.size >= SAFE_LOSS;
  const clear = `shows no clear loss${isNotable ? `, though it ${fallOn(own, stage, worst.task)}` : ''}`;
  if (evalFiles.length === 0) return `Ship ${named}: it is the latest checkpoint that ${clear}.`;
  if (!evalFiles.some((file) => isBetterThanBase(own, stage, file)))
    return `${named} is not clearly better than the base at the task, and ${clear}.`;
  if (checkpoints.length === 1) return `Ship ${named}: it ${clear}.`;
  const rank =
    rivals === 1
      ? 'it is the best on the task'
      : `of the ${rivals} checkpoints that cannot be told from the best on the task, it lost least`;
  return `Ship ${named}: ${rank}, and ${clear}.`;
}

function reasonFor(own: Case, pick: Damage, rivals: number, all: readonly Damage[]): string {
  const { report, evalFiles, checkpoints } = own;
  if (startsInMidTraining(report.study))
    return 'No checkpoint can be called safe without the base that its training began with.';
  if (pick.isSafe) return whySafe(own, pick, rivals);
  const named = ({ stage }: Damage): string => `"${stageName(report, stage)}"`;
  const rank = rivals === 1 ? ', the best on the task,' : ', the least damaged of the top scorers,';
  const cause = `${named(pick)}${checkpoints.length > 1 && evalFiles.length > 0 ? rank : ''} ${whyUnsafe(own, pick)}`;
  const fallback = all.findLast(({ isSafe }) => isSafe);
  if (!fallback) return `No checkpoint ${all.every(isBroken) ? 'is safe to ship' : 'can be called safe'}: ${cause}.`;
  return `No checkpoint is both safe and among the best: ${cause}, and ${named(fallback)} is safe but clearly behind on the task.`;
}

function choiceAmong(own: Case): Recommendation {
  const { report, checkpoints, evalFiles } = own;
  const all = checkpoints.map((stage) => damageAt(own, stage));
  const best = contenders(own);
  const rivals = all.filter(({ stage }) => best.includes(stage));
  // With no eval file, longer training is taken to have taught more.
  const latest = evalFiles.length === 0 ? all.findLast(({ isSafe }) => isSafe) : undefined;
  const pick = latest ?? leastDamaged(own, rivals);
  return {
    stage: stageName(report, pick.stage),
    isSafe: pick.isSafe && !startsInMidTraining(report.study),
    reason: reasonFor(own, pick, rivals.length, all),
  };
}

/** Only a checkpoint that is still on disk can be shipped. */
export function recommend(own: Case): Recommendation {
  const ideal = choiceAmong(own);
  const kept = own.checkpoints.filter((stage) => !own.result.provenance.stages[stage]!.isDeleted);
  if (kept.length === 0)
    return { ...ideal, isSafe: false, reason: 'The trainer has deleted every checkpoint that was scored.' };
  if (kept.some((stage) => stageName(own.report, stage) === ideal.stage)) return ideal;
  const choice = choiceAmong({ ...own, checkpoints: kept });
  const regret = ideal.isSafe ? ` "${ideal.stage}" would have been the choice, but the trainer has deleted it.` : '';
  return { ...choice, reason: `${choice.reason} That counts only the checkpoints still on disk.${regret}` };
}
