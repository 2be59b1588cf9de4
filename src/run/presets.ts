/** Ready sets of tasks. */
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { JOINT_BENCHMARKS, withDefaultLearning } from '../study/default-learning';
import { addTask, removeTask } from '../study/edit';
import { BUNDLED_PASSAGES, languageOf, type Study, type Task } from '../study/study';

export type Languages = NonNullable<Study['transfer']>;

/** The languages of the bundled passages, and of the paper. */
export const PAPER_LANGUAGES = ['en', 'de', 'bg'];

const QUICK_ITEMS = 100;
/** An image costs as much as many questions. */
const QUICK_IMAGES = 25;
/** A passage costs several questions' tokens, and tells far more. */
const QUICK_PASSAGES = 40;
/** Small models stand well above chance on the first; German has only the second. */
const QUICK_BENCHMARKS = ['arc_easy', 'arc_challenge'];

export type Setting = NonNullable<Study['setting']>;

/** In the order of their training. The paper's body could not be read, so the order is a default and no claim. */
const SETTING_BENCHMARKS: Record<Setting, string[]> = {
  untuned: ['flickr30k', 'textcaps', 'vqav2', 'ocrvqa', 'gqa'],
  joint: [...JOINT_BENCHMARKS, 'flickr30k', 'vizwiz', 'textvqa', 'gqa'],
};

const hasSource = (benchmark: string, language: string): boolean => language in BENCHMARKS[benchmark]!.sources;

export function hubTask(benchmark: string, language: string): Task {
  return {
    name: `${benchmark === 'perplexity' ? 'text' : benchmark.replaceAll('_', '-')}-${language}`,
    benchmark,
    language,
  };
}

export const visionTask = (benchmark: string): Task => ({ name: benchmark, benchmark });

export function bundledTask(language: string): Task {
  return { ...hubTask('perplexity', language), data: BUNDLED_PASSAGES };
}

/** Only languages with a public source get a task. Any other takes the user's own rows. */
function quickTasks({ source, target }: Languages, isOffline: boolean): Task[] {
  const languages = [source, target];
  if (isOffline) return languages.filter((language) => PAPER_LANGUAGES.includes(language)).map(bundledTask);
  const shared = QUICK_BENCHMARKS.find((benchmark) => languages.every((language) => hasSource(benchmark, language)));
  const tasks = [
    ...languages.map((language) => ({ ...hubTask('perplexity', language), limit: QUICK_PASSAGES })),
    ...languages.map((language) => hubTask(shared ?? QUICK_BENCHMARKS[0]!, language)),
  ];
  return tasks.filter(({ benchmark, language }) => hasSource(benchmark, language!));
}

const isAlike = (a: Task, b: Task): boolean => a.benchmark === b.benchmark && languageOf(a) === languageOf(b);

const isAmong = (tasks: readonly Task[], task: Task): boolean =>
  tasks.some((other) => isAlike(other, task) && other.data === task.data);

/** The study without what its kind brought along. The user's own tasks stay. */
function withoutKind(study: Study): Study {
  const { transfer, setting } = study;
  const brought = [
    ...(transfer ? [true, false].flatMap((offline) => quickTasks(transfer, offline)) : []),
    ...(setting ? SETTING_BENCHMARKS[setting].map(visionTask) : []),
  ];
  const rest = study.tasks.reduceRight(
    (kept, task, position) => (isAmong(brought, task) ? removeTask(kept, position) : kept),
    study,
  );
  return { ...rest, transfer: undefined, setting: undefined };
}

/** Makes the study one of continual instruction tuning: on the user's own tasks if it has any, or else on the paper's. */
export function withSetting(study: Study, setting: Setting): Study {
  const rest = { ...withoutKind(study), setting };
  if (rest.tasks.length > 0) return withDefaultLearning(rest);
  const tasks = SETTING_BENCHMARKS[setting].map(visionTask);
  return withDefaultLearning({ ...rest, tasks, limit: study.limit ?? QUICK_IMAGES });
}

/** Makes the study a language transfer. The quick check goes first, in place of an earlier one; all other tasks stay. */
export function withQuickCheck(study: Study, transfer: Languages, isOffline: boolean): Study {
  const wanted = quickTasks(transfer, isOffline);
  const rest = withoutKind(study);
  const grown = wanted.filter((task) => !isAmong(rest.tasks, task)).reduce(addTask, { ...rest, transfer });
  const tasks = [...grown.tasks.slice(rest.tasks.length), ...rest.tasks];
  return { ...grown, tasks, limit: study.limit ?? QUICK_ITEMS };
}

/** A whole benchmark takes hours, so a study with no limit gives it one. */
export function addBenchmark(study: Study, task: Task): Study {
  return addTask(study, study.limit === undefined && !task.data ? { ...task, limit: QUICK_ITEMS } : task);
}

/** The benchmarks of its paper that the study does not have yet. */
export function restOfPaperTable({ transfer, setting, tasks }: Study): Task[] {
  const languages = transfer ? [transfer.source, transfer.target] : [];
  const benchmarks = Object.keys(BENCHMARKS).filter((name) => name !== 'perplexity' && !BENCHMARKS[name]!.hasImages);
  return [
    ...languages.flatMap((language) =>
      benchmarks.filter((name) => hasSource(name, language)).map((name) => hubTask(name, language)),
    ),
    ...(setting ? SETTING_BENCHMARKS[setting].map(visionTask) : []),
  ].filter((wanted) => !tasks.some((task) => (setting ? task.benchmark === wanted.benchmark : isAlike(task, wanted))));
}
