/** A first guess at the task that a dropped data file is for. The page shows it, and the user can change it. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import type { SourceFile } from '../../data/files';
import { baseName } from '../../data/references';
import { fitsLayout, type TableRow } from '../../data/tables/columns';
import { readTable } from '../../data/tables/table';
import { knownLanguage, type Task } from '../../study/study';

/** A file with no header is taken for the benchmark that its number of columns fits. */
async function readAnyTable(file: SourceFile): Promise<TableRow[]> {
  const benchmarks = Object.values(BENCHMARKS);
  try {
    return await readTable(file, [...new Set(benchmarks.flatMap(({ layouts }) => layouts))]);
  } catch (error) {
    for (const { layouts, unnamedColumns } of benchmarks) {
      const rows =
        unnamedColumns &&
        /\.tsv$/i.test(file.label) &&
        (await readTable(file, layouts, unnamedColumns).catch(() => undefined));
      if (rows) return rows;
    }
    throw error;
  }
}

export async function guessTask(file: SourceFile, reference: string): Promise<Task> {
  const benchmarks = Object.entries(BENCHMARKS);
  const rows = await readAnyTable(file);
  const columns = rows.slice(0, 100).flatMap(({ cells }) => [...cells.keys()]);
  const fitting = benchmarks.filter(([, { layouts }]) => fitsLayout(columns, layouts)).map(([name]) => name);

  const name = baseName(reference).replace(/\.[^.]+$/, '');
  const words = name.toLowerCase().split(/[^\p{L}\d]+/u);
  const named = fitting.find((benchmark) => benchmark.split('_').every((word) => words.includes(word)));
  const language = words.map(knownLanguage).find(Boolean);
  return { name: name || 'task', benchmark: named ?? fitting[0]!, language, data: reference };
}
