/** The study: stages and tasks with their settings. It is the one input, and its field names are a public contract. */
import * as v from 'valibot';

export const STUDY_FORMAT = 'ebbline-study/1';
export const PRECISIONS = ['f32', 'q8', 'q4'] as const;
export const PEAK_RULES = ['all-earlier', 'since-learned', 'with-initial'] as const;
export const DEFAULT_WINDOW = 512;

export type PeakRule = (typeof PEAK_RULES)[number];

// Each message below completes the sentence "… must be".
const text = (meaning: string): v.GenericSchema<string> => v.pipe(v.string(meaning), v.trim(), v.nonEmpty(meaning));

const keyword = (meaning: string): v.GenericSchema<string> => v.pipe(text(meaning), v.toLowerCase());

function oneOf<const T extends readonly string[]>(options: T): v.GenericSchema<string, T[number]> {
  const meaning = `one of ${options.join(', ')}`;
  return v.pipe(keyword(meaning), v.picklist(options, meaning));
}

function wholeNumber(least: number): v.GenericSchema<number> {
  const meaning = `a whole number from ${least} up`;
  return v.pipe(v.number(meaning), v.safeInteger(meaning), v.minValue(least, meaning));
}

export const StageSchema = v.strictObject(
  {
    name: text('a name in quotes'),
    model: text('a Hub id, a folder or a URL'),
    after: v.optional(text('the name of an earlier stage')),
    learned: v.optional(v.array(text('the name of a task'), 'a list of task names, such as ["arc-en"]'), () => []),
  },
  'an object with a name and a model',
);

export const TaskSchema = v.strictObject(
  {
    name: text('a name in quotes'),
    benchmark: v.pipe(
      keyword('the name of a benchmark'),
      v.transform((name) => name.replace(/[- ]/g, '_')),
    ),
    language: v.optional(keyword('a language code, such as "en"')),
    data: text('the path of a data file'),
    shotData: v.optional(text('the path of a data file')),
    shots: v.optional(wholeNumber(0)),
    window: v.optional(wholeNumber(2)),
    limit: v.optional(wholeNumber(1)),
  },
  'an object with a name, a benchmark and data',
);

export const StudySchema = v.strictObject(
  {
    format: v.optional(oneOf([STUDY_FORMAT]), STUDY_FORMAT),
    title: v.optional(v.string('text in quotes')),
    precision: v.optional(oneOf(PRECISIONS), 'q8'),
    limit: v.optional(wholeNumber(1)),
    seed: v.optional(wholeNumber(0), 0),
    peak: v.optional(oneOf(PEAK_RULES), 'all-earlier'),
    stages: v.pipe(v.array(StageSchema, 'a list of stages'), v.nonEmpty('a list of at least one stage')),
    tasks: v.pipe(v.array(TaskSchema, 'a list of tasks'), v.nonEmpty('a list of at least one task')),
  },
  'an object with stages and tasks',
);

export type Stage = v.InferOutput<typeof StageSchema>;
export type Task = v.InferOutput<typeof TaskSchema>;
export type Study = v.InferOutput<typeof StudySchema>;

export function isPerplexity(task: Pick<Task, 'benchmark'>): boolean {
  return task.benchmark === 'perplexity';
}

export function titleOf(study: Study): string {
  return study.title?.trim() || study.stages.map((stage) => stage.name).join(' → ');
}

/** Every data file that the tasks name, once. */
export function dataReferences(study: Study): string[] {
  return [...new Set(study.tasks.flatMap((task) => (task.shotData ? [task.data, task.shotData] : [task.data])))];
}
