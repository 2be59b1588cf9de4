/** Makes a study of loose files: predictions, named `<stage>-<task>` where there are several tasks, and their annotations. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { COMPLETION, CONVERSATION, OUTPUT } from '../../benchmarks/own/columns';
import type { SourceFile } from '../../data/files';
import { baseName } from '../../data/references';
import { columnsOf, fitsLayout, type TableRow } from '../../data/tables/columns';
import { isJsonLines, isLeftover, isTextTable, isWorkbook } from '../../data/tables/formats';
import { readTable } from '../../data/tables/table';
import { InputError, isInputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { mean } from '../../common/numbers';
import { folded } from '../../common/spelling';
import { emptyStudy } from '../../study/edit';
import { isInitial, stageNames, inStepOrder, stemOf } from '../../study/naming';
import type { Stage, Study, Task } from '../../study/study';
import { list, quotedList } from '../../common/words';
import { benchmarkNamedIn, guessBenchmark, letters, recognisedBenchmark, stageAndTask } from '../guess-task';
import { QUESTIONS_LAYOUT } from '../data';
import { isAnswerColumn } from './predictions';

export interface LooseFile {
  reference: string;
  file: SourceFile;
}

interface Read extends LooseFile {
  /** Only the first rows are kept. */
  rows: TableRow[];
  columns: string[];
}

interface Placed extends Read {
  stage: string;
  task: string;
}

const ANY_ID = ['question_id', 'questionid', 'image_id', 'image_name', 'image', 'doc_id'];
const ANY_LAYOUT = [...ANY_ID.map((id) => [id]), ...Object.values(BENCHMARKS).flatMap(({ layouts }) => layouts)];
/** An official submission has exactly these columns. A file with `image` and `caption` is a user's data. */
const SUBMISSIONS = ['answer question_id', 'answer image', 'caption image_id'];

/** In a trainer's file, "output" and "text" hold what the model is to learn. */
const TRAINING_LAYOUTS = [[CONVERSATION], ['instruction', OUTPUT], ['prompt', COMPLETION]];

const isNamedSo = (reference: string): boolean => isJsonLines(reference) && stageAndTask(reference) !== undefined;

function showsPredictions({ columns, reference }: Read): boolean {
  if (!ANY_ID.some((id) => columns.includes(id))) return false;
  if (columns.includes('doc_id')) return columns.includes('filtered_resps');
  const isPrediction = (column: string): boolean => isAnswerColumn(column) && !OUTPUT.includes(column);
  if (fitsLayout(columns, TRAINING_LAYOUTS) && !columns.some(isPrediction)) return false;
  const isBare =
    SUBMISSIONS.includes(columns.toSorted().join(' ')) ||
    (isNamedSo(reference) && columns.includes('question_id') && !columns.includes('question'));
  return isBare || columns.some((column) => column === 'text' || isAnswerColumn(column));
}

/** Beside predictions, a file that is named like them counts as one too. It is never taken for their annotations. */
function sortOut(read: readonly Read[]): { predictions: Read[]; others: Read[] } {
  const predictions = read.some(showsPredictions)
    ? read.filter((entry) => showsPredictions(entry) || isNamedSo(entry.reference))
    : [];
  return { predictions, others: read.filter((entry) => !predictions.includes(entry)) };
}

const isQuestions = ({ columns }: Read): boolean =>
  fitsLayout(columns, [QUESTIONS_LAYOUT]) && !columns.includes('answers') && !columns.includes('answer');

async function readAll(files: readonly LooseFile[]): Promise<{ read: Read[]; unread: Map<string, InputError> }> {
  const [read, unread] = [[] as Read[], new Map<string, InputError>()];
  for (const entry of files) {
    const { reference, file } = entry;
    if (isLeftover(reference) || !(isTextTable(reference) || isWorkbook(reference))) continue;
    try {
      const rows = await readTable(file, ANY_LAYOUT);
      read.push({ ...entry, rows: rows.slice(0, 100), columns: columnsOf(rows) });
    } catch (error) {
      // A damaged file that is named as predictions are must not pass for a cell that was not measured.
      if (!isInputError(error) || isNamedSo(reference)) throw error;
      unread.set(reference, error);
    }
  }
  return { read, unread };
}

/** Whether it is named `<stage>-<task>` for a benchmark, or for a task that other files answer. */
function isNamedLike(placed: readonly Placed[], reference: string): boolean {
  const task = stageAndTask(reference)?.task;
  return (
    task !== undefined && (benchmarkNamedIn(task) === letters(task) || placed.some((other) => other.task === task))
  );
}

/** Gives each file its stage and task. Letter case does not count, so "Base-gqa" and "base-vqav2" are of one stage. */
function placeAll(predictions: readonly Read[]): Placed[] {
  const named = predictions.map(({ reference }) => stageAndTask(reference));
  if (named.every((own) => own !== undefined)) {
    const spelt = (stage: string): string => named.find((other) => folded(other.stage) === folded(stage))!.stage;
    return predictions.map((entry, index) => ({ ...entry, ...named[index]!, stage: spelt(named[index]!.stage) }));
  }
  const stages = stageNames(predictions.map(({ reference }) => reference));
  return predictions.map((entry, index) => ({ ...entry, stage: stages[index]!, task: '' }));
}

/** A task's references come from the one file that fits, or else from the predictions themselves, or else from the Hub. */
function taskOf(name: string, first: Placed, others: readonly Read[], isSole: boolean): Task {
  const annotations = others.filter((entry) => !isQuestions(entry) && guessBenchmark(entry.rows, entry.reference));
  const named = benchmarkNamedIn(name, 'opening');
  const kindOf = ({ rows, reference }: Read): string | undefined =>
    benchmarkNamedIn(baseName(reference)) ?? recognisedBenchmark(rows) ?? benchmarkNamedIn(reference);
  const isNamesake = ({ reference }: Read): boolean => name !== '' && stemOf(reference).toLowerCase().includes(name);
  const [fitting = []] = [
    annotations.filter(isNamesake),
    annotations.filter((entry) => named && kindOf(entry) === named),
    isSole ? annotations : [],
  ].filter(({ length }) => length > 0);
  if (fitting.length > 1) {
    throw new InputError(
      `${list(fitting.map(({ reference }) => reference))} may each be the annotations of ${first.reference}. Keep one.`,
    );
  }
  const holdsReferences = ['answers', 'captions', 'reference_strs'].some((column) => first.columns.includes(column));
  const data = fitting[0] ?? (holdsReferences ? first : undefined);
  const benchmark = named ?? (data && guessBenchmark(data.rows, data.reference)) ?? benchmarkNamedIn(first.reference);
  if (!benchmark) {
    throw new InputError(
      `${first.reference}: these are predictions, but of no known benchmark. Give its annotations with them.`,
    );
  }
  const idOf = ({ rows }: Read): string => String(rows[0]!.cells.get('question_id'));
  const questions =
    data && BENCHMARKS[benchmark]!.takesQuestions
      ? others.find((entry) => isQuestions(entry) && idOf(entry) === idOf(data))
      : undefined;
  return { name: name || benchmark, benchmark, data: data?.reference, questions: questions?.reference };
}

/** A task that was learned earlier was measured at earlier stages. Where that tells nothing, the paper's order stands. */
function withLearning(stages: Stage[], tasks: Task[]): Pick<Study, 'stages' | 'tasks'> {
  if (tasks.length === 1) return { tasks, stages: stages.with(0, { ...stages[0]!, learned: [tasks[0]!.name] }) };
  const trained = stages.filter(({ name }, position) => position > 0 || !isInitial(name));
  const namesake = (task: Task): number => trained.findIndex(({ name }) => name.toLowerCase() === task.name);
  const measuredAt = ({ name }: Task): number =>
    mean(trained.flatMap(({ outputs }, step) => (Object.hasOwn(outputs!, name) ? step : [])));
  const rank = (task: Task): number => Object.keys(BENCHMARKS).indexOf(task.benchmark);
  const ordered = tasks.toSorted(
    (a, b) => namesake(a) - namesake(b) || measuredAt(a) - measuredAt(b) || rank(a) - rank(b),
  );
  const learner = (position: number): Stage =>
    trained[namesake(ordered[position]!)] ?? trained[trained.length - ordered.length + position] ?? stages[0]!;
  const learnedBy = (stage: Stage): string[] =>
    ordered.filter((_, position) => learner(position) === stage).map(({ name }) => name);
  return { tasks: ordered, stages: stages.map((stage) => ({ ...stage, learned: learnedBy(stage) })) };
}

/** Says which two stages, if any, only the alphabet has put in order. */
function openOrderOf(stages: readonly Stage[]): string | undefined {
  const comesFirst = (a: Stage, b: Stage): boolean =>
    (isInitial(a.name) && !isInitial(b.name)) ||
    [a, b].every(({ name }) => /\d/.test(name)) ||
    Object.keys(a.outputs!).length < Object.keys(b.outputs!).length;
  const open = stages.findIndex((stage, position) => position > 0 && !comesFirst(stages[position - 1]!, stage));
  if (open < 0) return undefined;
  return `Nothing in the files says whether "${stages[open - 1]!.name}" came before "${stages[open]!.name}".`;
}

/** Returns undefined if no file holds predictions. If only predictions are given, their annotations are sought in `spare`. */
export async function studyOfOutputs(
  files: readonly LooseFile[],
  spare: readonly LooseFile[] = [],
): Promise<{ study: Study; notice?: string; openOrder?: string } | undefined> {
  const { read, unread } = await readAll(files);
  const { predictions, others: own } = sortOut(read);
  if (predictions.length === 0) return undefined;
  const placed = placeAll(predictions);
  for (const [reference, error] of unread) if (isNamedLike(placed, reference)) throw error;
  const others = own.length > 0 ? own : sortOut((await readAll(spare)).read).others;
  const byTask = groupBy(placed, ({ task }) => task);
  const tasks = new Map(
    Array.from(byTask, ([name, [first]]) => [name, taskOf(name, first!, others, byTask.size === 1)]),
  );

  const names = inStepOrder([...new Set(placed.map(({ stage }) => stage))], (name) => name);
  const stages = names.map((name): Stage => {
    const own = placed.filter(({ stage }) => stage === name);
    const twin = own.find((entry, index) => own.findIndex(({ task }) => task === entry.task) < index);
    if (twin) throw new InputError(`${twin.reference}: another file is named for the same stage and task. Keep one.`);
    const outputs = Object.fromEntries(own.map(({ task, reference }) => [tasks.get(task)!.name, reference]));
    return { name, learned: [], outputs };
  });
  // Stages that are named after their tasks have no numbers to sort by, but a later one was measured on more tasks.
  if (!names.some((name) => /\d$/.test(name) && !benchmarkNamedIn(name))) {
    const measured = ({ name, outputs }: Stage): number => (isInitial(name) ? 0 : Object.keys(outputs!).length);
    stages.sort((a, b) => measured(a) - measured(b));
  }
  const study = { ...emptyStudy(), ...withLearning(stages, [...tasks.values()]) };
  const steps = study.stages.flatMap(({ name, learned }) =>
    learned.length > 0 ? `"${name}" learned ${quotedList(learned)}` : [],
  );
  const order = study.stages.map(({ name }) => name).join(' → ');
  const taken = `The files do not say how they were trained. Taken as ${order}, where ${steps.join('; ')}.`;
  const passed = `Passed over, as no readable predictions or annotations: ${quotedList([...unread.keys()], 3)}.`;
  return { study, openOrder: openOrderOf(stages), notice: unread.size > 0 ? `${taken} ${passed}` : taken };
}
