/** What a fine-tune clearly learned and forgot, and the shares of both that another stage has. */
import { mean, sum } from '../common/numbers';
import { summariseCell, type ItemScore } from '../metrics/cell';
import { ALPHA } from '../metrics/statistics/inference';
import { clustersOf, compare } from '../metrics/statistics/samples';
import { LEAST_LEARNING } from '../report/checkup/roles';
import { isLacking, tasksWhere, type Report } from '../report/report';
import { directionOf, estimatedLoss } from '../report/verdicts/finding';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { scoredTexts } from '../tasks/record';
import { isAbility, isDrift, isLowerBetter, isTaught, type Task } from '../study/study';

/** A point of the learning is worth this many of the forgetting, since the learning is what the training was for. */
const LEARNING_WEIGHT = 5;

export const SUITE_NAME = 'everyday abilities';

/** One task, or several abilities whose items are pooled. */
export interface Measure {
  name: string;
  tasks: Task[];
}

export interface Measures {
  learned: Measure[];
  forgotten: Measure[];
}

const isPreference = ({ benchmark }: Task): boolean => benchmark === 'preference';

/** DPO moves the margin between two replies long before it changes a choice, so the margin is their score here. */
function scoresAt(result: Result, task: number): ItemScore[][] {
  const asMargin = ({ id, logLikelihoods }: ItemScore): ItemScore => ({
    id,
    score: logLikelihoods![0]! - logLikelihoods![1]!,
  });
  return itemScores(result).map((row) => {
    const items = row[task]!.filter((item) => item !== null);
    return isPreference(result.study.tasks[task]!) ? items.map(asMargin) : items;
  });
}

/** The result and its report are on the base and the fine-tune. */
export function measuresOf(result: Result, report: Report): Measures {
  const { study, checkup, evidence } = report;
  const findings = evidence!.findings.filter(({ task }) => !isDrift(study.tasks[task]!) && !isLacking(report, task));
  const gains = findings.filter((finding) => {
    const task = study.tasks[finding.task]!;
    const isSlight = -estimatedLoss(report, finding) < (isLowerBetter(task) ? LEAST_LEARNING : 0);
    const isTaughtHere = isTaught(study, task) && !isAbility(task) && task.benchmark !== 'valid_json';
    if (!isTaughtHere) return false;
    if (!isPreference(task)) return directionOf(report, finding) === 'gain' && !isSlight;
    const { p = 1, difference = 0 } =
      compare({ scores: scoresAt(result, finding.task), isUnbounded: true }, 0, 1) ?? {};
    return p < ALPHA && difference > Math.log1p(LEAST_LEARNING / 100);
  });
  const tasksOf = (some: typeof findings): Task[] => [...new Set(some.map(({ task }) => study.tasks[task]!))];
  const lost = tasksOf(findings.filter(({ verdict }) => verdict === 'forgotten'));
  const able = tasksWhere(report, (at, task) => isAbility(task) && !isLacking(report, at)).map(
    (at) => study.tasks[at]!,
  );
  const abilities = checkup?.overallLoss === undefined ? lost.filter(isAbility) : able;
  const alone = (task: Task): Measure => ({ name: task.name, tasks: [task] });
  const pooled = {
    name: abilities === able ? SUITE_NAME : abilities.map(({ name }) => name).join(' + '),
    tasks: abilities,
  };
  return {
    learned: tasksOf(gains).map(alone),
    forgotten: [...(abilities.length > 0 ? [pooled] : []), ...lost.filter((task) => !isAbility(task)).map(alone)],
  };
}

/** A measure at the base, the fine-tune and a third stage. */
export interface Figure {
  name: string;
  /** Points, a perplexity or a loss, as a report shows them. */
  scores: [base: number, tuned: number, repaired: number];
  isLowerBetter: boolean;
  items: number;
  /** Of the learning that is kept, or of the forgetting that is undone. It is null if these items show none. */
  share: number | null;
  /** Of the paired test of the third stage against the fine-tune. */
  p: number;
}

/**
 * Shares of a perplexity are taken of the loss, so that a factor of two counts alike everywhere. With `isSmooth` a
 * choice counts by the probability of the right one, since among a few items one that flips would decide too much.
 */
function meritOfItem({ score, tokens, logLikelihoods, right }: ItemScore, isSmooth: boolean): number {
  if (tokens !== undefined) return logLikelihoods![0]!;
  return isSmooth && right !== undefined ? 1 / sum(logLikelihoods!.map((other) => Math.exp(other - right))) : score;
}

/**
 * By stage: the log-probability that the tokens of the base's replies have lost. What others have gained makes up for
 * none, since a model that was trained on such replies finds them likelier than the base does, and has moved all the same.
 */
function driftsOf({ responses }: Result, task: number): number[] {
  const byItem = responses.map((row) =>
    row[task]!.map((own) => scoredTexts(own ?? []).flatMap(({ logProbs }) => logProbs)),
  );
  const lost = (before: number[], after: number[]): number =>
    before.length === after.length
      ? sum(before.map((logProb, token) => Math.max(0, logProb - after[token]!)))
      : Math.max(0, sum(before) - sum(after));
  return byItem.map((own) => sum(own.map((logProbs, item) => lost(byItem[0]![item]!, logProbs))));
}

function figureOf(result: Result, { name, tasks }: Measure, isLearned: boolean, isSmooth: boolean): Figure {
  const positions = tasks.map((task) => result.study.tasks.findIndex((own) => own.name === task.name));
  const byTask = positions.map((task) => scoresAt(result, task));
  const scores = result.responses.map((_, stage) => byTask.flatMap((own) => own[stage]!));
  const counted = itemScores(result)[0]!;
  // Two abilities that check the same reply are not independent.
  const prompts = positions.flatMap((task) =>
    result.tasks[task]!.items.flatMap(({ requests }, item) => (counted[task]![item] ? JSON.stringify(requests) : [])),
  );
  const merits = isDrift(tasks[0]!)
    ? driftsOf(result, positions[0]!).map((drift) => -drift)
    : scores.map((items) => sum(items.map((item) => meritOfItem(item, isSmooth))));
  const [base, tuned, repaired] = merits as Figure['scores'];
  const [low, high] = isLearned ? [base, tuned] : [tuned, base];
  return {
    name: isPreference(tasks[0]!) ? `${name} margin` : name,
    scores: scores.map((items) => summariseCell(items).estimate!) as Figure['scores'],
    isLowerBetter: isLowerBetter(tasks[0]!),
    items: prompts.length,
    share: high > low ? (repaired - low) / (high - low) : null,
    p: compare({ scores, clusters: clustersOf(prompts) }, 1, 2)?.p ?? 1,
  };
}

export interface Standing {
  learned: Figure[];
  forgotten: Figure[];
  /** The least share of the learning, and the mean share of the forgetting. No share counts above 1, and none at all gives 0. */
  kept: number;
  undone: number;
}

/** `result` has the base, the fine-tune and the stage to judge. */
export function standingOf(result: Result, measures: Measures, isSmooth = false): Standing {
  const learned = measures.learned.map((measure) => figureOf(result, measure, true, isSmooth));
  const forgotten = measures.forgotten.map((measure) => figureOf(result, measure, false, isSmooth));
  const [kept, undone] = [learned, forgotten].map((figures) =>
    figures.flatMap(({ share }) => (share === null ? [] : Math.min(1, share))),
  );
  return { learned, forgotten, kept: kept!.length > 0 ? Math.min(...kept!) : 0, undone: mean(undone!) || 0 };
}

/** Whether the base and the fine-tune, which are the stages of `result`, differ as the measures expect. */
export function hasRoomForShares(result: Result, measures: Measures): boolean {
  const { learned, forgotten } = standingOf(
    { ...result, responses: [...result.responses, result.responses[1]!] },
    measures,
    true,
  );
  return [learned, forgotten].every((figures) => figures.some(({ share }) => share !== null));
}

/** The fine-tune itself has 0, and a perfect repair has 1. */
export const meritOf = ({ kept, undone }: Pick<Standing, 'kept' | 'undone'>): number =>
  undone - LEARNING_WEIGHT * (1 - kept);
