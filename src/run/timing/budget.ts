/** Picks the largest limit whose run fits a length of time. */
import type { Study } from '../../study/study';
import { count, quotedList } from '../../common/words';
import type { Plan } from '../plan';
import { exactDuration, roughDuration } from './durations';

/** Fewer items than this tell nothing. */
export const SMALLEST_LIMIT = 5;
/** The limits that are tried are round numbers, about as far apart as a forecast is accurate. */
const LEADING_DIGITS = [10, 12, 14, 16, 18, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90];
/** How many limits the search skips at once. Planning reads a sample's rows, so it must not overshoot by much. */
const STRIDE = 8;

export interface Fit {
  budget: number;
  /** With `none`, the study is the smallest, which still takes too long. */
  fits: 'all' | 'some' | 'none';
  study: Study;
  seconds: number;
  /** The tasks whose own limit was higher and was replaced. */
  lowered: string[];
}

type Trial = Pick<Fit, 'study' | 'seconds'> & { isWhole: boolean };

function limitAt(step: number): number {
  const beyondNine = step - (10 - SMALLEST_LIMIT);
  if (beyondNine < 0) return SMALLEST_LIMIT + step;
  const { length } = LEADING_DIGITS;
  return LEADING_DIGITS[beyondNine % length]! * 10 ** Math.floor(beyondNine / length);
}

/** A task keeps its own limit only if that is the lower one. */
function withLimit(study: Study, limit: number): Study {
  const tasks = study.tasks.map((task) => ((task.limit ?? 0) > limit ? { ...task, limit: undefined } : task));
  return { ...study, limit, tasks };
}

/** Copies only the limits, so that the rest of the draft stays as it was typed. */
export function withLimitsOf(draft: Study, { limit, tasks }: Study): Study {
  return { ...draft, limit, tasks: draft.tasks.map((task, position) => ({ ...task, limit: tasks[position]!.limit })) };
}

export async function fitBudget(
  study: Study,
  budget: number,
  plan: (study: Study) => Promise<Plan>,
  secondsFor: (plan: Plan) => Promise<number>,
): Promise<Fit> {
  async function attempt(step: number): Promise<Trial> {
    const limited = withLimit(study, limitAt(step));
    const planned = await plan(limited);
    const isWhole = planned.tasks.every(
      ({ provenance: { data, available = data.rows } }, task) =>
        Math.min(available, planned.study.tasks[task]!.limit ?? Infinity) <= limitAt(step),
    );
    return { study: isWhole ? { ...study, limit: undefined } : limited, seconds: await secondsFor(planned), isWhole };
  }

  let [low, high, best] = [0, Infinity, await attempt(0)];
  const fitsAny = best.seconds <= budget;
  while (fitsAny && !best.isWhole && high - low > 1) {
    const step = high === Infinity ? low + STRIDE : (low + high) >> 1;
    const trial = await attempt(step);
    if (trial.seconds <= budget) [low, best] = [step, trial];
    else high = step;
  }
  return {
    budget,
    fits: !fitsAny ? 'none' : best.isWhole ? 'all' : 'some',
    study: best.study,
    seconds: best.seconds,
    lowered: study.tasks.filter(({ limit }, task) => limit !== best.study.tasks[task]!.limit).map(({ name }) => name),
  };
}

export function describeFit({ budget, fits, study, seconds, lowered }: Fit): string {
  const time = exactDuration(budget);
  if (fits === 'none') {
    return (
      `Even the smallest sample, ${count(SMALLEST_LIMIT, 'item')} a task, does not fit in ${time}: it takes ` +
      `${seconds < 2 * budget || seconds < 10 ? exactDuration(Math.ceil(seconds)) : roughDuration(seconds)}. ` +
      'Allow more time, or leave out a stage or a task.'
    );
  }
  if (fits === 'all') {
    const hasOwn = study.tasks.some(({ limit }) => limit !== undefined);
    return hasOwn
      ? `All items fit in ${time}, up to the tasks' own limits.`
      : `All items fit in ${time}, so there is no limit.`;
  }
  const replaced = lowered.length > 0 ? ` It replaces the higher one of ${quotedList(lowered, 3)}.` : '';
  return `A limit of ${count(study.limit!, 'item')} a task fits in ${time}.${replaced}`;
}
