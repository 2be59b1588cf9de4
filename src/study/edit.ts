/** Edits of a study that keep its names consistent. A study under edit may still lack stages or tasks. */
import { parentOf } from './sequences';
import { STUDY_FORMAT, type Stage, type Study, type Task } from './study';

export function emptyStudy(): Study {
  return { format: STUDY_FORMAT, precision: 'q8', seed: 0, peak: 'all-earlier', stages: [], tasks: [] };
}

export function unusedName(wanted: string, taken: readonly string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++) name = `${wanted}-${number}`;
  return name;
}

const namesOf = (entries: readonly { name: string }[], except?: number): string[] =>
  entries.filter((_, position) => position !== except).map(({ name }) => name);

/** The first stage starts out knowing every task, so that F_t answers "what did I break?". */
export function addStage(study: Study, name: string, model: string): Study {
  const learned = study.stages.length === 0 ? namesOf(study.tasks) : [];
  return { ...study, stages: [...study.stages, { name: unusedName(name, namesOf(study.stages)), model, learned }] };
}

export function addTask(study: Study, task: Task): Study {
  const name = unusedName(task.name, namesOf(study.tasks));
  const added = { ...study, tasks: [...study.tasks, { ...task, name }] };
  return study.stages.length > 0 ? setLearned(added, 0, name, true) : added;
}

export function changeStage(study: Study, position: number, change: Partial<Stage>): Study {
  const before = study.stages[position]!;
  const name = unusedName(change.name?.trim() || before.name, namesOf(study.stages, position));
  const stages = study.stages.map((stage) => (stage.after === before.name ? { ...stage, after: name } : stage));
  return { ...study, stages: stages.with(position, { ...before, ...change, name }) };
}

export function changeTask(study: Study, position: number, change: Partial<Task>): Study {
  const before = study.tasks[position]!;
  const name = unusedName(change.name?.trim() || before.name, namesOf(study.tasks, position));
  const task = { ...before, ...change, name };
  // These settings belong to one kind of benchmark, and the page hides them for the other.
  const fitting = task.benchmark === 'perplexity' ? { shots: undefined, shotData: undefined } : { window: undefined };
  const rename = (stage: Stage): Stage => ({
    ...stage,
    learned: stage.learned.map((old) => (old === before.name ? name : old)),
  });
  return { ...study, stages: study.stages.map(rename), tasks: study.tasks.with(position, { ...task, ...fitting }) };
}

export function setLearned(study: Study, stage: number, task: string, isLearned: boolean): Study {
  const others = study.stages[stage]!.learned.filter((name) => name !== task);
  return changeStage(study, stage, { learned: isLearned ? [...others, task] : others });
}

/** An `after` that no longer names an earlier stage gives way to the default. */
function withStages(study: Study, stages: readonly Stage[]): Study {
  const isEarlier = (name: string | undefined, position: number): boolean =>
    namesOf(stages.slice(0, position)).includes(name ?? '');
  return {
    ...study,
    stages: stages.map((stage, position) =>
      isEarlier(stage.after, position) ? stage : { ...stage, after: undefined },
    ),
  };
}

/** What came after the stage now comes after its parent. */
export function removeStage(study: Study, position: number): Study {
  const { stages } = study;
  const heir = stages[parentOf(stages, position) ?? -1]?.name;
  const adopted = stages.map((stage, other) =>
    parentOf(stages, other) === position ? { ...stage, after: heir } : stage,
  );
  return withStages(study, adopted.toSpliced(position, 1));
}

export function moveStageUp(study: Study, position: number): Study {
  const { stages } = study;
  return withStages(study, stages.toSpliced(position - 1, 2, stages[position]!, stages[position - 1]!));
}

export function removeTask(study: Study, position: number): Study {
  const { name } = study.tasks[position]!;
  const stages = study.stages.map((stage) => ({ ...stage, learned: stage.learned.filter((task) => task !== name) }));
  return { ...study, stages, tasks: study.tasks.toSpliced(position, 1) };
}
