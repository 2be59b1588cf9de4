/** Which stage learned which task. Only a stage's name or its number says so. */
import type { Decision, ScoreRecord, Table } from '../result/reading';
import { countsSteps, keyOf, saysBase, stageNumberIn } from './names';
import { abridged, argument } from './questions';

/** By stage's name. */
export type Learning = Map<string, string[]>;

/** The most words of a task's name that are looked for in a stage's. */
const LONGEST_NAME = 6;
/** What follows one of these words was not trained on. */
const NEGATED = /(?<![a-z])(w\/o|without|no|not|before|except|minus)(?![a-z]).*/i;

/** The tasks whose names stand in a stage's name as whole words. The longest name wins. */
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

function asked(
  cause: string,
  stages: readonly string[],
  options: [label: string, Learning][],
): ReturnType<typeof learningOf> {
  const readings = options.map(([label, learning]) => {
    const said = [...learning].map(([stage, tasks]) => `${stage}=${tasks.join()}`);
    const unsaid = [...options[0]![1].keys()].filter((stage) => !learning.has(stage)).map((stage) => `${stage}=`);
    return {
      label,
      example: abridged(
        [...learning].map(([stage, tasks]) => `"${stage}" has ${abridged(tasks, ', ')}`),
        '; ',
      ),
      flag: [...said, ...unsaid].map((pair) => `--learned ${argument(pair)}`).join(' '),
      answer: { learned: stages.map((stage): [string, string[]] => [stage, learning.get(stage) ?? []]) },
    };
  });
  const question = { text: `What did each stage learn? ${cause}`, readings };
  return { learning: options[0]![1], decision: { about: 'learning', question } };
}

/** `stages` are in order. `known` is what the first stage of a single training run counts as knowing. */
export function learningOf(
  { records, heading = '', isUnnamed }: Pick<Table, 'records' | 'heading' | 'isUnnamed'>,
  stages: readonly string[],
  tasks: readonly string[],
  known: string[],
): { learning: Learning; decision: Decision } {
  const by = (learning: Learning, ground: string): ReturnType<typeof learningOf> => ({
    learning,
    decision: { about: 'learning', ground },
  });
  const oneRun: Learning = new Map([[stages[0]!, known]]);
  const asOneRun = by(
    oneRun,
    'This is one training run: A_t and F_t follow the tasks that its first stage began with.',
  );
  if (records.some(({ isLearned }) => isLearned !== undefined)) {
    const learning: Learning = new Map(stages.map((stage) => [stage, []]));
    for (const { stage, task } of records.filter(({ isLearned }) => isLearned)) learning.get(stage)!.push(task);
    return by(learning, 'The table says what each stage learned.');
  }
  if (countsSteps(heading) && stages.some((stage) => /^\d/.test(stage))) return asOneRun;

  const named = learningByNames(stages, tasks);
  const trained = saysBase(stages[0]!) && !named.has(stages[0]!) ? stages.slice(1) : stages;
  const diagonal = paired(trained, tasks);
  if (named.size > 0) {
    const fits =
      trained.length <= tasks.length && [...named].every(([stage, own]) => diagonal.get(stage)?.[0] === own[0]);
    const odd = trained.find((stage) => !named.has(stage));
    if (!fits || odd === undefined) return by(named, 'A stage learned the task that its name holds.');
    return asked(`"${odd}" names no task, but stands where "${diagonal.get(odd)![0]}" would be learned.`, stages, [
      ['Each stage learned the next task', diagonal],
      ['Only the tasks that are named were learned', named],
    ]);
  }

  // A row such as "joint" may stand among the numbered ones, and learned nothing that the table says.
  const numbered = trained.filter((stage) => stageNumberIn(stage) !== undefined);
  const turns = numbered.length > 1 ? numbered : trained;
  const numbers = turns.map(stageNumberIn);
  const countsFrom = (start: number): boolean =>
    numbers.length > 0 && numbers.every((number, at) => number === start + at);
  const inTurn = by(paired(turns, tasks), 'The numbered stages learned the first tasks in turn.');
  const first = records.filter(({ stage, value }: ScoreRecord) => stage === stages[0] && value !== null);
  const isStaircase = first.length === 1 && first[0]!.task === tasks[0] && tasks.length > 1;
  const fromZero = stageNumberIn(stages[0]!) === 0 && countsFrom(Number(trained !== stages));
  if (fromZero && stages.length <= tasks.length) {
    const readings: [string, Learning][] = [
      [`"${stages[0]}" is the model before training`, paired(stages.slice(1), tasks)],
      [`"${stages[0]}" learned the first task`, paired(stages, tasks)],
    ];
    if (isStaircase) return { ...inTurn, learning: readings[1]![1] };
    return stages.length > 1 ? asked('The stages are numbered from 0.', stages, readings) : asOneRun;
  }
  if (fromZero && stages.length === tasks.length + 1) return { ...inTurn, learning: paired(stages.slice(1), tasks) };
  const spare = isUnnamed ? Math.max(0, stages.length - tasks.length) : 0;
  if (!(countsFrom(0) || countsFrom(1)) || turns.length > tasks.length + Math.min(1, spare)) return asOneRun;
  const isNumberedAlike = spare === 0 && tasks.every((task) => stageNumberIn(task) !== undefined);
  if (!isUnnamed || isStaircase || isNumberedAlike) return inTurn;
  if (stages.length === 1 || tasks.length === 1) return asOneRun;
  return asked('The rows have no names.', stages, [
    ['Each row learned the next task', paired(stages.slice(spare), tasks)],
    ['The rows are one training run', oneRun],
  ]);
}
