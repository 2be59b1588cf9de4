/** Ebbline's own exports. A link and the last column of a CSV file hold the report's outline, so nothing is inferred. */
import * as v from 'valibot';
import { baseName } from '../../data/references';
import { InputError, located } from '../../common/errors';
import type { Result } from '../../result/result';
import { openFragment } from '../../report/exports/links';
import { OUTLINE_COLUMN, outlinedResult, OutlineSchema, type Outline } from '../../report/exports/outline';
import { readGrid, type Grid } from './grid';
import { keyOf } from '../names';
import { cellReader } from './table';

function outlineIn({ header, body }: Grid): Outline | undefined {
  const column = header.findLastIndex((heading) => heading.toLowerCase() === OUTLINE_COLUMN);
  try {
    return v.parse(OutlineSchema, JSON.parse(body.find(({ cells }) => cells[column])?.cells[column] ?? ''));
  } catch {
    return undefined;
  }
}

/** Nothing for any other table, or where stages or tasks were changed since. It is then read as any table is. */
function csvResult(grid: Grid, label: string): Result | undefined {
  const { header, body } = grid;
  const outline = outlineIn(grid);
  if (!outline) return undefined;
  const { stages, tasks } = outline;
  const isLong = header.slice(0, 5).join().toLowerCase() === 'stage,task,learned,items,score';
  const lines = new Map(
    body.map((line) => [
      line.cells
        .slice(0, isLong ? 2 : 1)
        .map(keyOf)
        .join('\n'),
      line,
    ]),
  );
  const lineOf = (stage: string, task: string): Grid['body'][number] | undefined =>
    lines.get(isLong ? `${keyOf(stage)}\n${keyOf(task)}` : keyOf(stage));
  const isIntact =
    body.length === stages.length * (isLong ? tasks.length : 1) &&
    lines.size === body.length &&
    (isLong || header.slice(tasks.length + 1, -1).every((heading) => /^[AF]_t$/i.test(heading))) &&
    tasks.every(
      ({ name }, task) =>
        (isLong || keyOf(header[task + 1] ?? '') === keyOf(name)) && stages.every((stage) => lineOf(stage.name, name)),
    );
  if (!isIntact) return undefined;
  const columns = tasks.map((_, task) => (isLong ? 4 : task + 1));
  const read = cellReader(grid, [...new Set(columns)], label);
  const filled = tasks.map((task, index) => ({
    ...task,
    totals: stages.map(({ name }) => read(lineOf(name, task.name)!, columns[index]!).value),
  }));
  return outlinedResult(
    { ...outline, tasks: filled },
    label,
    `${baseName(label)} is an export of Ebbline, and says how it is read.`,
  );
}

/** `items.csv` and the tables for print lack the branches and the directions, so they would be misread. */
const PARTIAL = /^\W?stage,task,item,score,|Bold: learned at that stage\./;

/** Nothing for any other text. */
export async function ownResult(text: string, label: string): Promise<Result | undefined> {
  if (PARTIAL.test(text)) {
    throw new InputError(
      `${label}: this export holds only a part of its report. Give the result.json or the matrix.csv beside it.`,
    );
  }
  const fragment = /^\s*https?:[^\s#]+(#matrix\/\S+)\s*$/.exec(text)?.[1];
  const linked = fragment && (await located(label, () => openFragment(fragment)));
  if (linked && 'result' in linked) return linked.result;
  return text.toLowerCase().includes(OUTLINE_COLUMN) ? csvResult(readGrid(text, label), label) : undefined;
}
