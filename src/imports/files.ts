/** The door of this folder. It tells what other tools' files are, reads them into records, and makes one result. */
import { InputError, isInputError } from '../common/errors';
import { checkSize } from '../common/limits';
import { folded, withoutTitle } from '../common/spelling';
import { readText, stampOf, type SourceFile } from '../data/files';
import { baseName, folderOf } from '../data/references';
import * as formats from '../data/tables/formats';
import { TEXT_EXPORTS } from '../report/exports/files';
import type { Table } from '../result/reading';
import { readResult, type Result } from '../result/result';
import type { LogFile } from './logs/runs';
import { logsResult } from './logs/logs';
import { isSetting, isSummary, roleOf } from './names';
import { harnessSamples } from './readers/harness-samples';
import type { Reader } from './readers/reader';
import { resultsFile } from './readers/results-file';
import { trainerState } from './readers/trainer-state';
import { readGrid, TableCellError, type Grid } from './tables/grid';
import { ownResult } from './tables/own-export';
import { tablesIn } from './tables/records';
import { tablesResult, type TableSource } from './tables/tables';

/** The first that recognises a file reads it. A file that none recognises is read as a table of scores. */
const READERS = [trainerState, resultsFile, harnessSamples];

/** A table with such a column holds data or predictions. */
const DATA_COLUMN = /^(answers?|captions?|questions?|prompt|text|labels?|predictions?|(question|image|doc)[_ ]?id)$/i;

const OPENING_BYTES = 2000;
/** A log whose keys were sorted has its prompts before its `doc_id`. */
const LOG_OPENING_BYTES = 2 ** 16;

interface Recognised {
  file: SourceFile;
  /** A result is Ebbline's own, and needs no reader. */
  kind?: Reader['kind'] | 'result';
  reader?: Reader;
}

async function recognise(file: SourceFile): Promise<Recognised> {
  const { label, size } = file;
  const length = /samples_[^\\/]*$/i.test(label) ? LOG_OPENING_BYTES : OPENING_BYTES;
  const text = new TextDecoder().decode(await file.read(0, Math.min(size, length)));
  const json = formats.isDelimited(label) ? '' : withoutTitle(text).trimStart();
  if (/^\{[^]*"ebbline-result\//.test(json)) return { file, kind: 'result' };
  const reader = READERS.find((own) => own.recognises({ label, text, json }));
  return { file, kind: reader?.kind, reader };
}

async function tableText(file: SourceFile): Promise<string> {
  const { label } = file;
  if (formats.isJson(label) || formats.isParquet(label)) {
    // JSON that is too long or in another encoding was not recognised for that reason, which reading it reports.
    if (formats.isJson(label)) await readText(file);
    throw new InputError(`${label}: this is no result, matrix or harness log. For predictions, use "ebbline score".`);
  }
  checkSize(file, 'matrix');
  return readText(file);
}

function holdsScores(grid: Grid): boolean {
  if (grid.header.some((heading) => DATA_COLUMN.test(heading))) return false;
  const [{ records, leftOut }] = tablesIn(grid) as [Table];
  // If a table names its stages or tasks, its other text is settings. If not, that text is the fields of data.
  const isScores = grid.header.some(roleOf) || leftOut.every((name) => isSetting(name) || isSummary(name));
  return isScores && records.length > 1;
}

/** Gives a file's header, if it has one, and whether the file is a table of scores with no fault. */
async function tryTable(file: SourceFile): Promise<{ header?: string; isSound?: boolean }> {
  try {
    const text = await tableText(file);
    if (await ownResult(text, file.label)) return { header: file.label, isSound: true };
    const grid = readGrid(text, file.label);
    return { header: folded(grid.header.join()), isSound: holdsScores(grid) };
  } catch (error) {
    if (!isInputError(error)) throw error;
    return error instanceof TableCellError ? { header: folded(error.header.join()) } : {};
  }
}

/** Picks the sound tables, and their rivals with a faulty cell, which must be refused and not passed over. */
async function tablesAmong(files: readonly SourceFile[]): Promise<SourceFile[]> {
  const tables = files.filter(({ label }) => formats.isDelimited(label) || formats.isProse(label));
  const tried = await Promise.all(tables.map(tryTable));
  return tables.filter((_, at) => tried.some(({ header, isSound }) => isSound && header === tried[at]!.header));
}

/** The files of one export say the same, so only the fullest of them is kept. */
function withoutCopies(files: readonly SourceFile[]): SourceFile[] {
  const names = Object.keys(TEXT_EXPORTS);
  const rankOf = ({ label }: SourceFile): number =>
    /^(link\.txt|report\.html|.*\.(svg|png))$/.test(baseName(label)) ? names.length : names.indexOf(baseName(label));
  const exported = files.filter((file) => rankOf(file) >= 0);
  return files.filter(
    (file) => !exported.some((other) => folderOf(other.label) === folderOf(file.label) && rankOf(other) < rankOf(file)),
  );
}

/** Picks the files of a folder or a drop that make a report. Logs beside annotations make none: they are scored anew. */
export async function reportFilesAmong(all: readonly SourceFile[]): Promise<SourceFile[]> {
  const files = withoutCopies(all.filter(({ label }) => !formats.isLeftover(label)));
  if (!files.some(({ label }) => formats.isTextTable(label) || formats.isParquet(label)))
    for (const { label } of files) if (formats.isWorkbook(label)) formats.checkFormat(label);
  const texts = files.filter(({ label }) => formats.isTextTable(label) || files.length === 1);
  const found = await Promise.all(texts.map(recognise));
  const ofKind = (...kinds: Recognised['kind'][]): SourceFile[] =>
    texts.filter((_, at) => kinds.includes(found[at]!.kind));
  if (files.length === 1 && found[0]!.kind) return files;
  if (ofKind('result').length > 0) return ofKind('result');
  if (ofKind('results').length > 0 || ofKind('samples').length === texts.length) return ofKind('results', 'samples');
  return texts.some(({ label }) => formats.isJsonLines(label)) ? [] : tablesAmong(ofKind(undefined));
}

/**
 * The result may hold open questions, which `answered` settles or throws. If `given` is true, the files are in the order
 * of training. A map gives each file's place among a command's arguments, which the files of one folder share.
 */
export async function importFiles(
  all: readonly SourceFile[],
  given: boolean | ReadonlyMap<SourceFile, number> = true,
): Promise<Result> {
  const files = withoutCopies(all);
  for (const { label } of files) formats.checkFormat(label);
  const found = await Promise.all(files.map(recognise));
  const texts = await Promise.all(found.map(({ file, kind }) => (kind ? '' : tableText(file))));
  const families = found.map(({ kind = 'table' }) => (kind === 'samples' ? 'results' : kind));
  const odd = files.find((_, at) => at > 0 && (families[at] !== families[0] || families[at] === 'result'));
  const [first, mend] = [files[0]!, 'Give one result, or matrices, or harness logs.'];
  if (odd) throw new InputError(`${odd.label} cannot be joined with ${first.label}. ${mend}`);
  if (families[0] === 'result') return readResult(first);
  const own = files.length === 1 && (await ownResult(texts[0]!, first.label));
  if (own) return own;

  const sources: TableSource[] = [];
  const logs: LogFile[] = [];
  for (const [at, { file, reader }] of found.entries()) {
    const { tables = [], log } = (await reader?.read(file)) ?? { tables: tablesIn(readGrid(texts[at]!, file.label)) };
    const place = given === true ? at : given === false ? undefined : given.get(file);
    const stamp = await stampOf(file);
    sources.push(...tables.map((table) => ({ table: { ...table, place }, files: [stamp] })));
    if (log) logs.push({ ...log, stamp, place });
  }
  if (sources.length > 0) return tablesResult(sources, {});
  if (logs.some(({ scores, samples }) => scores?.length || samples)) return logsResult(logs);
  throw new InputError(`${first.label}: it holds no scores. Give the harness's results file with it.`);
}
