/** Ready sets of tasks for the two kinds of study: language transfer, and continual instruction tuning. */
import { BENCHMARKS, TRANSFER_BENCHMARKS } from '../benchmarks/benchmarks';
import { addTask, hasDefaultLearning, JOINT_BENCHMARKS, removeTask, withDefaultLearning } from '../study/edit';
import { BUNDLED_PASSAGES, isAbility, isWholeSuite, languageOf, type Study, type Task } from '../study/study';

export type Languages = NonNullable<Study['transfer']>;

/** The languages of the bundled passages, and of the paper. */
export const PAPER_LANGUAGES = ['en', 'de', 'bg'];

const QUICK_ITEMS = 100;
/** An image costs as much as many questions. */
const QUICK_IMAGES = 25;
/** A passage costs several questions' tokens, and tells far more. */
const QUICK_PASSAGES = 40;
/** Small models score well above chance on ARC-Easy, but German has only ARC-Challenge. */
const QUICK_BENCHMARKS = ['arc_easy', 'arc_challenge'];

export type Setting = NonNullable<Study['setting']>;

/** The benchmarks of He et al. Their order of training is only a default, and was not checked against the paper. */
const SETTING_BENCHMARKS: Record<Setting, string[]> = {
  untuned: ['flickr30k', 'textcaps', 'vqav2', 'ocrvqa', 'gqa'],
  joint: [...JOINT_BENCHMARKS, 'flickr30k', 'vizwiz', 'textvqa', 'gqa'],
};

const hasSource = (benchmark: string, language: string): boolean => language in BENCHMARKS[benchmark]!.sources;

export function hubTask(benchmark: string, language: string): Task {
  const stem = benchmark === 'perplexity' ? 'text' : benchmark.replaceAll('_', '-');
  return { name: `${stem}-${language}`, benchmark, language };
}

export const visionTask = (benchmark: string): Task => ({ name: benchmark, benchmark, sampling: 'runs' });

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

/** The protocol that a study follows. A plain study of tasks in sequence has none. */
export type Kind = { setting: Setting } | { transfer: Languages; isOffline: boolean } | undefined;

/** The study without the tasks that its kind brought along. `own` are those that the user had before. */
function withoutBroughtTasks(study: Study, own: readonly Task[]): Study {
  const { transfer, setting } = study;
  const brought = [
    ...(transfer ? [true, false].flatMap((offline) => quickTasks(transfer, offline)) : []),
    ...(setting ? SETTING_BENCHMARKS[setting].map(visionTask) : []),
  ];
  const rest = study.tasks.reduceRight(
    (kept, task, position) => (isAmong(brought, task) && !isAmong(own, task) ? removeTask(kept, position) : kept),
    study,
  );
  return { ...rest, transfer: undefined, setting: undefined };
}

/** Takes back the tasks, the limit and the `learned` lists that a kind brought. What the user has changed since stays. */
function withoutKind(study: Study, before?: Study): Study {
  if (!study.transfer && !study.setting) return study;
  const rest = withoutBroughtTasks(study, before?.tasks ?? []);
  const isBroughtLimit = before?.limit === undefined && study.limit === (study.transfer ? QUICK_ITEMS : QUICK_IMAGES);
  const [ofKind, plain] = [withDefaultLearning(study), withDefaultLearning(rest)];
  const ticked = before && !hasDefaultLearning(before) ? before : undefined;
  const stages = rest.stages.map((stage, position) => {
    const earlier = ticked?.stages.find(({ name }) => name === stage.name);
    const isLearned = (task: string): boolean => {
      const now = stage.learned.includes(task);
      if (now !== ofKind.stages[position]!.learned.includes(task)) return now;
      const wasThere = earlier && ticked!.tasks.some(({ name }) => name === task);
      return (wasThere ? earlier : plain.stages[position]!).learned.includes(task);
    };
    return { ...stage, learned: rest.tasks.map(({ name }) => name).filter(isLearned) };
  });
  return { ...rest, stages, limit: isBroughtLimit ? undefined : study.limit };
}

/** Makes the study one of continual instruction tuning: on the user's own tasks if it has any, or else on the paper's. */
function withSetting(study: Study, setting: Setting): Study {
  if (study.tasks.length > 0) return withDefaultLearning({ ...study, setting });
  const tasks = SETTING_BENCHMARKS[setting].map(visionTask);
  return withDefaultLearning({ ...study, setting, tasks, limit: study.limit ?? QUICK_IMAGES });
}

/** Makes the study a language transfer. The quick check goes first, in place of an earlier one; all other tasks stay. */
export function withQuickCheck(
  study: Study,
  transfer: Languages,
  isOffline: boolean,
  own: readonly Task[] = [],
): Study {
  const wanted = quickTasks(transfer, isOffline);
  const rest = withoutBroughtTasks(study, own);
  const grown = wanted.filter((task) => !isAmong(rest.tasks, task)).reduce(addTask, { ...rest, transfer });
  const tasks = [...grown.tasks.slice(rest.tasks.length), ...rest.tasks];
  return { ...grown, tasks, limit: study.limit ?? QUICK_ITEMS };
}

/** `before` is the study as it was when it last had no kind. */
export function withKind(given: Study, kind: Kind, before?: Study): Study {
  if (!kind) return withoutKind(given, before);
  // The everyday suite came with a dropped folder, and belongs to neither protocol.
  const suite = given.tasks.findIndex(isWholeSuite);
  const study = suite < 0 ? given : removeTask(given, suite);
  if ('setting' in kind) return withSetting(withoutKind(study, before), kind.setting);
  const plain = study.transfer ? study : withoutKind(study, before);
  return withQuickCheck(plain, kind.transfer, kind.isOffline, before?.tasks);
}

/** A whole benchmark takes hours, so a study with no limit gives it one. */
export function addBenchmark(study: Study, task: Task): Study {
  return addTask(
    study,
    study.limit === undefined && !task.data && !isAbility(task) ? { ...task, limit: QUICK_ITEMS } : task,
  );
}

/** The benchmarks of its paper that the study does not have yet. */
export function restOfPaperTable({ transfer, setting, tasks }: Study): Task[] {
  const languages = transfer ? [transfer.source, transfer.target] : [];
  return [
    ...languages.flatMap((language) =>
      TRANSFER_BENCHMARKS.filter((name) => hasSource(name, language)).map((name) => hubTask(name, language)),
    ),
    ...(setting ? SETTING_BENCHMARKS[setting].map(visionTask) : []),
  ].filter((wanted) => !tasks.some((task) => (setting ? task.benchmark === wanted.benchmark : isAlike(task, wanted))));
}
