/** From tables to one result. The result keeps their records, so that they can be read in another way later. */
import { InputError } from '../../common/errors';
import { count, quotedList } from '../../common/words';
import type { FileStamp } from '../../data/files';
import { baseName } from '../../data/references';
import { bareResult } from '../../result/bare-result';
import { openQuestions, type Table, type TableChoices } from '../../result/reading';
import type { Result } from '../../result/result';
import { revised, type Revision } from '../../result/revision';
import { stageNames, stemOf } from '../../study/naming';
import { assembled, type Sequence } from '../assemble';
import { oriented } from './orientation';
import { scaled } from './scale';

export interface TableSource {
  table: Table;
  files: FileStamp[];
}

const stagesIn = ({ records }: Table): string[] => [...new Set(records.map(({ stage }) => stage))];

/** Tables of one stage each are the stages of one sequence. Any others are rivals. */
function sequencesIn(sources: readonly TableSource[], labels: string[]): Sequence[] {
  const tables = sources.map(({ table, files }) => ({ ...table, files }));
  if (tables.length === 1 || tables.some((table) => stagesIn(table).length > 1)) return tables;
  const own = tables.map((table) => stagesIn(table)[0]!);
  const names = new Set(own).size === own.length ? own : labels;
  const records = tables.flatMap((table, at) => table.records.map((record) => ({ ...record, stage: names[at]! })));
  const origins = tables.map(({ place, files }, at) => ({
    name: names[at]!,
    model: names[at]!,
    path: labels[at]!,
    place,
    files,
  }));
  return [{ name: tables[0]!.name, records, origins }];
}

function noticesOn({ name, records }: Table): string[] {
  const zeros = records.filter(({ value }) => value === 0).length;
  const mend = 'If that means "not measured", leave those cells empty.';
  return zeros > 0 ? [`${baseName(name)} has ${count(zeros, 'score')} of exactly 0. ${mend}`] : [];
}

function describe(table: Table): string {
  const { name, sequence, records, leftOut } = table;
  const tasks = new Set(records.map(({ task }) => task));
  const size = `${count(stagesIn(table).length, 'stage')} and ${count(tasks.size, 'task')}`;
  const omitted = leftOut.length > 0 ? ` Left out as summaries or settings: ${quotedList(leftOut, 8)}.` : '';
  return `${sequence ? `"${sequence}" in ` : ''}${baseName(name)} was read as ${size}.${omitted}`;
}

export function tablesResult(sources: readonly TableSource[], choices: TableChoices): Result {
  const read = sources.map(({ table }) => table);
  const paths = read.map(({ name }) => name);
  const labels = read.some(({ sequence }) => sequence)
    ? read.map((own) => own.sequence ?? stemOf(own.name))
    : stageNames(paths);
  const placeOf = ({ name }: Table): string => (read.length > 1 ? ` of ${baseName(name)}` : '');
  const upright = read.map((table) => oriented(table, choices.rows, placeOf(table)));
  const inPoints = upright.map(({ table }) => scaled(table, choices.scale, placeOf(table)));
  const tables = inPoints.map(({ table }) => table);
  const first = [...upright, ...inPoints].flatMap(({ decision }) => decision ?? []);
  const ready = tables.map((table, at) => ({ table, files: sources[at]!.files }));
  // Until the rows and the scale are known, one table is enough to ask about.
  const sequences = sequencesIn(openQuestions(first).length > 0 ? ready.slice(0, 1) : ready, labels);
  const { stages, tasks, decisions, notices } = assembled(sequences, labels);
  const rivalry = sequences.length > 1 ? labels.join(' against ') : undefined;
  const result = bareResult({
    title: read.length === 1 ? (read[0]!.title ?? stemOf(paths[0]!)) : rivalry,
    stages,
    tasks,
    reading: tables.map(describe),
    decisions: [...first, ...decisions],
    notices: [...tables.flatMap(noticesOn), ...notices],
  });
  // A result is meant to be shared, so it keeps a folder's name only if that tells two files apart.
  const names = new Set(paths.map(baseName)).size === new Set(paths).size ? paths.map(baseName) : labels;
  const kept = read.map((table, at) => ({ ...table, name: names[at]! }));
  const scale = choices.scale ?? (inPoints.some(({ decision }) => decision) ? 'fractions' : undefined);
  return { ...result, tables: { read: kept, choices, taken: { rows: upright.find(({ rows }) => rows)?.rows, scale } } };
}

/** Applies a revision. One that transposes or scales the tables reads their records anew, and drops earlier edits. */
export function reread(result: Result, { table: chosen, ...revision }: Revision): Result {
  if (!chosen) return revised(result, revision);
  if (!result.tables) throw new InputError('only a table can be turned or given a scale, and this is none.');
  const { read, choices } = result.tables;
  const stamps = result.provenance.stages.flatMap(({ sources }) => sources.flatMap(({ files }) => files));
  const sources = read.map((table) => ({
    table,
    files: stamps.filter(({ name }) => baseName(name) === table.name).slice(0, 1),
  }));
  return revised(tablesResult(sources, { ...choices, ...chosen }), { peak: result.study.peak, ...revision });
}
