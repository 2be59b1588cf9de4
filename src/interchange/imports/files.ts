/** Tells what other tools' files are, and makes one result of them. */
import { readText, stampOf, type SourceFile } from '../../data/files';
import { documentRows } from '../../data/tables/documents';
import { parseJson } from '../../data/tables/json';
import { InputError } from '../../errors';
import { readResult, type Result } from '../../run/result';
import { bareResult } from './bare-result';
import { importLogs } from './harness';
import { readHarnessResults } from './harness-results';
import type { Log } from './harness-runs';
import { readSamples } from './harness-samples';
import { readGrid } from './grid';
import { importMatrices } from './matrix';

type FileKind = 'result' | 'results' | 'samples' | 'matrix';

const OPENING_BYTES = 2000;
const LARGEST_MATRIX_BYTES = 2e6;

/** Undefined for anything else, and for a table that is not all numbers. */
async function kindOf(file: SourceFile): Promise<FileKind | undefined> {
  const opening = new TextDecoder().decode(await file.read(0, Math.min(file.size, OPENING_BYTES)));
  if (/^\s*\{[^]*"ebbline-result\//.test(opening)) return 'result';
  if (
    /^\s*\{/.test(opening) &&
    (/"results"\s*:\s*\{/.test(opening) ||
      (/results[^/]*\.json$/.test(file.label) && /"(config|versions|n-shot)"/.test(opening)))
  )
    return 'results';
  if (/^\s*[[{][^]*"doc_id"\s*:/.test(opening) || /^\s*\{\s*"args"[^]*"model_args"/.test(opening)) return 'samples';
  if (/^\s*[[{]/.test(opening) || file.size > LARGEST_MATRIX_BYTES || !/\.([ct]sv|md|txt)$/i.test(file.label))
    return undefined;
  try {
    const { rows, columns } = readGrid(await readText(file), file.label);
    return rows.length > 1 && !columns.some((column) => /^(answers?|captions?)$/i.test(column)) ? 'matrix' : undefined;
  } catch {
    return undefined;
  }
}

/** Of the files in a folder or a drop, those that make a report. None where the logs lie beside annotations to score them by. */
export async function reportFilesAmong(files: readonly SourceFile[]): Promise<SourceFile[]> {
  const tables = files.filter(({ label }) => /\.(jsonl?|[ct]sv)$/i.test(label) || files.length === 1);
  const kinds = await Promise.all(tables.map(kindOf));
  const of = (...wanted: FileKind[]): SourceFile[] => tables.filter((_, index) => wanted.includes(kinds[index]!));
  if (kinds.includes('result')) return of('result');
  if (kinds.includes('results') || kinds.every((kind) => kind === 'samples')) return of('results', 'samples');
  return tables.some(({ label }) => /\.jsonl$/i.test(label)) ? [] : of('matrix');
}

async function logsIn(file: SourceFile, kind: FileKind): Promise<Log[]> {
  // Python writes NaN where JSON has no word for it.
  const json = (await readText(file)).replace(/(?<=[^\\]":\s?)(NaN|-?Infinity)(?=\s*[,}])/g, 'null');
  const stamp = await stampOf(file);
  if (kind === 'results') {
    return [{ stamp, results: readHarnessResults(parseJson(json, file.label, 'Copy the file again.'), file.label) }];
  }
  const samples = readSamples(documentRows(json, file.label), file.label);
  return samples ? [{ stamp, samples }] : [];
}

/** `isOrdered` says that the files come in the order of training, as on a command line and not in a drop. */
export async function importFiles(files: readonly SourceFile[], isOrdered = true): Promise<Result> {
  const kinds = await Promise.all(files.map(kindOf));
  const unknown = files.find(({ label }, index) => !kinds[index] && /\.jsonl?$/i.test(label));
  if (unknown) {
    throw new InputError(
      `${unknown.label}: this is no result, matrix or harness log. For predictions, use "ebbline score".`,
    );
  }
  const families = kinds.map((kind = 'matrix') => (kind === 'samples' ? 'results' : kind));
  const odd = families.findIndex((family, index) => family !== families[0] || (family === 'result' && index > 0));
  if (odd >= 0) {
    throw new InputError(
      `${files[odd]!.label} cannot be joined with ${files[0]!.label}. Give one result, or matrices, or harness logs.`,
    );
  }
  if (families[0] === 'result') return readResult(files[0]!);
  if (families[0] === 'matrix') {
    return bareResult(
      importMatrices(
        await Promise.all(files.map(async (file) => ({ text: await readText(file), stamp: await stampOf(file) }))),
      ),
    );
  }
  const logs: Log[] = [];
  for (const [index, file] of files.entries()) logs.push(...(await logsIn(file, kinds[index]!)));
  const imported = await importLogs(logs, isOrdered);
  if (imported.tasks.length > 0) return bareResult(imported);
  throw new InputError(`${files[0]!.label}: it holds no scores. Give the harness's results file with it.`);
}
