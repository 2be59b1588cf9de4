/** What one checkpoint has lost against the base, and whether it can be called safe. docs/numbers.md gives the rule. */
import { sum } from '../../common/numbers';
import { normalQuantile } from '../../metrics/statistics/inference';
import { clustersOf, compare, type Comparison } from '../../metrics/statistics/samples';
import { isLowerBetter, isReplyLoss, type Task } from '../../study/study';
import { estimatedLoss, realLoss } from '../verdicts/finding';
import { changeBetween, endsOn, LEAST_LEARNING, type Case } from './roles';

/** In points. A loss that is beyond noise and this large has broken something. */
const BROKEN = 5;
/** In points. A loss this large rules out "safe", even where it may be chance. */
const DOUBTFUL = 20;
/** The rise of a perplexity on documents, in per cent, that takes the place of both. */
const HARMFUL_RISE = 10;
/** In points. A safe checkpoint is shown to have lost less than this over all everyday items. */
export const SAFE_LOSS = 10;
/** The test over all everyday items takes this share of the level. */
const OVERALL_SHARE = 1 / 5;

export interface Damage {
  stage: number;
  /** Tasks, the largest loss first. */
  broken: number[];
  doubtful: number[];
  /** The change over all items of the abilities that the base has, and the largest loss that it leaves possible. */
  overall?: Comparison & { isBroken: boolean; worstLoss: number };
  /** The losses on all guarded tasks, added up. A gain elsewhere makes up for none. */
  lost: number;
  /** The largest loss, if any task has one. */
  worst?: { task: number; size: number };
  isSafe: boolean;
}

function overallOf(
  { result, samples, abilities, checkpoints, level }: Case,
  stage: number,
  picks: number,
): Damage['overall'] {
  const scores = [0, stage].map((one) => abilities.flatMap((task) => samples[task]!.scores[one]!));
  // Two abilities that check the same reply are not independent.
  const prompts = abilities.flatMap((task) =>
    result.tasks[task]!.items.map(({ requests }) => JSON.stringify(requests)),
  );
  const change = compare({ scores, clusters: clustersOf(prompts) }, 0, 1);
  if (!change) return undefined;
  const isBroken = -change.difference >= BROKEN && change.p * picks < level * OVERALL_SHARE;
  // The checkpoint that lost least was also the luckiest, so the bound holds for all of them at once.
  const worstLoss = normalQuantile(1 - level / checkpoints.length) * change.error - change.difference;
  return { ...change, isBroken, worstLoss };
}

export const isBroken = ({ broken, overall }: Damage): boolean => broken.length > 0 || overall?.isBroken === true;

function limitsFor(task: Task): [broken: number, doubtful: number] {
  if (isReplyLoss(task)) return [LEAST_LEARNING, HARMFUL_RISE];
  return isLowerBetter(task) ? [HARMFUL_RISE, HARMFUL_RISE] : [BROKEN, DOUBTFUL];
}

export function damageAt(own: Case, stage: number): Damage {
  const { report, guarded, checkpoints, level } = own;
  const isLast = stage === checkpoints.at(-1);
  const losses = guarded
    .map((task) => {
      const { difference = 0, p = 1 } = changeBetween(own, 0, stage, task) ?? {};
      const size = estimatedLoss(report, { task, from: 0, to: stage, difference });
      const [broken, doubtful] = limitsFor(report.study.tasks[task]!);
      // The last stage has a verdict already, which the others' scores do not change.
      const finding = isLast && endsOn(own, task);
      const isReal = p * guarded.length * checkpoints.length < level;
      const real = finding ? realLoss(report, finding) : isReal ? size : 0;
      return { task, size, isBroken: real >= broken, isDoubtful: size >= doubtful };
    })
    .sort((a, b) => b.size - a.size);
  const broken = losses.flatMap(({ task, isBroken }) => (isBroken ? task : []));
  const doubtful = losses.flatMap(({ task, isBroken, isDoubtful }) => (isDoubtful && !isBroken ? task : []));
  const overall = overallOf(own, stage, isLast ? 1 : checkpoints.length);
  const isBounded = overall !== undefined && !overall.isBroken && overall.worstLoss < SAFE_LOSS;
  const lost = sum(losses.map(({ size }) => Math.max(0, size)));
  const worst = losses.find(({ size }) => size > 0);
  return { stage, broken, doubtful, overall, lost, worst, isSafe: isBounded && broken.length + doubtful.length === 0 };
}
