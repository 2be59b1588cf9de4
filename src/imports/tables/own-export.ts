/** Ebbline's own exports. A link and the last column of a CSV file hold the report's outline, so nothing is inferred. */
import * as v from 'valibot';
import { InputError, located } from '../../common/errors';
import { baseName } from '../../data/references';
import { openFragment } from '../../report/exports/links';
import { OUTLINE_COLUMN, outlinedResult, OutlineSchema, type Outline } from '../../report/exports/outline';
import type { Result } from '../../result/result';
import { keyOf } from '../names';
import { readGrid, type Grid, type Line } from './grid';
import { cellReader } from './records';

function outlineIn({ header, body }: Grid): Outline | undefined {
  const column = header.findLastIndex((heading) => heading.toLowerCase() === OUTLINE_COLUMN);
  try {
    return v.parse(OutlineSchema, JSON.parse(body.find(({ cells }) => cells[column])?.cells[column] ?? ''));
  } catch {
    return undefined;
  }
}

/** It gives undefined for any other table, or if stages or tasks were edited. That is then read as any table is. */
function csvResult(grid: Grid): Result | undefined {
  const { label, header, body } = grid;
  const outline = outlineIn(grid);
  if (!outline) return undefined;
  const { stages, tasks } = outline;
  // `cells.csv` has a row for each score, and `matrix.csv` one for each stage.
  const isLong = header.slice(0, 5).join().toLowerCase() === 'stage,task,learned,items,score';
  const rowKey = (stage = '', task = ''): string => (isLong ? `${keyOf(stage)}\n${keyOf(task)}` : keyOf(stage));
  const lines = new Map<string, Line>(body.map((line) => [rowKey(line.cells[0], line.cells[1]), line]));
  const hasColumns =
    tasks.every(({ name }, task) => keyOf(header[task + 1] ?? '') === keyOf(name)) &&
    header.slice(tasks.length + 1, -1).every((heading) => /^[AF]_t$/i.test(heading));
  const hasRows =
    body.length === stages.length * (isLong ? tasks.length : 1) &&
    lines.size === body.length &&
    tasks.every((task) => stages.every((stage) => lines.has(rowKey(stage.name, task.name))));
  if (!hasRows || !(isLong || hasColumns)) return undefined;
  const columns = tasks.map((_, task) => (isLong ? 4 : task + 1));
  const read = cellReader(grid, [...new Set(columns)]);
  for (const [at, task] of tasks.entries())
    task.totals = stages.map(({ name }) => read(lines.get(rowKey(name, task.name))!, columns[at]!).value);
  return outlinedResult(outline, label, `${baseName(label)} is an export of Ebbline, and says how it is read.`);
}

/** `items.csv` and the tables for print lack the branches and the directions, so they would be misread. */
const PARTIAL = /^\W?stage,task,item,score,|In brackets: 95\\?% intervals\.|The scores have no error bars\./;

/** It gives undefined for any other text. */
export async function ownResult(text: string, label: string): Promise<Result | undefined> {
  const mend = 'Give the result.json or the matrix.csv beside it.';
  if (PARTIAL.test(text)) throw new InputError(`${label}: this export holds only a part of its report. ${mend}`);
  const fragment = /^\s*(?:https?:[^\s#]+)?(#matrix\/\S+)/.exec(text)?.[1];
  const linked = fragment && (await located(label, () => openFragment(fragment)));
  if (linked && 'result' in linked) return linked.result;
  return text.toLowerCase().includes(OUTLINE_COLUMN) ? csvResult(readGrid(text, label)) : undefined;
}
