/** Which columns of a grid name things, and which hold scores. That tells a wide table from a long or a turned one. */
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { isBlank, isNumber } from './cell-numbers';
import { filledDown, type Grid } from './grid';
import {
  countsSteps,
  errorOwner,
  isBenchmarkName,
  isSetting,
  isSummary,
  keyOf,
  marksProgress,
  mentionsStages,
  roleOf,
  type Role,
} from '../names';

export interface Columns {
  /** As wide as the rows. */
  header: string[];
  /** The column of the rows' names, where the table does not say that they are tasks. */
  stage?: number;
  /** Where the stages' names repeat: the column that tells their sequences apart. */
  sequence?: number;
  task?: number;
  metric?: number;
  filter?: number;
  learned?: number;
  setups: number[];
  /** Those with numbers: scores, and their standard errors. */
  values: number[];
  leftOut: string[];
}

const TRAINING = /^(loss|entropy|mean_token_accuracy|(rewards|logps|logits)\/.*)$/i;

/** No score that is a whole number at every stage and only ever rises passes this. */
const HIGHEST_SCORE = 100;

/** Whether the first column names the rows although it holds numbers. */
function numbersTheRows(heading: string, cells: readonly string[], label: string): boolean {
  if (heading === '' || mentionsStages(heading) || isSetting(heading)) return true;
  const counts = cells.map((cell) => (/^\d+$/.test(cell) ? Number(cell) : NaN));
  const isRising = counts.length > 1 && counts.slice(1).every((count, row) => count > counts[row]!);
  if (!isRising || isBenchmarkName(heading)) return false;
  if (counts.at(-1)! > HIGHEST_SCORE || (counts[0]! <= 1 && counts.at(-1)! <= counts.length)) return true;
  throw new InputError(
    `${label}: "${heading}" may be a task, or the numbers of the stages. ` +
      'Put a column of names before it if it is a task, or else head it "step".',
  );
}

export function columnsOf({ header: written, body }: Grid, label: string): Columns {
  const cellsIn = (column: number): string[] => body.map(({ cells }) => cells[column] ?? '');
  const isText = (column: number): boolean =>
    !body.some(({ cells }) => isNumber(cells[column] ?? '')) && !cellsIn(column).every(isBlank);
  const width = body.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  // R writes no heading over the rows' names.
  const lacksCorner = width === written.length + 1 && written[0] !== '' && !roleOf(written[0]!) && isText(0);
  const header = lacksCorner && !mentionsStages(written[0]!) ? ['', ...written] : written;
  // Further right, numbers under "After" or "Model" are scores.
  const roles = header.map((heading, column) => {
    const role = roleOf(heading);
    return role === 'stage' && column > 0 && !isText(column) && !marksProgress(heading) ? undefined : role;
  });
  // pandas writes its row numbers before the rows' own names.
  const isIndex =
    header[0] === '' && cellsIn(0).every((cell) => /^\d+$/.test(cell)) && (isText(1) || roles.includes('stage'));
  const all = [...header.keys()].slice(Number(isIndex));
  const first = all[0]!;
  const having = (role: Role): number[] => all.filter((column) => roles[column] === role);
  const labelOf = (role: Role): number | undefined =>
    having(role).find((column) => column === first || isText(column) || having('value').length > 0);

  const headings = new Set(header.map(keyOf));
  // In a long table, the one column of names that is left holds the tasks, whatever its heading.
  const spare = all.filter((column) => !roles[column] && !isSetting(header[column]!) && isText(column));
  const isSpareTask = spare.length === 1 && having('value').length > 0 && having('stage').length > 0;
  const named = labelOf('task') ?? (isSpareTask ? spare[0] : undefined);
  // Beside the stages, a column "task" that lists the other columns says what each stage was trained on.
  const isTraining =
    named !== undefined &&
    having('stage').length > 0 &&
    cellsIn(named).some((cell) => cell && headings.has(keyOf(cell)));
  const [task, metric] = [isTraining ? undefined : named, labelOf('metric')];

  const staged = having('stage').filter((column) => new Set(cellsIn(column)).size > 1);
  // A column under which each task stands once sorts the tasks, as "Category" does, and compares no stages.
  const isCategory =
    task !== undefined &&
    having('value').length === 0 &&
    [...groupBy(filledDown(body, [first, task]), ({ cells }) => cells[task]).values()].every(
      (lines) => new Set(lines.map(({ cells }) => cells[first])).size === 1,
    );
  const isFirstFree = first !== task && first !== metric && roles[first] !== 'stage' && !isCategory;
  const isNames = (): boolean =>
    !cellsIn(first).every((cell) => isNumber(cell) || isBlank(cell)) ||
    (staged.length === 0 && numbersTheRows(header[first]!, cellsIn(first), label));
  const candidates = [...(isFirstFree && isNames() ? [first] : []), ...staged, ...having('stage')];
  const filled = filledDown(body, candidates);
  const distinct = (...columns: number[]): number =>
    new Set(filled.map(({ cells }) => columns.map((column) => cells[column]).join('\n'))).size;
  const isProgress = (column: number): boolean => marksProgress(header[column]!);
  // Each of a method's rows is a stage of its own sequence, where neither column tells the rows apart alone.
  const sequence = candidates.find(
    (column) =>
      !isProgress(column) &&
      candidates.some(
        (other) => isProgress(other) && distinct(column, other) > Math.max(distinct(column), distinct(other)),
      ),
  );
  // Steps that start again in each epoch do not say how far training has come.
  const epoch = candidates.find((column) => /epoch/i.test(header[column]!));
  const riseAt = (column: number, row: number): number =>
    Number(body[row]!.cells[column]) - Number(body[row - 1]?.cells[column]);
  const restarts = (column: number): boolean =>
    epoch !== undefined && body.some((_, row) => riseAt(column, row) * riseAt(epoch, row) < 0);
  // The column that tells the most rows apart. Among equals, names say more than steps, and steps more than epochs.
  const merit = (column: number): number =>
    4 * distinct(column) + (isText(column) ? 2 : Number(/step/i.test(header[column]!)));
  const [stage] = candidates
    .filter((column) => column !== sequence && !restarts(column))
    .sort((a, b) => merit(b) - merit(a));

  const labels = {
    stage,
    sequence,
    task,
    metric,
    filter: labelOf('filter'),
    learned: isTraining ? named : labelOf('learned'),
  };
  const setups = having('setup');
  const taken = new Set([...Object.values(labels), ...setups]);
  const rest = all.filter((column) => !taken.has(column) && (header[column] !== '' || cellsIn(column).some(isNumber)));
  const isLong = stage !== undefined && (task ?? metric) !== undefined && having('value').length > 0;
  // Beside a trainer's evaluations, its bare metrics are those of the training batches.
  const isTrainers =
    stage !== undefined && countsSteps(header[stage]!) && header.some((heading) => /^eval[_/].*loss$/i.test(heading));
  function holdsScores(column: number): boolean {
    const heading = header[column]!;
    if (isLong) return roles[column] === 'value' || errorOwner(heading) !== undefined;
    if (isTrainers && TRAINING.test(heading)) return false;
    return !isText(column) && !isSummary(heading) && !isSetting(heading) && roles[column] !== 'stage';
  }
  const values = rest.filter(holdsScores);
  const kept = new Set(values);
  return {
    header,
    ...labels,
    setups,
    values,
    leftOut: rest.flatMap((column) => (kept.has(column) ? [] : header[column]!)),
  };
}
