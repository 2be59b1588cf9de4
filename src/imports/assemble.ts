/** The one step from records to a result. What the files leave open becomes a question, and is never filled in. */
import type { FileStamp } from '../data/files';
import { InputError } from '../common/errors';
import { groupBy } from '../common/groups';
import type { Decision, ScoreRecord, Table } from '../result/reading';
import { unusedName } from '../study/edit';
import { quotedList } from '../common/words';
import type { Imported, ImportedTask } from '../result/bare-result';
import { LARGEST, pastLimit } from './tables/grid';
import { learningByNames, learningOf } from './learning';
import { measuresOf, type Measure } from './measures';
import { keyOf, saysBase } from './names';
import { orderInTable, orderOfFiles, type Origin } from './order';
import { argument } from './questions';

/** The records of one line of training, in points. Several are rivals. */
export interface Sequence<T extends ScoreRecord = ScoreRecord> extends Pick<Table, 'name' | 'heading' | 'isUnnamed'> {
  records: T[];
  filesOf: (stage: string) => FileStamp[];
  /** Where each stage came in files of its own. */
  origins?: Origin[];
}

export interface Assembled<T extends ScoreRecord> extends Omit<Imported, 'reading'> {
  decisions: Decision[];
  /** By task and stage. */
  records: (T | ScoreRecord | undefined)[][];
}

type Row = Imported['stages'][number] & { records: ScoreRecord[] };

/** MME's hundreds would swamp a mean of percentages, and so would an error rate spoil it. */
const isAveraged = ({ records, metric = '', name, isHeadline, direction }: Measure): boolean =>
  isHeadline &&
  direction !== 'lower' &&
  (/cider/i.test(name + metric) || [...records.values()].every(({ value }) => (value ?? 0) <= 100));

function rowsOf(sequence: Sequence): { rows: Row[]; decisions: Decision[] } {
  const byStage = groupBy(sequence.records, ({ stage }) => stage);
  const measures = measuresOf(sequence.records).filter(({ isPart, isHeadline }) => isHeadline && !isPart);
  if (byStage.size > LARGEST.stages) throw pastLimit(sequence.name);
  const [names, tasks] = [[...byStage.keys()], measures.filter(({ isPerplexity }) => !isPerplexity)];
  const taskNames = tasks.map(({ task }) => task);
  const { order, decision } = sequence.origins
    ? orderOfFiles(sequence.origins)
    : orderInTable(names, learningByNames(names, taskNames).size > 0);
  // While the order is open, any stage may turn out to be the first.
  const openers = decision?.question ? order : order.slice(0, 1);
  const known = tasks.filter(
    (own) => isAveraged(own) && openers.every((stage) => (own.records.get(stage)?.value ?? null) !== null),
  );
  const learned = learningOf(
    sequence,
    order,
    taskNames,
    known.map(({ task }) => task),
  );
  const rows = order.map((name) => ({
    name,
    learned: learned.learning.get(name) ?? [],
    files: sequence.filesOf(name),
    records: byStage.get(name) ?? [],
  }));
  return { rows, decisions: order.length > 1 ? [...(decision ? [decision] : []), learned.decision] : [] };
}

/** Rivals share their first row where it is the same, and else start from an empty one. */
function asRivals(sequences: readonly Row[][], labels: readonly string[], notices: string[]): Row[] {
  const opening = ([first]: readonly Row[]): string =>
    JSON.stringify([
      first!.learned.map(keyOf).sort(),
      first!.records
        .flatMap(({ task, metric, value }) => (value === null ? [] : `${keyOf(task)} ${metric} ${value}`))
        .sort(),
    ]);
  const sharesBase = sequences.every((own) => opening(own) === opening(sequences[0]!));
  const rows: Row[] = [sharesBase ? sequences[0]![0]! : { name: 'start', learned: [], files: [], records: [] }];
  sequences.forEach((own, index) => {
    // A_t and F_t know of one zero-shot row only.
    const isSpare = !sharesBase && own[0]!.learned.length === 0 && saysBase(own[0]!.name);
    if (isSpare) notices.push(`The tables share no base, so the zero-shot row of ${labels[index]} was left out.`);
    own.slice(Number(sharesBase || isSpare)).forEach((row, step) => {
      const name = unusedName(
        `${labels[index]}: ${row.name}`,
        rows.map((other) => other.name),
      );
      const records = row.records.map((record) => ({ ...record, stage: name }));
      rows.push({ ...row, name, records, after: step === 0 && index > 0 ? rows[0]!.name : undefined });
    });
  });
  return rows;
}

function directionQuestion({ name }: Measure, totals: readonly (number | null)[]): Decision {
  const scores = totals.filter((total) => total !== null);
  const readings = (['higher', 'lower'] as const).map((direction) => ({
    label: `A ${direction} score is better`,
    example: `the best is ${direction === 'lower' ? Math.min(...scores) : Math.max(...scores)}`,
    flag: `--${direction}-is-better ${argument(name)}`,
    answer: direction === 'lower' ? { lowerIsBetter: [name] } : { higherIsBetter: [name] },
  }));
  const text = `Is a higher or a lower "${name}" better? Its name is used both ways.`;
  return { about: 'direction', task: name, question: { text, readings } };
}

function taskOf(measure: Measure, records: readonly (ScoreRecord | undefined)[]): ImportedTask {
  const ifAny = <V>(pick: (record: ScoreRecord) => V | undefined): (V | null)[] | undefined => {
    const values = records.map((record) => (record && record.value !== null ? (pick(record) ?? null) : null));
    return values.some((value) => value !== null) ? values : undefined;
  };
  const setups = ifAny(({ setup }) => (setup && Object.keys(setup).length > 0 ? setup : undefined));
  return {
    name: measure.name,
    isPerplexity: measure.isPerplexity,
    isLowerBetter: measure.direction === 'lower',
    isPart: measure.isPart || undefined,
    scorer: measure.metric,
    shots: Number(setups?.find(Boolean)?.shots) || 0,
    setups,
    errors: ifAny(({ error }) => (error! >= 0 ? error : undefined)),
    totals: records.map((record) => record?.value ?? null),
  };
}

/** No flag can order or mark one rival among others, so its table has to say it. */
function checkRival(decisions: readonly Decision[], label: string): void {
  const { question } = decisions.find((decision) => decision.question) ?? {};
  if (!question) return;
  throw new InputError(
    `${label}: ${question.text} Put the row "base" first, and name each later row after the task that it learned.`,
  );
}

export function assembled<T extends ScoreRecord>(
  sequences: readonly Sequence<T>[],
  labels: readonly string[] = [],
): Assembled<T> {
  const notices: string[] = [];
  const each = sequences.map(rowsOf);
  if (each.length > 1) each.forEach(({ decisions }, index) => checkRival(decisions, sequences[index]!.name));
  const rows =
    each.length > 1
      ? asRivals(
          each.map((own) => own.rows),
          labels,
          notices,
        )
      : each[0]!.rows;
  const all = each.length > 1 ? rows.flatMap(({ records }) => records) : sequences[0]!.records;
  const measures = measuresOf(all);
  if (!sequences[0]!.origins && measures.length > LARGEST.tasks) throw pastLimit(sequences[0]!.name);
  const records = measures.map((measure) => rows.map(({ name }) => measure.records.get(name)));
  const tasks = measures.map((measure, task) => taskOf(measure, records[task]!));

  const lone = tasks.filter(
    ({ isPart, totals }) => !isPart && totals.filter((total) => total !== null).length === 1 && totals[0] !== null,
  );
  if (lone.length > 0 && rows.length > 1) {
    const names = quotedList(
      lone.map(({ name }) => name),
      3,
    );
    notices.push(`Only "${rows[0]!.name}" has a score on ${names}, so that cannot be compared.`);
  }
  const headlines = new Map(
    measures.flatMap(({ task, name, isHeadline }) => (isHeadline ? [[keyOf(task), name]] : [])),
  );
  const undirected = measures.flatMap((measure, task) =>
    measure.direction || measure.isPart || rows.length < 2 ? [] : directionQuestion(measure, tasks[task]!.totals),
  );
  return {
    stages: rows.map(({ name, after, files, learned }) => ({
      name,
      after,
      files,
      learned: [...new Set(learned.flatMap((task) => headlines.get(keyOf(task)) ?? []))],
    })),
    tasks,
    records,
    decisions: [...each.flatMap(({ decisions }) => decisions), ...undirected],
    notices,
  };
}
