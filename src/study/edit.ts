/** Edits of a study that keep its names consistent. A study under edit may still lack stages or tasks. */
import { range } from '../common/numbers';
import { isSameMix, isSwept, parentOf, pathTo } from './sequences';
import type { Merge, Stage, Study, Task } from './study';
import { DEFAULT_MERGE_WEIGHT, isPerplexity, namesOf, STUDY_FORMAT } from './study';

export function emptyStudy(): Study {
  return { format: STUDY_FORMAT, precision: 'q8', seed: 0, peak: 'all-earlier', stages: [], tasks: [] };
}

export function unusedName(wanted: string, taken: readonly string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}-${number}`;
  return name;
}

/** The ending tells a file's format, so the number goes before it. */
export function unusedFileName(wanted: string, taken: readonly string[]): string {
  const ending = /\.\w+$/.exec(wanted)?.[0] ?? '';
  const stem = (name: string): string => name.slice(0, name.length - ending.length);
  return unusedName(stem(wanted), taken.filter((name) => name.endsWith(ending)).map(stem)) + ending;
}

/** The jointly tuned base model of He et al. had learned these three of the seven vision benchmarks. */
export const JOINT_BENCHMARKS = ['textcaps', 'vqav2', 'ocrvqa'];

/**
 * Until the user says otherwise, the first stage knows every task, so that F_t answers "what did I break?".
 * In a language transfer, the later stages learn the target language. In continual tuning, each learns the next task.
 */
function isLearnedByDefault({ transfer, setting, tasks }: Study, position: number, task: Task): boolean {
  if (setting) {
    const isInBase = (entry: Task): boolean =>
      isPerplexity(entry) || (setting === 'joint' && JOINT_BENCHMARKS.includes(entry.benchmark));
    if (isInBase(task)) return position === 0 && !isPerplexity(task);
    return tasks.filter((entry) => !isInBase(entry))[position - 1] === task;
  }
  return transfer && task.language === transfer.target ? position > 0 : position === 0;
}

function learnedByDefault(study: Study, position: number): string[] {
  return study.tasks.filter((task) => isLearnedByDefault(study, position, task)).map(({ name }) => name);
}

export function hasDefaultLearning(study: Study): boolean {
  const learning = ({ stages }: Study): string => JSON.stringify(stages.map(({ learned }) => learned.toSorted()));
  return learning(study) === learning(withDefaultLearning(study));
}

/**
 * When `next` becomes the first stage, the two trade the tasks that they learned by default, since the first stage is
 * the one that the others are compared with. Returns both stages in their new order.
 */
function withFirstPlaceTraded(study: Study, first: Stage, next: Stage): [Stage, Stage] {
  const known = first.learned.filter((task) => learnedByDefault(study, 0).includes(task));
  const trained = next.learned.filter((task) => learnedByDefault(study, 1).includes(task));
  const traded = (stage: Stage, lost: string[], gained: string[]): Stage => ({
    ...stage,
    learned: [...new Set([...gained, ...stage.learned.filter((task) => !lost.includes(task))])],
  });
  return [traded(next, trained, known), traded(first, known, trained)];
}

export function withDefaultLearning(study: Study): Study {
  const learnedAt = (stage: number): string[] => learnedByDefault(study, pathTo(study.stages, stage).length - 1);
  return { ...study, stages: study.stages.map((stage, position) => ({ ...stage, learned: learnedAt(position) })) };
}

export function addStage(study: Study, stage: Omit<Stage, 'learned'>): Study {
  const learned = learnedByDefault(study, study.stages.length);
  const name = unusedName(stage.name, namesOf(study.stages));
  // Training goes on from the last checkpoint, not from a mix that was only tried.
  const trained = study.stages.findLast(({ merge }) => !isSwept(study.stages, merge));
  const after = stage.after ?? (trained === study.stages.at(-1) ? undefined : trained?.name);
  return { ...study, stages: [...study.stages, { ...stage, name, after, learned }] };
}

/** Puts the model that training began with before all stages. It takes over what the first was thought to know. */
export function addBase(study: Study, model: string): Study {
  const [first, ...rest] = study.stages;
  const base = { name: unusedName('base', namesOf(study.stages)), model, learned: learnedByDefault(study, 1) };
  const grown = { ...study, stages: [...withFirstPlaceTraded(study, first!, base), ...rest] };
  return study.setting ? withDefaultLearning(grown) : grown;
}

export const addTask = (study: Study, task: Task): Study => withTask(study, task, isLearnedByDefault);

/** Adds a task that the later stages learned. If the first knew it, its gain would cancel other tasks' losses in F_t. */
export function addTaughtTask(study: Study, task: Task): Study {
  const isPlain = !study.transfer && !study.setting && study.stages.length > 1;
  return withTask(study, task, isPlain ? (_, position) => position > 0 : isLearnedByDefault);
}

function withTask(study: Study, task: Task, isLearned: typeof isLearnedByDefault): Study {
  const added = { ...task, name: unusedName(task.name, namesOf(study.tasks)) };
  const grown = { ...study, tasks: [...study.tasks, added] };
  const stages = study.stages.map((stage, position) =>
    isLearned(grown, position, added) ? { ...stage, learned: [...stage.learned, added.name] } : stage,
  );
  return { ...grown, stages };
}

/** A merge knows what its parts learned, and comes after the last stage that they share. */
export function addMerge(study: Study, name: string, merge: Merge): Study {
  const { stages } = study;
  const [first = [], ...others] = merge.of.map((part) => pathTo(stages, namesOf(stages).indexOf(part)));
  const shared = first.filter((stage) => others.every((path) => path.includes(stage)));
  const branches = [first, ...others].flat().filter((stage) => !shared.includes(stage));
  const learned = [...new Set(branches.flatMap((stage) => stages[stage]!.learned))];
  const merged = { name: unusedName(name, namesOf(stages)), after: stages[shared.at(-1)!]!.name, merge, learned };
  return { ...study, stages: [...stages, merged] };
}

export function withMethod({ of, weight }: Merge, method: Merge['method']): Merge {
  return method === 'model_stock' ? { method, of } : { method, of: of.slice(0, 2), weight };
}

/** Adds the merges at `steps` even weights between two stages, except those that the study already has. */
export function sweepMerge(study: Study, mix: Merge, steps: number): Study {
  const weights = range(steps).map((step) => Number(((step + 1) / (steps + 1)).toFixed(3)));
  const isThere = (weight: number): boolean =>
    study.stages.some(({ merge }) => isSameMix(merge, mix) && (merge!.weight ?? DEFAULT_MERGE_WEIGHT) === weight);
  return weights
    .filter((weight) => !isThere(weight))
    .reduce((swept, weight) => addMerge(swept, `mix-${weight}`, { ...mix, weight }), study);
}

/** Puts another base under every stage that rests on `base`. `adapter` is a model that named that base itself. */
export function replaceBase(study: Study, base: string, substitute: string, adapter?: string): Study {
  const stages = study.stages.map((stage): Stage => {
    if (stage.endpoint) return stage;
    if (stage.model === base) return { ...stage, model: substitute };
    const isOnBase = adapter !== undefined && stage.model === adapter;
    return isOnBase ? { ...stage, model: substitute, adapters: [adapter, ...(stage.adapters ?? [])] } : stage;
  });
  return { ...study, stages };
}

export function changeStage(study: Study, position: number, change: Partial<Stage>): Study {
  const before = study.stages[position]!;
  const name = unusedName(change.name?.trim() || before.name, namesOf(study.stages.toSpliced(position, 1)));
  const rename = (old: string): string => (old === before.name ? name : old);
  const stages = study.stages.map((stage): Stage => ({
    ...stage,
    after: stage.after && rename(stage.after),
    merge: stage.merge && { ...stage.merge, of: stage.merge.of.map(rename) },
  }));
  return { ...study, stages: stages.with(position, { ...before, ...change, name }) };
}

/** Files a stage's predictions under a task's new name. With no new name, they are removed. */
function withOutputMoved({ outputs }: Stage, from: string, to?: string): Stage['outputs'] {
  const entries = Object.entries(outputs ?? {}).flatMap(([task, file]) =>
    task !== from ? [[task, file]] : to ? [[to, file]] : [],
  );
  return outputs && Object.fromEntries(entries);
}

export function changeTask(study: Study, position: number, change: Partial<Task>): Study {
  const before = study.tasks[position]!;
  const name = unusedName(change.name?.trim() || before.name, namesOf(study.tasks.toSpliced(position, 1)));
  const task = { ...before, ...change, name };
  // These settings belong to one kind of benchmark, and the page hides them for the other.
  const fitting = isPerplexity(task) ? { shots: undefined, shotData: undefined } : { window: undefined };
  const ofOther =
    task.benchmark === before.benchmark ? {} : { scorer: undefined, split: undefined, questions: undefined };
  const rename = (stage: Stage): Stage => ({
    ...stage,
    learned: stage.learned.map((old) => (old === before.name ? name : old)),
    outputs: withOutputMoved(stage, before.name, name),
  });
  return {
    ...study,
    stages: study.stages.map(rename),
    tasks: study.tasks.with(position, { ...task, ...fitting, ...ofOther }),
  };
}

export function setLearned(study: Study, stage: number, task: string, isLearned: boolean): Study {
  const others = study.stages[stage]!.learned.filter((name) => name !== task);
  return changeStage(study, stage, { learned: isLearned ? [...others, task] : others });
}

/** An `after` that no longer names an earlier stage gives way to the default. */
function withStages(study: Study, given: readonly Stage[]): Study {
  const stages = given.map((stage, position) =>
    given.slice(0, position).some(({ name }) => name === stage.after) ? stage : { ...stage, after: undefined },
  );
  return { ...study, stages };
}

/** What came after the stage now comes after its parent. A merge of it goes with it. */
export function removeStage(study: Study, position: number): Study {
  const { stages } = study;
  const heir = stages[parentOf(stages, position) ?? -1]?.name;
  const adopted = stages.map((stage, other) =>
    parentOf(stages, other) === position ? { ...stage, after: heir } : stage,
  );
  if (position === 0 && adopted[1]) {
    const [first] = withFirstPlaceTraded(study, adopted[0]!, adopted[1]);
    // In continual tuning the stage has still learned its own task.
    adopted[1] = study.setting ? { ...first, learned: [...new Set([...first.learned, ...adopted[1].learned])] } : first;
  }
  let rest = withStages(study, adopted.toSpliced(position, 1));
  const isOrphan = ({ merge }: Stage): boolean =>
    merge?.of.some((part) => !namesOf(rest.stages).includes(part)) ?? false;
  while (rest.stages.some(isOrphan)) rest = removeStage(rest, rest.stages.findIndex(isOrphan));
  return rest;
}

/** A stage stays below those whose weights it needs. */
export function canMoveUp({ stages }: Study, position: number): boolean {
  const [above, { model, outputs, merge }] = [stages[position - 1], stages[position]!];
  if (!above || model || outputs) return above !== undefined;
  return parentOf(stages, position) !== position - 1 && !merge?.of.includes(above.name);
}

export function moveStageUp(study: Study, position: number): Study {
  const { stages } = study;
  const [above, stage] = [stages[position - 1]!, stages[position]!];
  const pair = position === 1 ? withFirstPlaceTraded(study, above, stage) : [stage, above];
  const moved = withStages(study, stages.toSpliced(position - 1, 2, ...pair));
  // In continual tuning each place has its task, until the user says otherwise.
  return study.setting && hasDefaultLearning(study) ? withDefaultLearning(moved) : moved;
}

/** In continual tuning the order is that of the training, so the two tasks also trade the stages that learned them. */
export function moveTaskUp(study: Study, position: number): Study {
  const [above, task] = [study.tasks[position - 1]!, study.tasks[position]!];
  const traded = (name: string): string => (name === above.name ? task.name : name === task.name ? above.name : name);
  const isTraded = study.setting && ![above, task].some(isPerplexity);
  return {
    ...study,
    stages: study.stages.map((stage) => (isTraded ? { ...stage, learned: stage.learned.map(traded) } : stage)),
    tasks: study.tasks.toSpliced(position - 1, 2, task, above),
  };
}

export function removeTask(study: Study, position: number): Study {
  const { name } = study.tasks[position]!;
  const stages = study.stages.map((stage) => ({
    ...stage,
    learned: stage.learned.filter((task) => task !== name),
    outputs: withOutputMoved(stage, name),
  }));
  return { ...study, stages, tasks: study.tasks.toSpliced(position, 1) };
}
