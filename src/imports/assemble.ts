/** The one step from records to stages and tasks. What the files leave open becomes a question, and is never guessed. */
import { InputError } from '../common/errors';
import { groupBy } from '../common/groups';
import { quotedList } from '../common/words';
import type { FileStamp } from '../data/files';
import type { Imported, ImportedTask } from '../result/bare-result';
import type { Decision, ScoreRecord, Table } from '../result/reading';
import { unusedName } from '../study/edit';
import { learningByNames, learningOf } from './learning';
import { isScoredAt, measuresOf, type Measure } from './measures';
import { keyOf, saysBase } from './names';
import { orderInTable, orderOfFiles, type Origin } from './order';
import { argument } from './questions';
import { LARGEST, pastLimit } from './tables/grid';

/** The records of one line of training, in points. Several sequences are rivals. */
export interface Sequence extends Pick<Table, 'name' | 'heading' | 'isUnnamed' | 'records'> {
  /** A table has `files`. If each stage came in files of its own, there are `origins` instead. */
  files?: FileStamp[];
  origins?: Origin[];
}

interface Assembled extends Omit<Imported, 'reading'> {
  decisions: Decision[];
  /** They are indexed by task and then by stage. */
  records: (ScoreRecord | undefined)[][];
}

type Row = Imported['stages'][number] & { records: ScoreRecord[] };

/** MME's hundreds would swamp a mean of percentages, and an error rate would spoil it. */
const isAveraged = ({ records, metric = '', name, direction }: Measure): boolean =>
  direction !== 'lower' &&
  (/cider/i.test(name + metric) || [...records.values()].every(({ value }) => (value ?? 0) <= 100));

function rowsOf(sequence: Sequence): { rows: Row[]; decisions: Decision[] } {
  const { records, origins, files = [] } = sequence;
  const byStage = groupBy(records, ({ stage }) => stage);
  if (byStage.size > LARGEST.stages) throw pastLimit(sequence.name);
  const measures = measuresOf(records).filter((own) => own.isHeadline && !own.isPart && !own.isPerplexity);
  const [names, tasks] = [[...byStage.keys()], measures.map(({ task }) => task)];
  const { order, decision } = origins
    ? orderOfFiles(origins)
    : orderInTable(names, learningByNames(names, tasks).size > 0);
  // While the order is open, any stage may turn out to be the first.
  const openers = decision?.question ? order : order.slice(0, 1);
  const isKnown = (own: Measure): boolean => isAveraged(own) && openers.every((stage) => isScoredAt(own, stage));
  const known = measures.filter(isKnown).map(({ task }) => task);
  const learned = learningOf(sequence, order, tasks, known);
  const rows = order.map((name) => ({
    name,
    learned: learned.learning.get(name) ?? [],
    files: origins?.find((origin) => origin.name === name)?.files ?? files,
    records: byStage.get(name) ?? [],
  }));
  return { rows, decisions: order.length > 1 ? [decision!, learned.decision] : [] };
}

function contentOf({ learned, records }: Row): string {
  const scores = records.flatMap(({ task, metric, value }) =>
    value === null ? [] : `${keyOf(task)} ${metric} ${value}`,
  );
  return JSON.stringify([learned.map(keyOf).sort(), scores.sort()]);
}

/** Rivals share their first row if it is the same. Otherwise they start from an empty one. */
function asRivals(
  sequences: readonly Sequence[],
  labels: readonly string[],
  notices: string[],
): ReturnType<typeof rowsOf> {
  const each = sequences.map(rowsOf);
  const first = each[0]!.rows[0]!;
  const sharesBase = each.every((own) => contentOf(own.rows[0]!) === contentOf(first));
  const rows: Row[] = [sharesBase ? first : { name: 'start', learned: [], files: [], records: [] }];
  each.forEach(({ rows: own, decisions }, index) => {
    // No flag can order or mark one rival among others, so its table has to say it.
    const question = decisions.find((decision) => decision.question)?.question;
    const mend = 'Put the row "base" first, and name each later row after the task that it learned.';
    if (question) throw new InputError(`${sequences[index]!.name}: ${question.text} ${mend}`);
    // A_t and F_t allow for only one zero-shot row.
    const isSpare = !sharesBase && own[0]!.learned.length === 0 && saysBase(own[0]!.name);
    if (isSpare) notices.push(`The tables share no base, so the zero-shot row of ${labels[index]} was left out.`);
    own.slice(sharesBase || isSpare ? 1 : 0).forEach((row, step) => {
      const taken = rows.map((other) => other.name);
      const name = unusedName(`${labels[index]}: ${row.name}`, taken);
      const records = row.records.map((record) => ({ ...record, stage: name }));
      rows.push({ ...row, name, records, after: step === 0 && index > 0 ? rows[0]!.name : undefined });
    });
  });
  return { rows, decisions: each.flatMap(({ decisions }) => decisions) };
}

function directionQuestion({ name, totals }: ImportedTask): Decision {
  const scores = totals.filter((total) => total !== null);
  const readings = (['higher', 'lower'] as const).map((direction) => ({
    label: `A ${direction} score is better`,
    example: `the best is ${direction === 'lower' ? Math.min(...scores) : Math.max(...scores)}`,
    flag: `--${direction}-is-better ${argument(name)}`,
    answer: { [`${direction}IsBetter`]: [name] },
  }));
  const text = `Is a higher or a lower "${name}" better? Its name is used both ways.`;
  return { about: 'direction', task: name, question: { text, readings } };
}

function taskOf(measure: Measure, records: readonly (ScoreRecord | undefined)[]): ImportedTask {
  function byStageIfAny<T>(pick: (record: ScoreRecord) => T | null): (T | null)[] | undefined {
    const values = records.map((record) => (record && record.value !== null ? pick(record) : null));
    return values.some((value) => value !== null) ? values : undefined;
  }
  const setups = byStageIfAny(({ setup = {} }) => (Object.keys(setup).length > 0 ? setup : null));
  return {
    name: measure.name,
    isPerplexity: measure.isPerplexity,
    isLowerBetter: measure.direction === 'lower',
    isPart: measure.isPart || undefined,
    scorer: measure.metric,
    shots: Number(setups?.find(Boolean)?.shots) || 0,
    setups,
    errors: byStageIfAny(({ error = -1 }) => (error >= 0 ? error : null)),
    totals: records.map((record) => record?.value ?? null),
  };
}

/** `labels` name the sequences, if there are several. */
export function assembled(sequences: readonly Sequence[], labels: readonly string[] = []): Assembled {
  const notices: string[] = [];
  const [first, areRivals] = [sequences[0]!, sequences.length > 1];
  const { rows, decisions } = areRivals ? asRivals(sequences, labels, notices) : rowsOf(first);
  const measures = measuresOf(areRivals ? rows.flatMap(({ records }) => records) : first.records);
  if (!first.origins && measures.length > LARGEST.tasks) throw pastLimit(first.name);
  const records = measures.map((measure) => rows.map(({ name }) => measure.records.get(name)));
  const tasks = measures.map((measure, task) => taskOf(measure, records[task]!));

  const compared = rows.length > 1 ? tasks.filter(({ isPart }) => !isPart) : [];
  const lone = compared.flatMap(({ name, totals }) =>
    totals.findLastIndex((total) => total !== null) === 0 ? name : [],
  );
  if (lone.length > 0)
    notices.push(`Only "${rows[0]!.name}" has a score on ${quotedList(lone, 3)}, so that cannot be compared.`);
  decisions.push(...compared.filter((task) => !measures[tasks.indexOf(task)]!.direction).map(directionQuestion));

  const headlines = new Map(measures.filter((own) => own.isHeadline).map(({ task, name }) => [keyOf(task), name]));
  const columnsFor = (learned: string[]): string[] => [
    ...new Set(learned.flatMap((task) => headlines.get(keyOf(task)) ?? [])),
  ];
  const stages = rows.map(({ name, after, files, learned }) => ({ name, after, files, learned: columnsFor(learned) }));
  return { stages, tasks, records, decisions, notices };
}
