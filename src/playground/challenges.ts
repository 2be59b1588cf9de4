/** The playground's challenges. Each checks itself from the student's own finished runs, oldest first. */
import { isSame } from '../common/same';
import { list } from '../common/words';
import { formatValue } from '../report/wording';
import {
  defaultsFor,
  LIMITS,
  methodLabel,
  orderLabel,
  queryOf,
  watchedTasks,
  type Method,
  type Settings,
  type TaskName,
} from './settings';
import type { RunView } from './view';

export const THRIFTY_REPLAY = { share: LIMITS.replay.least, leastTasks: 3, mostForgetting: 20, leastAverage: 70 };
/** A stage has learned its task if it ends so many points above the base. */
export const LEAST_GAIN = 5;
export const ORDERED_TASKS = 3;
export const WITHOUT_OLD_DATA: Method[] = ['regularised', 'similarity', 'merge'];

/** A finished run, with the A_t, F_t and noise floor of its last stage. */
export interface Outcome {
  id: number;
  settings: Settings;
  average: number;
  forgetting: number;
  floor: number;
  /** The tasks that their own stages did not learn. */
  unlearned: TaskName[];
}

export interface Standing {
  isSolved: boolean;
  /** How far the student has come. It is absent until a run counts. */
  sentence?: string;
  /** The settings of the next run to try. */
  next: Settings;
}

export interface OrderStanding extends Standing {
  /** One run for each order. The first is the student's guess. */
  tried: Outcome[];
  untried: Settings[];
}

export function unlearnedIn({ settings, stages }: Pick<RunView, 'settings' | 'stages'>): TaskName[] {
  return settings.order.filter((task, stage) => {
    const column = watchedTasks(settings).indexOf(task);
    return stages[stage + 1]!.scores[column]! < stages[0]!.scores[column]! + LEAST_GAIN;
  });
}

/** A run with no older task has no F_t, and counts for nothing. */
export function outcomesOf(runs: readonly Pick<RunView, 'id' | 'settings' | 'stages'>[]): Outcome[] {
  return runs.flatMap(({ id, settings, stages }) => {
    const { average = null, forgetting = null, floor } = stages[settings.order.length] ?? {};
    if (average === null || forgetting === null) return [];
    return { id, settings, average, forgetting, floor: floor ?? 0, unlearned: unlearnedIn({ settings, stages }) };
  });
}

export const asSequential = (settings: Settings): Settings => ({ ...settings, method: 'sequential' });

const noiseBetween = (one: Outcome, other: Outcome): number => Math.max(one.floor, other.floor);

export function thriftyReplay(outcomes: readonly Outcome[]): Standing {
  const { share, leastTasks, mostForgetting, leastAverage } = THRIFTY_REPLAY;
  const tries = outcomes.filter(
    ({ settings }) => settings.method === 'replay' && settings.replay === share && settings.order.length >= leastTasks,
  );
  const faultsOf = ({ average, forgetting, unlearned }: Outcome): string[] => [
    ...(forgetting < mostForgetting ? [] : ['forgets too much']),
    ...(average >= leastAverage ? [] : ['scores too low']),
    ...(unlearned.length === 0 ? [] : [`gains too little over the base on ${list(unlearned)}`]),
  ];
  const judged = tries.find((one) => faultsOf(one).length === 0) ?? tries.at(-1);
  if (!judged) return { isSolved: false, next: { ...defaultsFor(), method: 'replay', replay: share } };
  const faults = faultsOf(judged);
  const facts = `Run ${judged.id} ended with an F_t of ${formatValue(judged.forgetting)} and an A_t of ${formatValue(judged.average)}.`;
  const sentence = faults.length > 0 ? `${facts} It ${list(faults)}. Try another order, or other tasks.` : facts;
  return { isSolved: faults.length === 0, sentence, next: judged.settings };
}

const permutations = <T>(items: readonly T[]): T[][] =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, index) => permutations(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));

/** Of the sets of runs that differ only in their order, it takes the largest, and of those the latest. */
function triedOrders(outcomes: readonly Outcome[]): Outcome[] {
  const sets = new Map<string, Outcome[]>();
  for (const outcome of outcomes) {
    const { method, order } = outcome.settings;
    if (method !== 'sequential' || order.length !== ORDERED_TASKS) continue;
    const key = queryOf({ ...outcome.settings, order: order.toSorted() });
    const set = sets.get(key) ?? [];
    if (!set.some(({ settings }) => isSame(settings.order, order))) sets.set(key, [...set, outcome]);
  }
  return [...sets.values()].reduce((largest, set) => (set.length >= largest.length ? set : largest), []);
}

function orderVerdict(tried: readonly Outcome[]): string {
  const [guess, best] = [tried[0]!, tried.toSorted((a, b) => a.forgetting - b.forgetting)[0]!];
  const tied = tried.filter((one) => one.forgetting - best.forgetting <= noiseBetween(one, best));
  if (tied.length === tried.length) return 'Every order is within noise of the best one, so here no guess was wrong.';
  const others = tied.length - 1;
  const ties = others > 0 ? ` ${others} more ${others > 1 ? 'are' : 'is'} within noise of it.` : '';
  const gap = formatValue(guess.forgetting - best.forgetting);
  const verdict =
    guess === best
      ? 'Your guess was right.'
      : tied.includes(guess)
        ? 'That includes your guess, so it was as good as any.'
        : `Your guess forgets ${gap} points more.`;
  return `The order ${orderLabel(best.settings.order)} forgets least.${ties} ${verdict}`;
}

export function bestOrder(outcomes: readonly Outcome[]): OrderStanding {
  const tried = triedOrders(outcomes);
  const guess = tried[0]?.settings;
  if (!guess) return { isSolved: false, next: defaultsFor(), tried, untried: [] };
  const untried = permutations(guess.order)
    .filter((order) => !tried.some(({ settings }) => isSame(settings.order, order)))
    .map((order) => ({ ...guess, order }));
  const isSolved = untried.length === 0;
  const sentence = isSolved
    ? orderVerdict(tried)
    : `You have tried ${tried.length} of ${tried.length + untried.length} orders.`;
  return { isSolved, sentence, next: untried[0] ?? guess, tried, untried };
}

/** The sequential run must have the same settings otherwise, or it could be made weak on purpose. */
export function withoutOldData(outcomes: readonly Outcome[]): Standing {
  const sequential = outcomes.filter(({ settings }) => settings.method === 'sequential');
  const tries = outcomes
    .filter(({ settings }) => WITHOUT_OLD_DATA.includes(settings.method))
    .map((own) => standingOf(own, sequential));
  const plain = sequential.at(-1);
  const start: Standing = plain
    ? {
        isSolved: false,
        sentence: `Run ${plain.id} is a sequential run to beat.`,
        next: { ...plain.settings, method: 'regularised' },
      }
    : { isSolved: false, next: defaultsFor() };
  return tries.find(({ isSolved }) => isSolved) ?? tries.at(-1) ?? start;
}

function standingOf(own: Outcome, sequential: readonly Outcome[]): Standing {
  const [name, plain] = [`Run ${own.id} (${methodLabel(own.settings)})`, asSequential(own.settings)];
  const rival = sequential.find(({ settings }) => queryOf(settings) === queryOf(plain));
  if (!rival)
    return { isSolved: false, sentence: `${name} needs a sequential run with the same settings to beat.`, next: plain };
  const [gain, drop, noise] = [
    own.average - rival.average,
    rival.forgetting - own.forgetting,
    noiseBetween(own, rival),
  ];
  const points = (change: number): string => `${formatValue(Math.abs(change))} ${change < 0 ? 'worse' : 'better'}`;
  const isSolved = gain > noise && drop > noise && own.unlearned.length === 0;
  const lack = own.unlearned.length > 0 ? ` It gains too little over the base on ${list(own.unlearned)}.` : '';
  const facts = `${name} has an A_t that is ${points(gain)} than run ${rival.id}’s, and an F_t that is ${points(drop)}. The noise floor is ${formatValue(noise)}.`;
  return {
    isSolved,
    sentence: isSolved ? facts : `${facts}${lack} Try another strength, order or base.`,
    next: own.settings,
  };
}
