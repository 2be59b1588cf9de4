/** Decides which stage learned which task, from what a table states or from the stages' names and numbers. */
import type { Decision, Table } from '../result/reading';
import { countsSteps, keyOf, saysBase, stageNumberIn } from './names';
import { abridged, argument } from './questions';

/** The tasks that each stage learned, by the stage's name. */
type Learning = Map<string, string[]>;
type Decided = { learning: Learning; decision: Decision };
type Stated = Pick<Table, 'records' | 'heading' | 'isUnnamed'>;

const ONE_RUN = 'This is one training run: A_t and F_t follow the tasks that its first stage began with.';
const IN_TURN = 'The numbered stages learned the first tasks in turn.';

/** A task's name is looked for in a stage's name if it has at most this many words. */
const LONGEST_NAME = 6;
/** What follows one of these words was not trained on. */
const NEGATED = /(?<![a-z])(w\/o|without|no|not|before|except|minus)(?![a-z]).*/i;

/** Finds the tasks whose names stand in a stage's name as whole words. The longest name wins. */
function tasksNamedIn(stage: string, tasks: ReadonlyMap<string, string>): string[] {
  if (tasks.has(keyOf(stage))) return [tasks.get(keyOf(stage))!];
  const words = stage.replace(NEGATED, '').match(/[\p{L}\d]+(?:\.\d+)?(?:[+#]+(?![\p{L}\d]))?/gu) ?? [];
  const named: string[] = [];
  for (let start = 0; start < words.length; start++) {
    for (let end = Math.min(words.length, start + LONGEST_NAME); end > start; end--) {
      const task = tasks.get(keyOf(words.slice(start, end).join('')));
      if (task === undefined) continue;
      named.push(task);
      start = end - 1;
      break;
    }
  }
  return named;
}

/** Of "A" and "A + B", the second learned only B. */
export function learningByNames(stages: readonly string[], tasks: readonly string[]): Learning {
  const [byKey, known] = [new Map(tasks.map((task) => [keyOf(task), task])), new Set<string>()];
  const learning: Learning = new Map();
  for (const stage of stages) {
    const named = saysBase(stage) && !byKey.has(keyOf(stage)) ? [] : tasksNamedIn(stage, byKey);
    const fresh = named.filter((task) => !known.has(task));
    if (named.length > 0) learning.set(stage, fresh.length > 0 ? fresh : named);
    named.forEach((task) => known.add(task));
  }
  return learning;
}

const paired = (stages: readonly string[], tasks: readonly string[]): Learning =>
  new Map(stages.slice(0, tasks.length).map((stage, at) => [stage, [tasks[at]!]]));

const settled = (learning: Learning, ground: string): Decided => ({
  learning,
  decision: { about: 'learning', ground },
});

/** The first option is the one that is proposed. */
function asked(cause: string, stages: readonly string[], options: Record<string, Learning>): Decided {
  const proposed = Object.values(options)[0]!;
  const readings = Object.entries(options).map(([label, learning]) => {
    const tasksOf = (stage: string): string[] => learning.get(stage) ?? [];
    const examples = [...learning].map(([stage, tasks]) => `"${stage}" has ${abridged(tasks, ', ')}`);
    const pairs = [...new Set([...learning.keys(), ...proposed.keys()])].map((stage) => `${stage}=${tasksOf(stage)}`);
    const flag = pairs.map((pair) => `--learned ${argument(pair)}`).join(' ');
    const learned = stages.map((stage): [string, string[]] => [stage, tasksOf(stage)]);
    return { label, example: abridged(examples, '; '), flag, answer: { learned } };
  });
  const question = { text: `What did each stage learn? ${cause}`, readings };
  return { learning: proposed, decision: { about: 'learning', question } };
}

/** `stages` are in order. If they are one training run, its first stage counts as having learned `known`. */
export function learningOf(table: Stated, stages: string[], tasks: string[], known: string[]): Decided {
  const { records, heading = '', isUnnamed } = table;
  if (records.some(({ isLearned }) => isLearned !== undefined)) {
    const learning: Learning = new Map(stages.map((stage) => [stage, []]));
    for (const { stage, task, isLearned } of records) if (isLearned) learning.get(stage)!.push(task);
    return settled(learning, 'The table says what each stage learned.');
  }
  const first = stages[0]!;
  const oneRun = settled(new Map([[first, known]]), ONE_RUN);
  if (countsSteps(heading) && stages.some((stage) => /^\d/.test(stage))) return oneRun;

  const named = learningByNames(stages, tasks);
  const hasBase = saysBase(first) && !named.has(first);
  const trained = hasBase ? stages.slice(1) : stages;
  if (named.size > 0) {
    const diagonal = paired(trained, tasks);
    const isDiagonal = [...named].every(([stage, own]) => diagonal.get(stage)?.[0] === own[0]);
    const odd = trained.find((stage) => !named.has(stage));
    if (!isDiagonal || trained.length > tasks.length || odd === undefined)
      return settled(named, 'A stage learned the task that its name holds.');
    return asked(`"${odd}" names no task, but stands where "${diagonal.get(odd)![0]}" would be learned.`, stages, {
      'Each stage learned the next task': diagonal,
      'Only the tasks that are named were learned': named,
    });
  }

  // A row such as "joint" may stand among the numbered ones. The table does not say what it learned.
  const numbered = trained.filter((stage) => stageNumberIn(stage) !== undefined);
  const turns = numbered.length > 1 ? numbered : trained;
  const countsFrom = (start: number): boolean =>
    turns.length > 0 && turns.every((stage, at) => stageNumberIn(stage) === start + at);
  const inTurn = (own: string[]): Decided => settled(paired(own, tasks), IN_TURN);
  // In a staircase, the first stage was measured on the first task alone, so it must have learned that task.
  const opening = records.filter(({ stage, value }) => stage === first && value !== null);
  const isStaircase = opening.length === 1 && opening[0]!.task === tasks[0] && tasks.length > 1;
  if (stageNumberIn(first) === 0 && countsFrom(hasBase ? 1 : 0) && stages.length <= tasks.length + 1) {
    if (stages.length > tasks.length) return inTurn(stages.slice(1));
    if (isStaircase) return inTurn(stages);
    if (stages.length === 1) return oneRun;
    return asked('The stages are numbered from 0.', stages, {
      [`"${first}" is the model before training`]: paired(stages.slice(1), tasks),
      [`"${first}" learned the first task`]: paired(stages, tasks),
    });
  }
  // Rows with no names may have one more than there are tasks, which is then the model before training.
  const spare = isUnnamed && stages.length > tasks.length ? 1 : 0;
  if (!(countsFrom(0) || countsFrom(1)) || turns.length > tasks.length + spare) return oneRun;
  const isNumberedAlike = spare === 0 && tasks.every((task) => stageNumberIn(task) !== undefined);
  if (!isUnnamed || isStaircase || isNumberedAlike) return inTurn(turns);
  if (stages.length === 1 || tasks.length === 1) return oneRun;
  return asked('The rows have no names.', stages, {
    'Each row learned the next task': paired(stages.slice(spare), tasks),
    'The rows are one training run': oneRun.learning,
  });
}
