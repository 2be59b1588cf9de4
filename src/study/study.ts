/** The study: stages and tasks with their settings. It is the one input, and its field names are a public contract. */
import * as v from 'valibot';
import { InputError, suggest } from '../common/errors';
import { snapshotNumber } from './snapshots';

export const STUDY_FORMAT = 'ebbline-study/1';
/** The most exact precision comes first. */
export const PRECISIONS = ['f32', 'q8', 'q4'] as const;
export const HIGHER_PRECISION = { q4: 'q8', q8: 'f32', f32: undefined } as const;
export const PEAK_RULES = ['all-earlier', 'since-learned', 'with-initial'] as const;
const MERGE_METHODS = ['linear', 'slerp', 'model_stock'] as const;
export const DEFAULT_MERGE_WEIGHT = 0.5;
/** A task's `data` may name the passages that come with Ebbline, in the task's language. */
export const BUNDLED_PASSAGES = 'ebbline:passages';
/** With an ability's name after it, this is the `data` of one task of the everyday suite. */
export const EVERYDAY_ITEMS = 'ebbline:everyday/';
/** In a result, this is the `benchmark` of a task that another tool has scored. */
export const IMPORTED = 'imported';
/** This takes its place where a lower score is better, as with a loss or an error rate. */
export const IMPORTED_LOWER = 'imported_lower_is_better';
export const DEFAULT_WINDOW = 512;
export const DEFAULT_THOUGHT_TOKENS = 1024;

export type PeakRule = (typeof PEAK_RULES)[number];

// Each message below completes the sentence "… must be".
const text = (meaning: string): v.GenericSchema<string> => v.pipe(v.string(meaning), v.trim(), v.nonEmpty(meaning));

const keyword = (meaning: string): v.GenericSchema<string> => v.pipe(text(meaning), v.toLowerCase());

const LANGUAGES = { en: ['eng', 'english'], de: ['deu', 'ger', 'german', 'deutsch'], bg: ['bul', 'bulgarian'] };

/** Prompts and shots depend on these three languages, so "de-DE", "deu_Latn" and "German" must all be "de". */
export function knownLanguage(name: string): string | undefined {
  const stem = name.toLowerCase().split(/[-_]/)[0]!;
  return Object.entries(LANGUAGES).find(([code, names]) => code === stem || names.includes(stem))?.[0];
}

const respelt = (meaning: string, respell: (name: string) => string): v.GenericSchema<string> =>
  v.pipe(keyword(meaning), v.transform(respell));

const language = respelt('a language code, such as "en"', (name) => knownLanguage(name) ?? name);
const snakeCase = (meaning: string): v.GenericSchema<string> => respelt(meaning, (name) => name.replace(/[- ]/g, '_'));

function oneOf<const T extends readonly string[]>(options: T): v.GenericSchema<string, T[number]> {
  const meaning = `one of ${options.join(', ')}`;
  return v.pipe(keyword(meaning), v.picklist(options, meaning));
}

function wholeNumber(least: number): v.GenericSchema<number> {
  const meaning = `a whole number from ${least} up`;
  return v.pipe(v.number(meaning), v.safeInteger(meaning), v.minValue(least, meaning));
}

const SHARE = 'a number from 0 to 1';

export const MergeSchema = v.strictObject(
  {
    method: v.pipe(snakeCase('the name of a method'), oneOf(MERGE_METHODS)),
    of: v.array(text('the name of an earlier stage'), 'a list of earlier stages, such as ["a", "b"]'),
    weight: v.optional(v.pipe(v.number(SHARE), v.minValue(0, SHARE), v.maxValue(1, SHARE))),
  },
  'an object with a method and the stages that it is of',
);

export const TransferSchema = v.strictObject(
  { source: language, target: language },
  'an object such as { "source": "en", "target": "de" }',
);

export const StageSchema = v.strictObject(
  {
    name: text('a name in quotes'),
    model: v.optional(text('a Hub id, a folder or a URL')),
    /** The address of an OpenAI-compatible server. `model` is then the name that the model has there. */
    endpoint: v.optional(text('the address of a server')),
    adapters: v.optional(v.array(text('a Hub id, a folder or a URL'), 'a list of adapters, such as ["./lora"]')),
    merge: v.optional(MergeSchema),
    outputs: v.optional(
      v.record(v.string(), text('the path of a predictions file'), 'an object such as { "gqa": "./1-gqa.jsonl" }'),
    ),
    after: v.optional(text('the name of an earlier stage')),
    learned: v.optional(v.array(text('the name of a task'), 'a list of task names, such as ["arc-en"]'), () => []),
  },
  'an object with a name and a model',
);

export const TaskSchema = v.strictObject(
  {
    name: text('a name in quotes'),
    benchmark: snakeCase('the name of a benchmark'),
    language: v.optional(language),
    data: v.optional(text('the path of a data file')),
    shotData: v.optional(text('the path of a data file')),
    /** The training file. The report points out the rows of `data` that it holds too. */
    trainData: v.optional(text('the path of a data file')),
    /** The folder of the images that an official annotation file names. */
    images: v.optional(text('the path of a folder')),
    /** VQA v2 keeps its questions apart from their answers. */
    questions: v.optional(text('the path of a data file')),
    /** One of a benchmark's Hub sources, or the split to take from a file that holds several. */
    split: v.optional(snakeCase('the name of a split')),
    /** Runs of neighbouring rows keep the download of a benchmark's images small. */
    sampling: v.optional(oneOf(['rows', 'runs'])),
    scorer: v.optional(snakeCase('the name of a scorer')),
    shots: v.optional(wholeNumber(0)),
    window: v.optional(wholeNumber(2)),
    maxTokens: v.optional(wholeNumber(1)),
    limit: v.optional(wholeNumber(1)),
  },
  'an object with a name and a benchmark',
);

export const StudySchema = v.strictObject(
  {
    format: v.optional(oneOf([STUDY_FORMAT]), STUDY_FORMAT),
    title: v.optional(v.string('text in quotes')),
    precision: v.optional(oneOf(PRECISIONS), 'q8'),
    limit: v.optional(wholeNumber(1)),
    seed: v.optional(wholeNumber(0), 0),
    peak: v.optional(oneOf(PEAK_RULES), 'all-earlier'),
    transfer: v.optional(TransferSchema),
    /** Which of the two settings of He et al. the page fills "learned" in for. It changes no number. */
    setting: v.optional(oneOf(['untuned', 'joint'])),
    shotOrder: v.optional(oneOf(['first', 'harness'])),
    chat: v.optional(v.boolean('true or false')),
    /** The chat template's `enable_thinking`. It is off by default. */
    enableThinking: v.optional(v.boolean('true or false')),
    thoughtTokens: v.optional(wholeNumber(1)),
    splitImages: v.optional(v.boolean('true or false')),
    similarity: v.optional(v.boolean('true or false')),
    roundingControl: v.optional(v.boolean('true or false')),
    /** How many times the same training run has been judged, this time included. Each look gets stricter tests. */
    look: v.optional(wholeNumber(1)),
    stages: v.pipe(v.array(StageSchema, 'a list of stages'), v.nonEmpty('a list of at least one stage')),
    tasks: v.pipe(v.array(TaskSchema, 'a list of tasks'), v.nonEmpty('a list of at least one task')),
  },
  'an object with stages and tasks',
);

export type Merge = v.InferOutput<typeof MergeSchema>;
export type Stage = v.InferOutput<typeof StageSchema>;
export type Task = v.InferOutput<typeof TaskSchema>;
export type Study = v.InferOutput<typeof StudySchema>;

export const namesOf = (entries: readonly { name: string }[]): string[] => entries.map(({ name }) => name);

/** Throws an InputError for a name that no entry has. */
export function positionOf(name: string, kind: 'stage' | 'task', entries: readonly { name: string }[]): number {
  const names = namesOf(entries);
  if (!names.includes(name)) throw new InputError(`there is no ${kind} "${name}". ${suggest(name, names)}`);
  return names.indexOf(name);
}

export function isPerplexity(task: Pick<Task, 'benchmark'>): boolean {
  return task.benchmark === 'perplexity';
}

export const isDrift = (task: Pick<Task, 'benchmark'>): boolean => task.benchmark === 'drift';

export const isAbility = (task: Pick<Task, 'benchmark'>): boolean => task.benchmark === 'everyday';

/** This one task stands for all of the everyday suite. */
export const isWholeSuite = (task: Task): boolean => isAbility(task) && task.data === undefined;

/** Whether a stage after the first learned the task. */
export const isTaught = ({ stages }: Study, { name }: Task): boolean =>
  stages.slice(1).some(({ learned }) => learned.includes(name));

/** Whether the score is the loss on replies, in nats a token. */
export const isReplyLoss = (task: Pick<Task, 'benchmark'>): boolean =>
  isDrift(task) || task.benchmark === 'assistant_loss';

/** A study with the everyday suite checks a fine-tune: its first stage is the base, and one of the others is to ship. */
export const isCheckup = ({ tasks, stages, transfer, setting }: Study): boolean =>
  tasks.some(isAbility) && stages.length > 1 && !transfer && !setting;

export const isBundled = (reference: string): boolean =>
  reference === BUNDLED_PASSAGES || reference.startsWith(EVERYDAY_ITEMS);

export function isLowerBetter(task: Pick<Task, 'benchmark'>): boolean {
  return isPerplexity(task) || isReplyLoss(task) || task.benchmark === IMPORTED_LOWER;
}

export function isImportedTask({ benchmark }: Pick<Task, 'benchmark'>): boolean {
  return benchmark === IMPORTED || benchmark === IMPORTED_LOWER;
}

export function outputsOf({ outputs }: Stage, { name }: Task): string | undefined {
  return outputs && Object.hasOwn(outputs, name) ? outputs[name] : undefined;
}

/** If so, no figure shows what the first steps did. Step 0 is saved before any training, but epoch 0 after an epoch. */
export function startsInMidTraining({ stages: [first] }: Study): boolean {
  const saved = snapshotNumber((first?.adapters?.at(-1) ?? first?.model)?.split(/[\\/]/).findLast(Boolean) ?? '');
  return saved !== undefined && (saved.unit === 'epoch' || saved.number > 0);
}

/** Public sources and the bundled passages are English unless a task says otherwise. A user's file may be anything. */
export function languageOf({ language, data }: Task): string | undefined {
  return language ?? (data === undefined || data === BUNDLED_PASSAGES ? 'en' : undefined);
}

export function titleOf(study: Study): string {
  const names = study.stages.filter(({ merge }) => !merge).map(({ name }) => name);
  return study.title?.trim() || (names.length > 3 ? [names[0], '…', names.at(-1)] : names).join(' → ');
}

/** Every data file that the study names, once. */
export function dataReferences(study: Study): string[] {
  const named = [
    ...study.tasks.flatMap(({ data, shotData, questions, trainData }) =>
      [data, shotData, questions, trainData].flatMap((file) => file ?? []),
    ),
    ...study.stages.flatMap(({ outputs = {} }) => Object.values(outputs)),
  ];
  return [...new Set(named)].filter((reference) => !isBundled(reference));
}

/** Every model and adapter that the stages name, once. A model on a server has no folder. */
export function folderReferences(study: Study): string[] {
  const local = study.stages.filter(({ endpoint }) => !endpoint);
  return [...new Set(local.flatMap(({ model, adapters = [] }) => [model ?? [], adapters].flat()))];
}
