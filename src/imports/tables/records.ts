/** Turns a grid into records, whether it is wide, long or transposed, an OpenCompass summary or a trainer's log. */
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import type { ScoreRecord, Table } from '../../result/reading';
import { stemOf } from '../../study/naming';
import { countsSteps, errorOwner, isSetting, isSummary, keyOf, roleOf } from '../names';
import { errorIn, isBlank, isFormulaError, isNumber, numeralIn, numeralReader } from './cells';
import { columnsOf, type Columns } from './columns';
import { filledDown, LARGEST, pastLimit, TableCellError, type Grid, type Line } from './grid';

type Entry = [record: ScoreRecord, line: Line];
type CellReader = (line: Line, column: number) => Pick<ScoreRecord, 'value' | 'error' | 'isInPoints'>;

const FORMULA_ERROR = "is a spreadsheet's error. Mend its formula, or leave the cell empty.";

/** `values` are the columns of numbers, which together decide what a comma means. */
export function cellReader(grid: Grid, values: readonly number[]): CellReader {
  const { header, body } = grid;
  const valueOf = numeralReader(body.flatMap(({ cells }) => values.flatMap((at) => numeralIn(cells[at] ?? '') ?? [])));
  return (line, column) => {
    const cell = line.cells[column] ?? '';
    if (isBlank(cell)) return { value: null };
    const numeral = numeralIn(cell);
    if (numeral === undefined) {
      const fault = isFormulaError(cell) ? FORMULA_ERROR : 'is not a number. Mend it, or leave the cell empty.';
      throw new TableCellError(grid, line, `"${cell.slice(0, 60)}" under "${header[column]}" ${fault}`);
    }
    const [value, spread] = [valueOf(numeral), errorIn(cell)];
    if (value === undefined) {
      const fault = `the ${numeral.includes(',') ? 'comma' : 'point'} in "${cell}" may mark thousands or decimals`;
      throw new TableCellError(grid, line, `${fault}. Remove it, or add a decimal place.`);
    }
    const isInPoints = cell.includes('%') || header[column]!.includes('%');
    return { value, error: spread ? valueOf(spread) : undefined, isInPoints: isInPoints || undefined };
  };
}

/** A column's heading gives the stage, the task or the metric: whichever the row does not name. */
function entriesOf(columns: Columns): Entry[] {
  const { label, header, body, stage, task, metric, filter, learned, setups, values } = columns;
  const read = cellReader(columns, values);
  const owners = header.map(errorOwner);
  const scores = values.filter((column) => owners[column] === undefined);
  const byKey = new Map(scores.map((column) => [keyOf(header[column]!), column]));
  const ownerOf = (column: number): number | undefined =>
    owners[column] ? byKey.get(keyOf(owners[column])) : scores.findLast((own) => own < column);
  const errors = new Map(values.flatMap((column) => (owners[column] === undefined ? [] : [[ownerOf(column), column]])));
  const isBare = header.map((heading) => roleOf(heading) === 'value');
  // TensorBoard names what it exports in the file's name alone.
  const tag = /-tag-(.+)/.exec(stemOf(label))?.[1];
  const isOpenCompass = header.slice(0, 4).join().toLowerCase() === 'dataset,version,metric,mode';

  return body.flatMap((line, row) => {
    const at = (column: number | undefined): string | undefined => line.cells[column ?? -1] || undefined;
    const measure = [at(metric), at(filter)].filter((part) => part && !isBlank(part)).join(', ') || undefined;
    const setup = setups.flatMap((column) => (at(column) ? [[header[column]!.toLowerCase(), at(column)!]] : []));
    const taught = new Set(at(learned)?.split(/[,;]/).map(keyOf));
    const arrow = line.cells.find((cell) => /^[↑↓]$/.test(cell));
    const stated = {
      ...(setup.length > 0 && { setup: Object.fromEntries(setup) as Record<string, string> }),
      ...(arrow && { isLowerBetter: arrow === '↓' }),
      ...(isOpenCompass && { isInPoints: true }),
    };
    const [subject, own] = [at(task)?.replace(/^- /, ''), at(stage) ?? String(row + 1)];
    function place(column: number): Pick<ScoreRecord, 'stage' | 'task' | 'metric'> {
      const heading = header[column]!;
      if (stage === undefined && (task ?? metric) !== undefined)
        return {
          stage: isBare[column] ? stemOf(label) : heading,
          task: subject ?? measure ?? '',
          metric: subject && measure,
        };
      if (task !== undefined) return { stage: own, task: subject ?? '', metric: isBare[column] ? measure : heading };
      if (isBare[column] && (measure ?? tag)) return { stage: own, task: (measure ?? tag)! };
      return { stage: own, task: heading, metric: measure };
    }
    return scores.map((column): Entry => {
      const entry: ScoreRecord = Object.assign(place(column), read(line, column), stated);
      if (errors.has(column)) entry.error = read(line, errors.get(column)!).value ?? undefined;
      if (learned !== undefined) entry.isLearned = taught.has('TRUE') || taught.has(keyOf(entry.task));
      return [entry, line];
    });
  });
}

/** Gives one record for each cell. A row of standard errors goes into the row that it belongs to. */
function recordsOf(columns: Columns): ScoreRecord[] {
  const entries = entriesOf(columns);
  const cells = new Map<string, ScoreRecord>();
  const errors = new Map<string, number | null>();
  const spellings = new Map<string, string>();
  // A large table has few names and many cells, so each name is examined once.
  const examined = new Map<string, { key: string; isError: boolean }>();
  function examine(line: Line, name = ''): { key: string; isError: boolean } {
    if (examined.has(name)) return examined.get(name)!;
    if (isFormulaError(name)) throw new TableCellError(columns, line, `the name "${name}" ${FORMULA_ERROR}`);
    return examined.set(name, { key: keyOf(errorOwner(name) ?? name), isError: !!errorOwner(name) }).get(name)!;
  }
  for (const [record, line] of entries) {
    if (record.task === '') throw new TableCellError(columns, line, 'its task has no name. Give it one.');
    const [stage, task, metric] = [
      examine(line, record.stage),
      examine(line, record.task),
      examine(line, record.metric),
    ];
    const key = `${stage.key}\n${task.key}\n${metric.key}`;
    const earlier = cells.get(key)?.value ?? null;
    // A stage keeps its first spelling.
    if (!stage.isError) spellings.set(stage.key, (record.stage = spellings.get(stage.key) ?? record.stage));
    if (stage.isError || task.isError || metric.isError) errors.set(key, record.value);
    else if (earlier === null) cells.set(key, record);
    else if (record.value !== null && record.value !== earlier) {
      const mend = 'Keep one, or give each stage and each task a name of its own.';
      throw new TableCellError(columns, line, `"${record.stage}" has a second score on "${record.task}". ${mend}`);
    }
  }
  for (const [key, error] of errors) if (cells.has(key)) cells.get(key)!.error = error ?? undefined;
  return [...cells.values()];
}

const ownColumns = (label: string, fault: string): InputError =>
  new InputError(`${label}: ${fault}. Give each task a column with a name of its own.`);

function checkShape(columns: Columns): void {
  const { label, header, body, values } = columns;
  if (values.length > 2 * LARGEST.tasks) throw pastLimit(label);
  const wide = body.find(({ cells }) => cells.length > header.length);
  if (wide) {
    const sizes = `it has ${wide.cells.length} cells under ${header.length} headings`;
    throw new TableCellError(columns, wide, `${sizes}. With decimal commas, part the cells with semicolons or tabs.`);
  }
  const names = values.map((column) => header[column]!).filter((name) => errorOwner(name) !== '');
  if (names.includes('')) throw ownColumns(label, 'a column has no name');
  const twice = [...groupBy(names, keyOf).values()].find(({ length }) => length > 1);
  if (twice) throw ownColumns(label, `two columns are named "${twice[1]}"`);
}

/** Leaves out the rows that hold summaries, settings, units or headings. */
function withScoreRows(columns: Columns): Columns {
  const { header, stage, sequence, task, metric, values } = columns;
  const nameOf = ({ cells }: Line): string => cells[task ?? stage ?? metric ?? -1] ?? '';
  // A stage may well be named "final step" or "more tokens", so only a setting's bare name counts there.
  const namesStages = stage !== undefined && task === undefined;
  const isLeftOut = (line: Line): boolean =>
    isSummary(nameOf(line)) ||
    isSummary(line.cells[stage ?? -1] ?? '') ||
    (isSetting(nameOf(line)) && !(namesStages && /[-_ ]/.test(nameOf(line)))) ||
    isSetting(line.cells[metric ?? -1] ?? '');
  // A trainer logs its training loss on rows of their own, and a table of tasks has headings between its rows.
  const mayBeEmpty = stage !== undefined && !countsSteps(header[stage]!);
  // A row of units has no name and no number.
  const hasContent = (line: Line): boolean =>
    nameOf(line) === ''
      ? values.some((column) => isNumber(line.cells[column]))
      : mayBeEmpty || values.some((column) => !isBlank(line.cells[column]));
  const filled = filledDown(columns.body, [sequence, task, (task ?? metric) === undefined ? undefined : stage]);
  const body = filled.filter((line) => !isLeftOut(line) && hasContent(line));
  if (new Set(body.map(nameOf)).size > 2 * LARGEST.stages) throw pastLimit(columns.label);
  const leftOut = [...new Set([...columns.leftOut, ...filled.filter(isLeftOut).map(nameOf)])].filter(Boolean);
  return { ...columns, body, leftOut };
}

/** Gives one table, or one for each sequence if a column such as "method" tells several apart. */
export function tablesIn(grid: Grid): Table[] {
  const all = columnsOf(grid);
  checkShape(all);
  const { label, title, header, body, stage, sequence, task, metric, values, leftOut } = withScoreRows(all);
  // A table can be transposed if a single column names its rows, and the headings of its scores are names too.
  const [rowNames, ...others] = [stage, task, metric].filter((column) => column !== undefined);
  const corner = header[rowNames ?? -1];
  const isTransposable =
    corner !== undefined && others.length === 0 && !values.some((own) => roleOf(header[own]!) === 'value');
  const isCounted = stage !== undefined && corner !== '' && body.every(({ cells }) => isNumber(cells[stage]));
  const hasErrors = stage !== undefined && values.some((column) => errorOwner(header[column]!) !== undefined);
  // The records of such a table take its rows for the stages, until `oriented` has decided.
  const columns = isTransposable ? { ...all, stage: rowNames, task: undefined, metric: undefined } : all;
  const sequences = groupBy(body, ({ cells }) => cells[sequence ?? -1]);
  const tables = Array.from(sequences, ([own, lines]): Table => ({
    name: label,
    sequence: own,
    title,
    records: recordsOf({ ...columns, body: lines }),
    layout: isTransposable ? { corner, hint: isCounted || hasErrors ? 'stages' : undefined } : undefined,
    // Numbers under a heading in another language, such as "Schritt", are steps.
    heading: isCounted && !roleOf(corner!) ? 'step' : header[stage ?? -1],
    isUnnamed: corner === undefined || undefined,
    leftOut,
  }));
  if (tables.some(({ records }) => records.some(({ value }) => value !== null))) return tables;
  throw ownColumns(label, 'it holds only summaries and settings');
}
