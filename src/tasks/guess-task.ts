/** Guesses which task a file is for, from its columns and its name. The page shows the guess, and the user can change it. */
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { COMPLETION, CONVERSATION } from '../benchmarks/own/columns';
import { Row } from '../benchmarks/row';
import type { SourceFile } from '../data/files';
import { columnsOf, fitsLayout, type TableRow } from '../data/tables/columns';
import { endingOf } from '../data/tables/formats';
import { readTable } from '../data/tables/table';
import { stemOf } from '../study/naming';
import { knownLanguage, type Task } from '../study/study';

const GUESSED = Object.keys(BENCHMARKS).filter((name) => BENCHMARKS[name]!.isGuessed !== false);

/** A file with no header is taken for the benchmark that its number of columns fits. */
async function readAnyTable(file: SourceFile): Promise<TableRow[]> {
  const benchmarks = GUESSED.map((name) => BENCHMARKS[name]!);
  try {
    return await readTable(file, [...new Set(benchmarks.flatMap(({ layouts }) => layouts))]);
  } catch (error) {
    for (const { layouts, unnamedColumns } of endingOf(file.label) === 'tsv' ? benchmarks : []) {
      const rows =
        unnamedColumns && (await readTable(file, layouts, { unnamed: unnamedColumns }).catch(() => undefined));
      if (rows) return rows;
    }
    throw error;
  }
}

export const letters = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');
const IMAGE_BENCHMARKS = Object.keys(BENCHMARKS).filter((name) => BENCHMARKS[name]!.hasImages && name !== 'caption');

/** The benchmark of images that a name holds or opens with, however it is spelt. */
export function benchmarkNamedIn(text: string, place?: 'opening'): string | undefined {
  return IMAGE_BENCHMARKS.find((name) => letters(text)[place ? 'startsWith' : 'includes'](name));
}

const NO_STAGE =
  /annot|^refs?$|reference|gold|truth|question|caption|^(val|validation|test|testdev|dev|train|data|samples)$/i;

/** Splits the name of a predictions file, `<stage>-<task>`. Both parts may hold hyphens, as in `checkpoint-500-ocr-vqa`. */
export function stageAndTask(reference: string): { stage: string; task: string } | undefined {
  const stem = stemOf(reference);
  const cuts = Array.from(stem.matchAll(/(?<=.)[-_]/g), ({ index }) => ({
    stage: stem.slice(0, index),
    task: stem.slice(index + 1).toLowerCase(),
  }));
  const cut = cuts.find(({ task }) => benchmarkNamedIn(task, 'opening')) ?? (/^\d+-./.test(stem) ? cuts[0] : undefined);
  return cut && !NO_STAGE.test(cut.stage) ? cut : undefined;
}

const rowOf = ({ cells, storedImage }: TableRow): Row => new Row(cells, '', storedImage);

/** So many of a file's first rows are checked against a benchmark. */
const LOOKED_AT = 20;

function fittingBenchmarks(rows: readonly TableRow[]): string[] {
  const [columns, first] = [columnsOf(rows), rows.slice(0, LOOKED_AT).map(rowOf)];
  const fitting = GUESSED.filter((name) => {
    const { layouts, suits } = BENCHMARKS[name]!;
    return fitsLayout(columns, layouts) && (!suits || first.filter(suits).length >= first.length / 2);
  });
  // The vision benchmarks' "answers" are those of ten people, and not a list of right ones.
  const isOfImages =
    !columns.includes('answer') &&
    columns.some((column) => /image|question_id/.test(column)) &&
    fitting.some((name) => BENCHMARKS[name]!.hasImages);
  return fitting.filter((name) => !isOfImages || !BENCHMARKS[name]!.isOwn);
}

/** Knows a benchmark by columns or values that only its official files have. */
export function recognisedBenchmark(rows: readonly TableRow[]): string | undefined {
  return fittingBenchmarks(rows).find((name) => BENCHMARKS[name]!.recognises?.(rowOf(rows[0]!)));
}

export const wordsIn = (reference: string): string[] =>
  stemOf(reference)
    .toLowerCase()
    .split(/[^\p{L}\d]+/u);

export function guessBenchmark(rows: readonly TableRow[], reference: string): string | undefined {
  const [fitting, words] = [fittingBenchmarks(rows), wordsIn(reference)];
  const isNamed = (name: string): boolean =>
    name === benchmarkNamedIn(reference) ||
    (name !== 'caption' && name.split('_').every((word) => words.includes(word)));
  return recognisedBenchmark(rows) ?? fitting.find(isNamed) ?? fitting[0];
}

/** The columns of the files that trainers read. */
const TRAINING_LAYOUTS = [[CONVERSATION], ['prompt', COMPLETION], ['instruction', 'output']];

/** A file in a trainer's format was most likely held out from the training data, so it tests what was taught. */
export async function guessTask(
  file: SourceFile,
  reference: string,
): Promise<{ task: Task; isTaught: boolean; rows: number }> {
  const rows = await readAnyTable(file);
  // A readable file with no guess is a quiz without its choices. Reading it as one tells the user what it lacks.
  const benchmark = guessBenchmark(rows, reference) ?? 'multiple_choice';
  const language = wordsIn(reference).map(knownLanguage).find(Boolean);
  const isTaught = fitsLayout(columnsOf(rows), TRAINING_LAYOUTS);
  return {
    task: { name: stemOf(reference) || 'task', benchmark, language, data: reference },
    isTaught,
    rows: rows.length,
  };
}
