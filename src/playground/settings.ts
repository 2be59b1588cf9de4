/** What a student can set for a run, and how a link says it. */
import { InputError } from '../common/errors';
import { list } from '../common/words';

export const TASK_NAMES = ['captions', 'sign captions', 'questions', 'reading', 'spatial', 'unanswerable'] as const;
export type TaskName = (typeof TASK_NAMES)[number];

export const METHODS = {
  sequential: 'Sequential',
  replay: 'Replay',
  regularised: 'Regularisation',
  similarity: 'Regularisation by similarity',
  expansion: 'An adapter for each task',
  merge: 'Branch-and-Merge',
};
export type Method = keyof typeof METHODS;

/** The tasks that each base has learned already. */
export const KNOWN_TASKS = {
  untuned: [],
  joint: ['sign captions', 'questions', 'reading'],
} satisfies Record<string, TaskName[]>;
export type Base = keyof typeof KNOWN_TASKS;

/** A replay share is a whole number of a batch's scenes. */
export const BATCH_SCENES = 20;

export interface Settings {
  base: Base;
  /** One stage for each. The base knows none of them. */
  order: TaskName[];
  method: Method;
  /** The percentage of each batch that replay takes from older tasks. */
  replay: number;
  /** It multiplies the penalty of both kinds of regularisation. */
  strength: number;
  /** For each stage. */
  steps: number;
  /** The highest learning rate. */
  rate: number;
  seed: number;
}

/** A setting with a `step` must be a multiple of it. */
export const LIMITS = {
  replay: { least: 100 / BATCH_SCENES, most: 50, step: 100 / BATCH_SCENES },
  strength: { least: 1, most: 1e7 },
  steps: { least: 4, most: 1000, step: 4 },
  rate: { least: 1e-5, most: 0.1 },
  seed: { least: 0, most: 1e9, step: 1 },
} satisfies Record<string, { least: number; most: number; step?: number }>;
type Knob = keyof typeof LIMITS;

const ORDERS: Record<Base, TaskName[]> = {
  untuned: ['spatial', 'unanswerable', 'captions'],
  joint: ['captions', 'unanswerable', 'spatial'],
};

export function defaultsFor(base: Base = 'untuned'): Settings {
  const numbers = { replay: 15, strength: 1e4, steps: 100, rate: 0.01, seed: 0 };
  return { base, order: [...ORDERS[base]], method: 'sequential', ...numbers };
}

export const tasksToLearn = (base: Base): TaskName[] =>
  TASK_NAMES.filter((task) => !(KNOWN_TASKS[base] as TaskName[]).includes(task));

/** The tasks that a run is scored on. */
export const watchedTasks = ({ base, order }: Settings): TaskName[] => [...KNOWN_TASKS[base], ...order];

export const isRegularised = (method: Method): boolean => method === 'regularised' || method === 'similarity';

/** Throws an InputError for the first setting that no run can take. */
export function checkSettings(settings: Settings): Settings {
  const { base, order, method } = settings;
  const checkAmong = (name: string, value: string, options: readonly string[]): void => {
    if (!options.includes(value)) throw new InputError(`"${value}" is no ${name}. Choose from ${list(options)}.`);
  };
  checkAmong('base', base, Object.keys(KNOWN_TASKS));
  checkAmong('method', method, Object.keys(METHODS));
  for (const task of order) checkAmong(`task that the ${base} base can learn`, task, tasksToLearn(base));
  if (order.length === 0 || new Set(order).size < order.length)
    throw new InputError('The order needs at least one task, and can have each only once.');
  for (const [knob, limits] of Object.entries(LIMITS)) {
    const [value, { least, most, step }] = [settings[knob as Knob], { step: 0, ...limits }];
    if (value >= least && value <= most && !(value % step)) continue;
    const kind = step > 1 ? `a multiple of ${step}` : step ? 'a whole number' : 'a number';
    throw new InputError(`"${knob}" must be ${kind} from ${least} to ${most}.`);
  }
  return settings;
}

/** It names every setting that counts, so that a link keeps its meaning if a default changes. */
export function queryOf({ base, order, method, replay, strength, steps, rate, seed }: Settings): string {
  const own = method === 'replay' ? { replay } : isRegularised(method) ? { strength } : {};
  const pairs = Object.entries({ base, order: order.join(), method, ...own, steps, rate, seed });
  return pairs.map((pair) => pair.join('=').replaceAll(' ', '-')).join('&');
}

/** A setting that the query leaves out has its default. */
export function settingsIn(query: string): Settings {
  const given = new URLSearchParams(query.toLowerCase());
  const base = (given.get('base') ?? 'untuned') as Base;
  const settings = { ...defaultsFor(Object.hasOwn(ORDERS, base) ? base : undefined), base };
  for (const [name, text] of given) {
    if (name === 'order') settings.order = text.split(',').map((task) => task.trim().replace('-', ' ') as TaskName);
    else if (name === 'method') settings.method = text as Method;
    else if (Object.hasOwn(LIMITS, name)) settings[name as Knob] = Number(text.trim() || NaN);
    else if (name !== 'base')
      throw new InputError(`"${name}" is no setting. Choose from ${list(Object.keys(settings))}.`);
  }
  return checkSettings(settings);
}

export const orderLabel = (order: readonly TaskName[]): string => order.join(' → ');

/** The method with its own setting, such as "Replay, 15%". */
export function methodLabel({ method, replay, strength }: Settings): string {
  const own = method === 'replay' ? `${replay}%` : isRegularised(method) && strength.toLocaleString('en');
  return own ? `${METHODS[method]}, ${own}` : METHODS[method];
}
