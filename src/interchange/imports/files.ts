/** Tells what other tools' files are, and makes one result of them. */
import { readText, stampOf, type FileStamp, type SourceFile } from '../../data/files';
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
} from '../../data/tables/formats';
import { parseJson } from '../../data/tables/json';
import { readTable } from '../../data/tables/table';
import { InputError, isInputError } from '../../errors';
import { checkSize } from '../../limits';
import { readResult, type Result } from '../../run/result';
import { folded, withoutTitle } from '../../spelling';
import { bareResult } from './bare-result';
import { importLogs } from './harness';
import { readHarnessResults } from './harness-results';
import type { Log } from './harness-runs';
import { readSamples } from './harness-samples';
import { GridCellError, readGrid } from './grid';
import { importMatrices } from './matrix';

type FileKind = 'result' | 'results' | 'samples' | 'matrix';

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
async function kindOf(file: SourceFile): Promise<Exclude<FileKind, 'matrix'> | undefined> {
  const opening = await openingOf(file);
  if (isDelimited(file.label)) return /(^|[,;\t])[" ]{0,2}doc_id"?[,;\t\r\n]/im.test(opening) ? 'samples' : undefined;
  const json = withoutTitle(opening).trimStart();
  if (/^\{[^]*"ebbline-result\//.test(json)) return 'result';
  const isNamedResults = /results[^\\/]*\.json$/i.test(file.label) && /"(config|versions|n-shot)"/i.test(json);
  if (json.startsWith('{') && (/"results"\s*:\s*\{/i.test(json) || isNamedResults)) return 'results';
  return /^[[{][^]*"doc_id"\s*:|^\{\s*"args"[^]*"model_args"/i.test(json) ? 'samples' : undefined;
}

/** The tables that are all numbers, and their rivals with a faulty cell, which must be refused and not passed over. */
async function matricesAmong(files: readonly SourceFile[]): Promise<SourceFile[]> {
  const tables = files.filter(({ label }) => isDelimited(label) || isProse(label));
  const readings = await Promise.all(
    tables.map((file) =>
      matrixText(file)
        .then((text) => readGrid(text, file.label))
        .catch((error: unknown) => (isInputError(error) ? error : Promise.reject(error))),
    ),
  );
  const headers = readings.map((grid) =>
    'rows' in grid && grid.rows.length > 1 && !grid.columns.some((column) => /^(answers?|captions?)$/i.test(column))
      ? folded(grid.columns.join())
      : undefined,
  );
  return tables.filter((_, index) => {
    const reading = readings[index];
    return (
      headers[index] !== undefined ||
      (reading instanceof GridCellError && headers.includes(folded(reading.columns.join())))
    );
  });
}

/** Of the files in a folder or a drop, those that make a report. None where the logs lie beside annotations to score them by. */
export async function reportFilesAmong(all: readonly SourceFile[]): Promise<SourceFile[]> {
  const files = all.filter(({ label }) => !isLeftover(label));
  const tables = files.filter(({ label }) => isTextTable(label) || files.length === 1);
  if (!files.some(({ label }) => isTextTable(label) || isParquet(label))) {
    files.filter(({ label }) => isWorkbook(label)).forEach(({ label }) => checkFormat(label));
  }
  const kinds = await Promise.all(tables.map(kindOf));
  const of = (...wanted: FileKind[]): SourceFile[] => tables.filter((_, index) => wanted.includes(kinds[index]!));
  if (kinds.includes('result')) return of('result');
  if (kinds.includes('results') || kinds.every((kind) => kind === 'samples')) return of('results', 'samples');
  return tables.some(({ label }) => isJsonLines(label))
    ? []
    : matricesAmong(tables.filter((_, index) => !kinds[index]));
}

async function logsIn(file: SourceFile, kind: FileKind): Promise<Log[]> {
  const { label } = file;
  if (kind === 'results') {
    const value = parseJson(withoutTitle(await readText(file)), label, 'Copy the file again.');
    return [{ stamp: await stampOf(file), results: readHarnessResults(value, label) }];
  }
  const samples = readSamples(await readTable(file, [['doc_id']], undefined, 'a doc_id'), label);
  return samples ? [{ stamp: await stampOf(file), samples }] : [];
}

/** `isOrdered` says that the files come in the order of training, as on a command line and not in a drop. */
export async function importFiles(files: readonly SourceFile[], isOrdered = true): Promise<Result> {
  for (const { label } of files) checkFormat(label);
  const kinds = await Promise.all(files.map(kindOf));
  const matrices: { text: string; stamp: FileStamp }[] = [];
  for (const file of files.filter((_, index) => !kinds[index])) {
    // Text that is too long or in another encoding looks like nothing, and has a message of its own.
    if (isJson(file.label)) await readText(file);
    if (isJson(file.label) || isParquet(file.label)) {
      throw new InputError(
        `${file.label}: this is no result, matrix or harness log. For predictions, use "ebbline score".`,
      );
    }
    matrices.push({ text: await matrixText(file), stamp: await stampOf(file) });
  }
  const families = kinds.map((kind): FileKind => (kind === 'samples' ? 'results' : (kind ?? 'matrix')));
  const odd = families.findIndex((family, index) => family !== families[0] || (family === 'result' && index > 0));
  if (odd >= 0) {
    throw new InputError(
      `${files[odd]!.label} cannot be joined with ${files[0]!.label}. Give one result, or matrices, or harness logs.`,
    );
  }
  if (families[0] === 'result') return readResult(files[0]!);
  if (families[0] === 'matrix') return bareResult(importMatrices(matrices));
  const logs: Log[] = [];
  for (const [index, file] of files.entries()) logs.push(...(await logsIn(file, kinds[index]!)));
  const imported = await importLogs(logs, isOrdered);
  if (imported.tasks.length > 0) return bareResult(imported);
  throw new InputError(`${files[0]!.label}: it holds no scores. Give the harness's results file with it.`);
}
