/** Tells what other tools' files are, and makes one result of them. */
import { readText, stampOf, type SourceFile } from '../data/files';
import { baseName, folderOf } from '../data/references';
import {
  checkFormat,
  isDelimited,
  isJson,
  isJsonLines,
  isLeftover,
  isParquet,
  isProse,
  isTextTable,
  isWorkbook,
} from '../data/tables/formats';
import { parseJson } from '../data/tables/json';
import { readTable } from '../data/tables/table';
import { InputError, isInputError } from '../common/errors';
import { checkSize } from '../common/limits';
import type { Table } from '../result/reading';
import { readResult, type Result } from '../result/result';
import { fieldOf, folded, withoutTitle } from '../common/spelling';
import { TEXT_EXPORTS } from '../report/exports/files';
import { bareResult } from '../result/bare-result';
import { readGrid } from './tables/grid';
import { readHarnessResults } from './logs/harness-results';
import type { Log } from './logs/harness-runs';
import { readSamples } from './logs/harness-samples';
import { readLighteval } from './logs/lighteval';
import { importLogs } from './logs/logs';
import { isSetting, isSummary, roleOf } from './names';
import { ownResult } from './tables/own-export';
import { TableCellError, tablesIn } from './tables/table';
import { tablesResult, type TableSource } from './tables/tables';
import { trainerTable } from './logs/trainer-state';

type FileKind = 'result' | 'results' | 'samples' | 'trainer' | 'table';

const FAMILIES = { result: 'result', results: 'log', samples: 'log', trainer: 'table', table: 'table' };
/** These hold text that is no table, so a table with such a column is data or predictions. */
const DATA_COLUMN = /^(answers?|captions?|questions?|prompt|text|labels?|predictions?|(question|image|doc)[_ ]?id)$/i;

const OPENING_BYTES = 2000;
/** A log whose keys were sorted has its prompts before its `doc_id`. */
const LOG_OPENING_BYTES = 2 ** 16;

async function openingOf(file: SourceFile): Promise<string> {
  const length = /samples_[^\\/]*$/i.test(file.label) ? LOG_OPENING_BYTES : OPENING_BYTES;
  return new TextDecoder().decode(await file.read(0, Math.min(file.size, length)));
}

async function matrixText(file: SourceFile): Promise<string> {
  checkSize(file, 'matrix');
  return readText(file);
}

/** By its opening. Undefined for anything else, which may be a matrix. */
async function kindOf(file: SourceFile): Promise<Exclude<FileKind, 'table'> | undefined> {
  const opening = await openingOf(file);
  if (isDelimited(file.label)) return /(^|[,;\t])[" ]{0,2}doc_id"?[,;\t\r\n]/im.test(opening) ? 'samples' : undefined;
  const json = withoutTitle(opening).trimStart();
  if (/^\{[^]*"ebbline-result\//.test(json)) return 'result';
  if (json.startsWith('{') && /"log_history"\s*:/i.test(json)) return 'trainer';
  const isNamedResults = /results[^\\/]*\.json$/i.test(file.label) && /"(config|versions|n-shot)"/i.test(json);
  if (json.startsWith('{') && (/"(results|config_general)"\s*:\s*\{/i.test(json) || isNamedResults)) return 'results';
  return /^[[{][^]*"doc_id"\s*:|^\{\s*"args"[^]*"model_args"/i.test(json) ? 'samples' : undefined;
}

/** Its header, and whether it is a sound table of scores. Nothing where it is not even close to one. */
async function tryTable(file: SourceFile): Promise<{ header: string; isSound: boolean } | undefined> {
  try {
    const text = await matrixText(file);
    if (await ownResult(text, file.label)) return { header: file.label, isSound: true };
    const grid = readGrid(text, file.label);
    const header = folded(grid.header.join());
    if (grid.header.some((heading) => DATA_COLUMN.test(heading))) return { header, isSound: false };
    const [{ records, leftOut }] = tablesIn(grid, file.label) as [Table];
    // Columns of other text are settings in a table that names its stages or tasks. Elsewhere they are the fields of data.
    const isScores = grid.header.some(roleOf) || leftOut.every((name) => isSetting(name) || isSummary(name));
    return { header, isSound: isScores && records.length > 1 };
  } catch (error) {
    if (!isInputError(error)) throw error;
    return error instanceof TableCellError ? { header: folded(error.header.join()), isSound: false } : undefined;
  }
}

/** The sound tables, and their rivals with a faulty cell, which must be refused and not passed over. */
async function tablesAmong(files: readonly SourceFile[]): Promise<SourceFile[]> {
  const tables = files.filter(({ label }) => isDelimited(label) || isProse(label));
  const tried = await Promise.all(tables.map(tryTable));
  const headers = tried.flatMap((table) => (table?.isSound ? table.header : []));
  return tables.filter((_, index) => headers.includes(tried[index]?.header ?? ''));
}

/** The files of one export say the same, so the fullest speaks for the others. */
function withoutCopies(files: readonly SourceFile[]): SourceFile[] {
  const names = Object.keys(TEXT_EXPORTS);
  const rankOf = ({ label }: SourceFile): number =>
    /^(link\.txt|report\.html|.*\.(svg|png))$/.test(baseName(label)) ? names.length : names.indexOf(baseName(label));
  const exported = files.filter((file) => rankOf(file) >= 0);
  return files.filter(
    (file) => !exported.some((other) => folderOf(other.label) === folderOf(file.label) && rankOf(other) < rankOf(file)),
  );
}

/** Of the files in a folder or a drop, those that make a report. None where the logs lie beside annotations to score them by. */
export async function reportFilesAmong(all: readonly SourceFile[]): Promise<SourceFile[]> {
  const files = withoutCopies(all.filter(({ label }) => !isLeftover(label)));
  const tables = files.filter(({ label }) => isTextTable(label) || files.length === 1);
  if (!files.some(({ label }) => isTextTable(label) || isParquet(label))) {
    files.filter(({ label }) => isWorkbook(label)).forEach(({ label }) => checkFormat(label));
  }
  const kinds = await Promise.all(tables.map(kindOf));
  const of = (...wanted: FileKind[]): SourceFile[] => tables.filter((_, index) => wanted.includes(kinds[index]!));
  if (kinds.includes('result')) return of('result');
  if (kinds.includes('results') || kinds.every((kind) => kind === 'samples')) return of('results', 'samples');
  if (files.length === 1 && kinds[0] === 'trainer') return files;
  return tables.some(({ label }) => isJsonLines(label)) ? [] : tablesAmong(tables.filter((_, index) => !kinds[index]));
}

async function jsonIn(file: SourceFile): Promise<unknown> {
  return parseJson(withoutTitle(await readText(file)), file.label, 'Copy the file again.');
}

async function logsIn(file: SourceFile, kind: FileKind, place: number | undefined): Promise<Log[]> {
  const { label } = file;
  if (kind === 'results') {
    const value = await jsonIn(file);
    const read = fieldOf(value, 'config_general') ? readLighteval : readHarnessResults;
    return [{ stamp: await stampOf(file), place, results: read(value, label) }];
  }
  const samples = readSamples(await readTable(file, [['doc_id']], undefined, 'a doc_id'), label);
  return samples ? [{ stamp: await stampOf(file), place, samples }] : [];
}

/** A file that is of no other kind is taken for a table, if it can be one. */
async function checkedKindOf(file: SourceFile): Promise<FileKind> {
  checkFormat(file.label);
  const kind = await kindOf(file);
  if (kind) return kind;
  if (!isJson(file.label) && !isParquet(file.label)) return matrixText(file).then(() => 'table');
  // Text that is too long or in another encoding looks like nothing, and has a message of its own.
  if (isJson(file.label)) await readText(file);
  throw new InputError(
    `${file.label}: this is no result, matrix or harness log. For predictions, use "ebbline score".`,
  );
}

/**
 * The result may hold open questions: see `checkSettled`. `given` says that the files come in the order of training, as in
 * the library and not in a drop. On a command line it has each file's argument, since the files of a folder have no order.
 */
export async function importFiles(
  all: readonly SourceFile[],
  given: boolean | ReadonlyMap<SourceFile, number> = true,
): Promise<Result> {
  const files = withoutCopies(all);
  const places = files.map((file, at) => (given === true ? at : given === false ? undefined : given.get(file)));
  const kinds = await Promise.all(files.map(checkedKindOf));
  const family = FAMILIES[kinds[0]!];
  const odd = kinds.findIndex((kind, index) => FAMILIES[kind] !== family || (kind === 'result' && index > 0));
  if (odd >= 0) {
    throw new InputError(
      `${files[odd]!.label} cannot be joined with ${files[0]!.label}. Give one result, or matrices, or harness logs.`,
    );
  }
  if (family === 'result') return readResult(files[0]!);
  if (family === 'log') {
    const logs: Log[] = [];
    for (const [index, file] of files.entries()) logs.push(...(await logsIn(file, kinds[index]!, places[index])));
    const imported = await importLogs(logs);
    if (imported) return bareResult(imported);
    throw new InputError(`${files[0]!.label}: it holds no scores. Give the harness's results file with it.`);
  }
  const sources: TableSource[] = [];
  for (const [index, file] of files.entries()) {
    const text = kinds[index] === 'table' ? await matrixText(file) : undefined;
    const own = text && files.length === 1 && (await ownResult(text, file.label));
    if (own) return own;
    const tables =
      text === undefined
        ? [trainerTable(await jsonIn(file), file.label)]
        : tablesIn(readGrid(text, file.label), file.label);
    const stamp = await stampOf(file);
    sources.push(...tables.map((table) => ({ table: { ...table, place: places[index] }, files: [stamp] })));
  }
  return tablesResult(sources, {});
}
