/** Makes the tasks that score a trainer's eval file, and tells such a file from a training file by its name. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { ANSWER, CONTEXT, CONVERSATION, INSTRUCTION, OUTPUT, QUESTION, SYSTEM } from '../../benchmarks/own/columns';
import { scorableRows } from '../../benchmarks/own/eval-file';
import { promptPartsOf } from '../../benchmarks/own/prompt';
import type { Row } from '../../benchmarks/row';
import { InputError, isInputError } from '../../common/errors';
import { quotedList } from '../../common/words';
import type { SourceFile } from '../../data/files';
import { columnsOf, fitsLayout } from '../../data/tables/columns';
import { endingOf, isArrow, isParquet, isTextTable } from '../../data/tables/formats';
import { readTable } from '../../data/tables/table';
import { addTask, addTaughtTask } from '../../study/edit';
import { stemOf } from '../../study/naming';
import { isDrift, type Study, type Task } from '../../study/study';
import { rowsOf } from '../data';
import { guessBenchmark, guessTask, wordsIn } from '../guess-task';

/** With no limit in the study, a larger file is sampled. That is enough to rank checkpoints, and takes minutes. */
const MOST_ROWS = 200;

const EVAL_WORD = /^(eval(uation)?|test|val(id|idation)?|dev|held(out)?|holdout)(set|data)?$/;
const TRAIN_WORD = /^train(ing)?(set|data)?$/;
/** Trainers write their own files with these words, as in eval_results.json and training_args.json. */
const LOG_WORD = /^(results?|metrics?|logs?|predictions?|generations?|outputs?|args|config|state|stats|loss)$/;

const ANSWER_COLUMNS = [...ANSWER, ...OUTPUT];
const LABEL_COLUMNS = [...ANSWER_COLUMNS, 'label', 'labels', 'label_text', 'class', 'sentiment', 'intent', 'summary'];
const PROMPT_COLUMNS = [...QUESTION, ...CONVERSATION, ...SYSTEM, ...INSTRUCTION, ...CONTEXT, 'id', 'tools', 'history'];

function isNamed(word: RegExp, path: string): boolean {
  const words = wordsIn(path);
  // A saved data set is a folder.
  const mayBeFolder = ['', 'hf'].includes(endingOf(path));
  return (
    (isTextTable(path) || isParquet(path) || isArrow(path) || mayBeFolder) &&
    words.some((one) => word.test(one)) &&
    !words.some((one) => LOG_WORD.test(one))
  );
}

export const isTrainingFile = (path: string): boolean => isNamed(TRAIN_WORD, path) && !isNamed(EVAL_WORD, path);

export const isEvalFile = (path: string): boolean => isNamed(EVAL_WORD, path) && !isNamed(TRAIN_WORD, path);

/** Of several training files, it is the one whose name shares the most words with the eval file's. */
export function trainingFileOf(evalFile: string, beside: readonly string[]): string | undefined {
  const shared = (path: string): number => wordsIn(path).filter((word) => wordsIn(evalFile).includes(word)).length;
  const others = beside.filter((path) => path !== evalFile && isTrainingFile(path));
  return others.toSorted((a, b) => shared(b) - shared(a))[0];
}

function driftTask(reference: string): Task {
  return { name: `${stemOf(reference)} drift`, benchmark: 'drift', data: reference };
}

const hasReply = (row: Row): boolean => promptPartsOf(row, { needsAnswer: false }).reply !== undefined;

/** The first is the one that says best whether the task was learned. */
function answerTasks(task: Task, rows: readonly Row[]): Task[] {
  if (rows.some((row) => row.hasImage)) return [task];
  const also = (suffix: string, benchmark: string): Task => ({ ...task, name: `${task.name} ${suffix}`, benchmark });
  const { length } = scorableRows(rows);
  const shareIn = (benchmark: string): number => BENCHMARKS[benchmark]!.regroup!(rows).length / length;
  const short = shareIn('short_answer');
  return [
    ...(short === 1 ? [task] : short >= 1 / 2 ? [{ ...task, benchmark: 'short_answer' }] : []),
    also('loss', 'assistant_loss'),
    ...(shareIn('valid_json') > 0 ? [also('JSON', 'valid_json')] : []),
  ];
}

function unclearColumns({ label }: SourceFile, columns: readonly string[], mend: string): InputError {
  return new InputError(
    `${label}: nothing says whether ${quotedList(columns, 5)} holds the right answers. If so, ${mend}`,
  );
}

async function tasksOf(file: SourceFile, reference: string): Promise<{ tasks: Task[]; rows: number }> {
  const layouts = [...BENCHMARKS.drift!.layouts, ...BENCHMARKS.preference!.layouts, ...BENCHMARKS.perplexity!.layouts];
  // A file of any other layout gets its message from the guess below.
  const table = await readTable(file, layouts, { isExact: true }).catch((error: unknown) =>
    isInputError(error) ? [] : Promise.reject(error),
  );
  const [rows, columns] = [rowsOf(table, file), columnsOf(table)];
  const whole = (task: Task): { tasks: Task[]; rows: number } => ({ tasks: [task], rows: rows.length });
  if (fitsLayout(columns, BENCHMARKS.preference!.layouts))
    return whole({ name: stemOf(reference), benchmark: 'preference', data: reference });

  const guess = rows.length > 0 ? guessBenchmark(table, reference) : undefined;
  const labels = columns.filter((column) => LABEL_COLUMNS.includes(column));
  if (guess === 'perplexity' && labels.length > 0)
    throw unclearColumns(
      file,
      labels,
      'name it "answer", and the prompt that the model was trained on "question". If not, remove it.',
    );
  const hasAnswers = columns.some((column) => ANSWER_COLUMNS.includes(column) || column === 'choices');
  if (rows.length > 0 && !hasAnswers && (guess ?? 'question_answer') === 'question_answer' && !rows.some(hasReply)) {
    const others = columns.filter((column) => !PROMPT_COLUMNS.includes(column));
    if (others.length === 0) return whole(driftTask(reference));
    throw unclearColumns(
      file,
      others,
      'name it "answer". If the file has only prompts, remove the other columns, or give it as --prompts.',
    );
  }
  const { task, rows: length } = await guessTask(file, reference);
  return { tasks: task.benchmark === 'question_answer' ? answerTasks(task, rows) : [task], rows: length };
}

const limitFor = ({ limit }: Study, rows: number): number | undefined =>
  limit === undefined && rows > MOST_ROWS ? MOST_ROWS : undefined;

export async function addPromptsFile(study: Study, file: SourceFile, reference: string): Promise<Study> {
  const { length } = await readTable(file, BENCHMARKS.drift!.layouts, { needs: 'a column "prompt" or "messages"' });
  return addTask(study, { ...driftTask(reference), limit: limitFor(study, length) });
}

/** A file with answers tests what the later stages were taught. One with prompts alone measures drift. */
export async function addEvalFile(
  study: Study,
  file: SourceFile,
  reference: string,
  trainData?: string,
): Promise<Study> {
  const { tasks, rows } = await tasksOf(file, reference);
  const limit = limitFor(study, rows);
  return tasks.reduce((grown, task, place) => {
    if (isDrift(task)) return addTask(grown, { ...task, limit });
    return addTaughtTask(grown, { ...task, limit, trainData: place === 0 ? trainData : undefined });
  }, study);
}
