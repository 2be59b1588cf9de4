/** Decides which columns of a grid name things, and which hold scores. That tells a wide table from a long one. */
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import * as names from '../names';
import { isBlank, isNumber } from './cells';
import { filledDown, type Grid } from './grid';

/** A grid, and the positions of its columns by their roles. */
export interface Columns extends Grid {
  /** It holds the rows' names, unless the table says that those are tasks. */
  stage?: number;
  /** If the stages' names repeat, this column tells their sequences apart. */
  sequence?: number;
  task?: number;
  metric?: number;
  filter?: number;
  learned?: number;
  setups: number[];
  /** These hold scores and their standard errors. */
  values: number[];
  leftOut: string[];
}

const TRAINING = /^(loss|entropy|mean_token_accuracy|(rewards|logps|logits)\/.*)$/i;

/** Rising whole numbers that pass this are steps, and not scores. */
const HIGHEST_SCORE = 100;

const cellsIn = ({ body }: Grid, column: number): string[] => body.map(({ cells }) => cells[column] ?? '');
const isText = ({ body }: Grid, column: number): boolean =>
  !body.some(({ cells }) => isNumber(cells[column])) && !body.every(({ cells }) => isBlank(cells[column]));

/** R writes no heading over the rows' names. */
function withCorner(grid: Grid): Grid {
  const { header, body } = grid;
  const width = body.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const isCorner = header[0] === '' || names.roleOf(header[0]!) || names.mentionsStages(header[0]!);
  return width === header.length + 1 && !isCorner && isText(grid, 0) ? { ...grid, header: ['', ...header] } : grid;
}

/** Whether a first column that holds numbers names the rows. */
function numbersTheRows(grid: Grid, column: number): boolean {
  const heading = grid.header[column]!;
  if (heading === '' || names.mentionsStages(heading) || names.isSetting(heading)) return true;
  const counts = cellsIn(grid, column).map((cell) => (/^\d+$/.test(cell) ? Number(cell) : NaN));
  const isRising = counts.length > 1 && counts.slice(1).every((count, row) => count > counts[row]!);
  if (!isRising || names.isBenchmarkName(heading)) return false;
  if (counts.at(-1)! > HIGHEST_SCORE || (counts[0]! <= 1 && counts.at(-1)! <= counts.length)) return true;
  throw new InputError(
    `${grid.label}: "${heading}" may be a task, or the numbers of the stages. ` +
      'Put a column of names before it if it is a task, or else head it "step".',
  );
}

/** Of the columns that may name the stages, picks the one that does, and one that tells sequences apart. */
function stageAmong(grid: Grid, candidates: readonly number[]): Pick<Columns, 'stage' | 'sequence'> {
  const { header, body } = grid;
  const filled = filledDown(body, candidates);
  const distinct = (...columns: number[]): number =>
    new Set(filled.map(({ cells }) => columns.map((column) => cells[column]).join('\n'))).size;
  const progress = candidates.filter((column) => names.marksProgress(header[column]!));
  // If it takes both a method and a step to tell the rows apart, each method is a sequence.
  const areBothNeeded = (a: number, b: number): boolean => distinct(a, b) > Math.max(distinct(a), distinct(b));
  const sequence = candidates.find(
    (own) => !progress.includes(own) && progress.some((step) => areBothNeeded(own, step)),
  );
  // Steps that start again in each epoch do not say how far training has come.
  const epoch = candidates.find((column) => /epoch/i.test(header[column]!));
  const riseAt = (column: number, row: number): number =>
    Number(body[row]!.cells[column]) - Number(body[row - 1]?.cells[column]);
  const restarts = (column: number): boolean =>
    epoch !== undefined && body.some((_, row) => riseAt(column, row) * riseAt(epoch, row) < 0);
  // The column that tells the most rows apart wins. Among equals, names beat steps, and steps beat epochs.
  const merit = (column: number): number =>
    4 * distinct(column) + (isText(grid, column) ? 2 : Number(/step/i.test(header[column]!)));
  const usable = candidates.filter((column) => column !== sequence && !restarts(column));
  return { stage: usable.sort((a, b) => merit(b) - merit(a))[0], sequence };
}

export function columnsOf(written: Grid): Columns {
  const grid = withCorner(written);
  const { header, body } = grid;
  const isWords = header.map((_, column) => isText(grid, column));
  // Past the first column, numbers under "After" or "Model" are scores.
  const roles = header.map((heading, column) => {
    const role = names.roleOf(heading);
    return role === 'stage' && column > 0 && !isWords[column] && !names.marksProgress(heading) ? undefined : role;
  });
  const [hasStage, hasValue] = [roles.includes('stage'), roles.includes('value')];
  // pandas writes its row numbers before the rows' own names.
  const isIndex = header[0] === '' && cellsIn(grid, 0).every((cell) => /^\d+$/.test(cell)) && (isWords[1] || hasStage);
  const first = isIndex ? 1 : 0;
  const all = [...header.keys()].slice(first);
  const having = (role: names.Role): number[] => all.filter((column) => roles[column] === role);
  const labelOf = (role: names.Role): number | undefined =>
    having(role).find((column) => column === first || isWords[column] || hasValue);

  // In a long table, the one column of words that is left holds the tasks, whatever its heading.
  const spare = all.filter((column) => !roles[column] && !names.isSetting(header[column]!) && isWords[column]);
  const named = labelOf('task') ?? (spare.length === 1 && hasValue && hasStage ? spare[0] : undefined);
  // Beside the stages, a column "task" that lists other columns says what each stage was trained on.
  const headings = new Set(header.map(names.keyOf));
  const isTraining = hasStage && cellsIn(grid, named ?? -1).some((cell) => cell && headings.has(names.keyOf(cell)));
  const [task, learned] = isTraining ? [undefined, named] : [named, labelOf('learned')];
  const [metric, filter, setups] = [labelOf('metric'), labelOf('filter'), having('setup')];

  // A first column that has one value for each task only sorts the tasks, as "Category" does.
  const byTask =
    task === undefined || hasValue
      ? []
      : [...groupBy(filledDown(body, [first, task]), ({ cells }) => cells[task]).values()];
  const isCategory =
    byTask.length > 0 && byTask.every((own) => new Set(own.map(({ cells }) => cells[first])).size === 1);
  const varying = having('stage').filter((column) => new Set(cellsIn(grid, column)).size > 1);
  const isFirstFree = first !== task && first !== metric && roles[first] !== 'stage' && !isCategory;
  const isNumbers = cellsIn(grid, first).every((cell) => isNumber(cell) || isBlank(cell));
  const firstNamesRows = isFirstFree && (!isNumbers || (varying.length === 0 && numbersTheRows(grid, first)));
  const { stage, sequence } = stageAmong(grid, [...(firstNamesRows ? [first] : []), ...varying, ...having('stage')]);

  const isLong = stage !== undefined && (task ?? metric) !== undefined && hasValue;
  // Beside a trainer's evaluations, its bare metrics are those of the training batches.
  const isTrainers =
    names.countsSteps(header[stage ?? -1] ?? '') && header.some((own) => /^eval[_/].*loss$/i.test(own));
  function holdsScores(column: number): boolean {
    const heading = header[column]!;
    if (isLong) return roles[column] === 'value' || names.errorOwner(heading) !== undefined;
    if (isTrainers && TRAINING.test(heading)) return false;
    return !isWords[column] && !names.isSummary(heading) && !names.isSetting(heading) && roles[column] !== 'stage';
  }
  const taken = [stage, sequence, task, metric, filter, learned, ...setups];
  const rest = all.filter((own) => !taken.includes(own) && (header[own] !== '' || cellsIn(grid, own).some(isNumber)));
  const leftOut = rest.filter((column) => !holdsScores(column)).map((column) => header[column]!);
  return { ...grid, stage, sequence, task, metric, filter, learned, setups, values: rest.filter(holdsScores), leftOut };
}
