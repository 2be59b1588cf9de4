/** Which checkpoint to ship: of those that cannot be told from the best on the task, the one that lost least. */
import { count } from '../../common/words';
import { isDrift, startsInMidTraining } from '../../study/study';
import { stageName, taskNames, tasksWhere, type Recommendation } from '../report';
import { formatAt, formatValue } from '../wording';
import { damageAt, SAFE_LOSS, type Damage } from './damage';
import { beats, bestOn, LEAST_LEARNING, type Case } from './roles';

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

export const isBroken = ({ broken, overall }: Damage): boolean => broken.length > 0 || overall?.isBroken === true;

/** It completes a sentence that opens with the checkpoint. */
function whyUnsafe({ report }: Case, { stage, broken, doubtful, overall }: Damage): string {
  if (broken.length > 3) return `clearly lost on ${broken.length} tasks`;
  if (broken.length > 0) return `clearly lost on ${taskNames(report, broken)}`;
  if (overall?.isBroken) return `lost ${formatValue(-overall.difference)} points over all everyday items`;
  const [task] = doubtful;
  if (task !== undefined) {
    const [before, after] = [0, stage].map((one) => formatAt(report, one, task));
    return `went from ${before} to ${after} on ${taskNames(report, [task])}, which may or may not be noise`;
  }
  if (!overall) return 'could not be checked, since the base has none of the everyday abilities';
  return `may have lost more than ${SAFE_LOSS} points, as far as ${count(overall.items, 'everyday item')} can tell`;
}

function reasonFor(own: Case, pick: Damage, rivals: number, all: readonly Damage[]): string {
  const { report, evalFiles, checkpoints } = own;
  const named = ({ stage }: Damage): string => `"${stageName(report, stage)}"`;
  if (startsInMidTraining(report.study))
    return 'No checkpoint can be called safe without the base that its training began with.';
  if (pick.isSafe) {
    if (evalFiles.length === 0) return `Ship ${named(pick)}: it is the latest checkpoint that shows no clear loss.`;
    if (!evalFiles.some(({ lead }) => beats(own, pick.stage, 0, lead, LEAST_LEARNING)))
      return `${named(pick)} shows no clear loss, but it is not clearly better than the base at the task.`;
    if (checkpoints.length === 1)
      return `Ship ${named(pick)}: it is better than the base at the task, and shows no clear loss.`;
    return rivals === 1
      ? `Ship ${named(pick)}: it is the best on the task, and shows no clear loss.`
      : `Ship ${named(pick)}: of the ${rivals} checkpoints that cannot be told from the best on the task, it lost least, and shows no clear loss.`;
  }
  const fallback = all.findLast(({ isSafe }) => isSafe);
  const verdict = all.every(isBroken) ? 'is safe to ship' : 'can be called safe';
  const place =
    checkpoints.length === 1 || evalFiles.length === 0
      ? ''
      : rivals === 1
        ? ', the best on the task,'
        : ', which lost least of the best on the task,';
  const cause = `${named(pick)}${place} ${whyUnsafe(own, pick)}`;
  if (!fallback) return `No checkpoint ${verdict}: ${cause}.`;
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
  if (kept.length === 0 || kept.some((stage) => stageName(own.report, stage) === ideal.stage)) return ideal;
  const choice = choiceAmong({ ...own, checkpoints: kept });
  const regret = ideal.isSafe ? ` "${ideal.stage}" would have been the choice, but the trainer has deleted it.` : '';
  return { ...choice, reason: `${choice.reason} That counts only the checkpoints still on disk.${regret}` };
}
