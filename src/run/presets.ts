/** Ready sets of tasks. */
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { addTask, removeTask } from '../study/edit';
import { BUNDLED_PASSAGES, languageOf, type Study, type Task } from '../study/study';

export type Languages = NonNullable<Study['transfer']>;

/** The languages of the bundled passages, and of the paper. */
export const PAPER_LANGUAGES = ['en', 'de', 'bg'];

const QUICK_ITEMS = 100;
/** A passage costs several questions' tokens, and tells far more. */
const QUICK_PASSAGES = 40;
/** Small models stand well above chance on the first; German has only the second. */
const QUICK_BENCHMARKS = ['arc_easy', 'arc_challenge'];

const hasSource = (benchmark: string, language: string): boolean => language in BENCHMARKS[benchmark]!.sources;

export function hubTask(benchmark: string, language: string): Task {
  return {
    name: `${benchmark === 'perplexity' ? 'text' : benchmark.replaceAll('_', '-')}-${language}`,
    benchmark,
    language,
  };
}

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

/** Makes the study a language transfer. The quick check goes first, in place of an earlier one; all other tasks stay. */
export function withQuickCheck(study: Study, transfer: Languages, isOffline: boolean): Study {
  const isAmong = (tasks: readonly Task[], task: Task): boolean =>
    tasks.some((other) => isAlike(other, task) && other.data === task.data);
  const wanted = quickTasks(transfer, isOffline);
  const earlier = study.transfer ? [true, false].flatMap((offline) => quickTasks(study.transfer!, offline)) : [];
  const rest = study.tasks.reduceRight(
    (kept, task, position) => (isAmong(earlier, task) ? removeTask(kept, position) : kept),
    study,
  );
  const grown = wanted.filter((task) => !isAmong(rest.tasks, task)).reduce(addTask, { ...rest, transfer });
  const tasks = [...grown.tasks.slice(rest.tasks.length), ...rest.tasks];
  return { ...grown, tasks, limit: study.limit ?? QUICK_ITEMS };
}

/** A whole benchmark takes hours, so a study with no limit gives it one. */
export function addBenchmark(study: Study, task: Task): Study {
  return addTask(study, study.limit === undefined && !task.data ? { ...task, limit: QUICK_ITEMS } : task);
}

/** The paper's benchmarks in the study's two languages that it does not have yet. */
export function restOfPaperTable({ transfer, tasks }: Study): Task[] {
  const languages = transfer ? [transfer.source, transfer.target] : [];
  return languages
    .flatMap((language) => Object.keys(BENCHMARKS).map((benchmark) => hubTask(benchmark, language)))
    .filter(({ benchmark, language }) => benchmark !== 'perplexity' && hasSource(benchmark, language!))
    .filter((wanted) => !tasks.some((task) => isAlike(task, wanted)));
}
