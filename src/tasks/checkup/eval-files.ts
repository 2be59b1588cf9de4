/** Makes the tasks that score a trainer's eval file, and tells such a file from a training file by its name. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { CONTEXT, CONVERSATION, INSTRUCTION, QUESTION, SYSTEM } from '../../benchmarks/own/columns';
import { promptPartsOf } from '../../benchmarks/own/prompt';
import type { Row } from '../../benchmarks/row';
import { InputError, isInputError } from '../../common/errors';
import { quotedList } from '../../common/words';
import type { SourceFile } from '../../data/files';
import { columnsOf, fitsLayout } from '../../data/tables/columns';
import { isParquet, isTextTable } from '../../data/tables/formats';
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

const PROMPT_COLUMNS = [...QUESTION, ...CONVERSATION, ...SYSTEM, ...INSTRUCTION, ...CONTEXT, 'id', 'tools', 'history'];

function isNamed(word: RegExp, path: string): boolean {
  const words = wordsIn(path);
  return (
    (isTextTable(path) || isParquet(path)) &&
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
  if (rows[0]!.has('rejected')) return [{ ...task, benchmark: 'preference' }];
  const shareIn = (benchmark: string): number => BENCHMARKS[benchmark]!.regroup!(rows).length / rows.length;
  const short = shareIn('short_answer');
  return [
    ...(short === 1 ? [task] : short >= 1 / 2 ? [{ ...task, benchmark: 'short_answer' }] : []),
    also('loss', 'assistant_loss'),
    ...(shareIn('valid_json') > 0 ? [also('JSON', 'valid_json')] : []),
  ];
}

async function tasksOf(file: SourceFile, reference: string): Promise<{ tasks: Task[]; rows: number }> {
  const table = await readTable(file, BENCHMARKS.drift!.layouts, { isExact: true }).catch((error: unknown) =>
    isInputError(error) ? [] : Promise.reject(error),
  );
  const [rows, columns] = [rowsOf(table, file), columnsOf(table)];
  const others = columns.filter((column) => !PROMPT_COLUMNS.includes(column));
  if (rows.length > 0 && others.length === 0 && !rows.some(hasReply))
    return { tasks: [driftTask(reference)], rows: rows.length };
  if (
    rows.length > 0 &&
    !guessBenchmark(table, reference) &&
    !fitsLayout(columns, BENCHMARKS.multiple_choice!.layouts)
  ) {
    throw new InputError(
      `${file.label}: nothing says whether ${quotedList(others, 5)} holds the right answers. If so, name that column ` +
        '"answer". If the file has only prompts, remove the other columns, or give it as --prompts.',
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
