/** A table's records, be it wide, long or turned, an OpenCompass summary or a trainer's log. */
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import type { ScoreRecord, Table } from '../../result/reading';
import { stemOf } from '../../study/naming';
import { errorIn, isBlank, isNumber, numeralIn, numeralReader } from './cell-numbers';
import { filledDown, LARGEST, pastLimit, type Grid, type Line } from './grid';
import { countsSteps, errorOwner, isSetting, isSummary, keyOf, roleOf } from '../names';
import { columnsOf, type Columns } from './table-columns';

/** A fault in one row or cell of what is otherwise a table of scores. */
export class TableCellError extends InputError {
  constructor(
    readonly header: readonly string[],
    message: string,
  ) {
    super(message);
  }
}

type Fault = (line: Line, text: string) => TableCellError;
type Entry = [record: ScoreRecord, line: Line];

type CellReader = (line: Line, column: number) => Pick<ScoreRecord, 'value' | 'error' | 'isInPoints'>;

const faultIn =
  (header: readonly string[], label: string): Fault =>
  (line, text) =>
    new TableCellError(header, `${label}, line ${line.number}: ${text}`);

/** `values` are the columns of numbers, whose custom decides what a comma means. */
export function cellReader({ header, body }: Grid, values: readonly number[], label: string): CellReader {
  const fault = faultIn(header, label);
  const valueOf = numeralReader(body.flatMap(({ cells }) => values.flatMap((at) => numeralIn(cells[at] ?? '') ?? [])));
  return (line, column) => {
    const cell = line.cells[column] ?? '';
    if (isBlank(cell)) return { value: null };
    const numeral = numeralIn(cell);
    if (numeral === undefined) {
      const place = `"${cell.slice(0, 60)}" under "${header[column]}"`;
      throw fault(line, `${place} is not a number. Mend it, or leave the cell empty.`);
    }
    const [value, spread] = [valueOf(numeral), errorIn(cell)];
    if (value === undefined) {
      const mark = numeral.includes(',') ? 'comma' : 'point';
      throw fault(line, `the ${mark} in "${cell}" may mark thousands or decimals. Remove it, or add a decimal place.`);
    }
    const isInPoints = cell.includes('%') || header[column]!.includes('%');
    return { value, error: spread ? valueOf(spread) : undefined, isInPoints: isInPoints || undefined };
  };
}

/** A column's heading gives the stage, the task or the metric: whichever the row does not name. */
function entriesOf(body: Line[], columns: Columns, label: string): Entry[] {
  const { header, stage, task, metric, filter, learned, setups, values } = columns;
  const read = cellReader({ header, body }, values, label);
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
    function place(column: number): Pick<ScoreRecord, 'stage' | 'task' | 'metric'> {
      const [heading, subject] = [header[column]!, at(task)?.replace(/^- /, '')];
      const own = at(stage) ?? String(row + 1);
      if (stage === undefined && (task ?? metric) !== undefined) {
        return {
          stage: isBare[column] ? stemOf(label) : heading,
          task: subject ?? measure ?? '',
          metric: subject && measure,
        };
      }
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

/** One record for each cell. A row of standard errors goes into the row that it belongs to. */
function merged(entries: readonly Entry[], fault: Fault): ScoreRecord[] {
  const cells = new Map<string, ScoreRecord>();
  const keys = new Map<string, { key: string; isError: boolean }>();
  function known(name = ''): { key: string; isError: boolean } {
    if (!keys.has(name)) keys.set(name, { key: keyOf(errorOwner(name) ?? name), isError: !!errorOwner(name) });
    return keys.get(name)!;
  }
  const [errors, spellings] = [new Map<string, number | null>(), new Map<string, string>()];
  for (const [record, line] of entries) {
    const [stage, task, metric] = [known(record.stage), known(record.task), known(record.metric)];
    const key = `${stage.key}\n${task.key}\n${metric.key}`;
    const earlier = cells.get(key)?.value ?? null;
    // A stage is spelled as it first was.
    if (!stage.isError)
      record.stage = spellings.get(stage.key) ?? spellings.set(stage.key, record.stage).get(stage.key)!;
    if (stage.isError || task.isError || metric.isError) errors.set(key, record.value);
    else if (earlier === null) cells.set(key, record);
    else if (record.value !== null && record.value !== earlier) {
      const subject = `"${record.stage}" has a second score on "${record.task}"`;
      throw fault(line, `${subject}. Keep one, or give each stage and each task a name of its own.`);
    }
  }
  for (const [key, error] of errors) if (cells.has(key)) cells.get(key)!.error = error ?? undefined;
  return [...cells.values()];
}

function checkHeader({ header, values }: Columns, label: string): void {
  const names = values.map((column) => header[column]!).filter((name) => errorOwner(name) !== '');
  const twice = [...groupBy(names, keyOf).values()].find(({ length }) => length > 1)?.[1];
  const fault = names.includes('') ? 'a column has no name' : twice && `two columns are named "${twice}"`;
  if (fault) throw new InputError(`${label}: ${fault}. Give each task a column with a name of its own.`);
}

/** One table, or one for each sequence where a column such as "method" tells several apart. */
export function tablesIn(grid: Grid, label: string): Table[] {
  const columns = columnsOf(grid, label);
  const { header, stage, sequence, task, metric, values } = columns;
  const fault = faultIn(header, label);
  if (values.length > 2 * LARGEST.tasks) throw pastLimit(label);
  const wide = grid.body.find(({ cells }) => cells.length > header.length);
  if (wide) {
    const sizes = `it has ${wide.cells.length} cells under ${header.length} headings`;
    throw fault(wide, `${sizes}. With decimal commas, part the cells with semicolons or tabs.`);
  }
  checkHeader(columns, label);

  const isLong = stage !== undefined && task !== undefined;
  const heading = header[stage ?? task ?? metric ?? -1];
  const nameOf = ({ cells }: Line): string => cells[task ?? stage ?? metric ?? -1] ?? '';
  const measureOf = ({ cells }: Line): string => cells[metric ?? -1] ?? '';
  // A row may well be named "final step" or "more tokens", so only a setting's bare name counts there.
  const isAside = (name: string): boolean => isSetting(name) && (stage === undefined || isLong || !/[-_ ]/.test(name));
  const isLeftOut = (line: Line): boolean =>
    isSummary(nameOf(line)) ||
    isSummary(line.cells[stage ?? -1] ?? '') ||
    isAside(nameOf(line)) ||
    isSetting(measureOf(line));
  // A trainer logs its training loss on rows of their own, and a table of tasks has headings between its rows.
  const mayBeEmpty = stage !== undefined && !countsSteps(heading!);
  // A row of units has no name and no number.
  const isFilled = (line: Line, column: number): boolean =>
    nameOf(line) === '' ? isNumber(line.cells[column] ?? '') : !isBlank(line.cells[column] ?? '');
  const filled = filledDown(grid.body, [sequence, task, (task ?? metric) === undefined ? undefined : stage]);
  const body = filled.filter(
    (line) =>
      !isLeftOut(line) && (values.some((column) => isFilled(line, column)) || (mayBeEmpty && nameOf(line) !== '')),
  );
  if (new Set(body.map(nameOf)).size > 2 * LARGEST.stages) throw pastLimit(label);
  const leftOut = [...new Set([...columns.leftOut, ...filled.filter(isLeftOut).map(nameOf)])].filter(Boolean);

  const isSteps = stage !== undefined && body.every(({ cells }) => isNumber(cells[stage] ?? ''));
  const hasErrors = values.some((column) => errorOwner(header[column]!) !== undefined);
  const isSaid = isLong || heading === undefined || (metric !== undefined && (task ?? stage) !== undefined);
  const isCounted = isSteps && heading !== '';
  const hint = isCounted || (hasErrors && stage !== undefined) ? 'stages' : undefined;
  // The records of a table that may be turned always take its rows for the stages.
  const asRows = { ...columns, stage: stage ?? task ?? metric, task: undefined, metric: undefined };
  const isTurnable = !isSaid && !values.some((column) => roleOf(header[column]!) === 'value');
  const tables = Array.from(
    groupBy(body, ({ cells }) => cells[sequence ?? -1]),
    ([own, lines]): Table => {
      const entries = entriesOf(lines, isTurnable ? asRows : columns, label);
      const unnamed = entries.find(([record]) => record.task === '');
      if (unnamed) throw fault(unnamed[1], 'its task has no name. Give it one.');
      return {
        name: label,
        sequence: own,
        title: grid.title,
        records: merged(entries, fault),
        layout: isTurnable ? { corner: heading, hint } : undefined,
        // Numbers under a heading in another language, such as "Schritt", are steps.
        heading: isCounted && !roleOf(heading!) ? 'step' : header[stage ?? -1],
        isUnnamed: heading === undefined || undefined,
        leftOut,
      };
    },
  );
  if (tables.some(({ records }) => records.some(({ value }) => value !== null))) return tables;
  throw new InputError(
    `${label}: it holds only summaries and settings. Give each task a column with a name of its own.`,
  );
}
