/** Tables to a result. It keeps their records, so that they can be read in another way later. */
import type { FileStamp } from '../../data/files';
import { baseName } from '../../data/references';
import { InputError } from '../../common/errors';
import { openQuestions, type Table, type TableChoices } from '../../result/reading';
import type { Result } from '../../result/result';
import { revised, type Revision } from '../../result/revision';
import { stageNames, stemOf } from '../../study/naming';
import { count, quotedList } from '../../common/words';
import { assembled, type Sequence } from '../assemble';
import { bareResult } from '../../result/bare-result';
import { oriented } from './orientation';
import { scaled } from '../scale';

export interface TableSource {
  table: Table;
  files: FileStamp[];
}

const stagesIn = ({ records }: Table): string[] => [...new Set(records.map(({ stage }) => stage))];

/** Tables of one stage each are the stages of one sequence. Any others are rivals. */
function sequencesIn(tables: readonly Table[], labels: string[], stamps: FileStamp[][]): Sequence[] {
  if (tables.length === 1 || tables.some((table) => stagesIn(table).length > 1)) {
    return tables.map((table, index) => ({ ...table, filesOf: () => stamps[index]! }));
  }
  const own = tables.map((table) => stagesIn(table)[0]!);
  const names = new Set(own).size === own.length ? own : labels;
  return [
    {
      name: tables[0]!.name,
      records: tables.flatMap(({ records }, index) => records.map((record) => ({ ...record, stage: names[index]! }))),
      filesOf: (stage) => stamps[names.indexOf(stage)]!,
      origins: names.map((name, at) => ({ name, model: name, path: labels[at]!, place: tables[at]!.place })),
    },
  ];
}

function noticesOn({ name, records }: Table): string[] {
  const zeros = records.filter(({ value }) => value === 0).length;
  const mend = 'If that means "not measured", leave those cells empty.';
  return zeros > 0 ? [`${baseName(name)} has ${count(zeros, 'score')} of exactly 0. ${mend}`] : [];
}

function describe(table: Table): string {
  const size = `${count(stagesIn(table).length, 'stage')} and ${count(new Set(table.records.map(({ task }) => task)).size, 'task')}`;
  const leftOut =
    table.leftOut.length > 0 ? ` Left out as summaries or settings: ${quotedList(table.leftOut, 8)}.` : '';
  return `${table.sequence ? `"${table.sequence}" in ` : ''}${baseName(table.name)} was read as ${size}.${leftOut}`;
}

export function tablesResult(sources: readonly TableSource[], choices: TableChoices): Result {
  const read = sources.map(({ table }) => table);
  const placeOf = ({ name }: Table): string => (read.length > 1 ? ` of ${baseName(name)}` : '');
  const turned = read.map((table) => oriented(table, choices.rows, placeOf(table)));
  const inPoints = turned.map(({ table }) => scaled(table, choices.scale, placeOf(table)));
  const tables = inPoints.map(({ table }) => table);
  const labels = read.some(({ sequence }) => sequence)
    ? read.map(({ name, sequence = stemOf(name) }) => sequence)
    : stageNames(read.map(({ name }) => name));
  const first = [...turned, ...inPoints].flatMap(({ decision }) => decision ?? []);
  // Until the rows and the scale are known, one table is enough to ask about.
  const isOpen = openQuestions(first).length > 0;
  const sequences = sequencesIn(
    isOpen ? tables.slice(0, 1) : tables,
    labels,
    sources.map(({ files }) => files),
  );
  const { stages, tasks, decisions, notices } = assembled(sequences, labels);
  const result = bareResult({
    title:
      tables.length === 1
        ? (tables[0]!.title ?? stemOf(tables[0]!.name))
        : sequences.length > 1
          ? labels.join(' against ')
          : undefined,
    stages,
    tasks,
    reading: tables.map(describe),
    decisions: [...first, ...decisions],
    notices: [...tables.flatMap(noticesOn), ...notices],
  });
  // A result is meant to be shared, so it keeps no folder's name that it does not need.
  const names = read.map(({ name }) => baseName(name));
  const kept = read.map((table, index) => ({
    ...table,
    name: (new Set(names).size === new Set(read.map(({ name }) => name)).size ? names : labels)[index]!,
  }));
  const isScaled = inPoints.some(({ decision }) => decision);
  const taken = {
    rows: turned.find(({ rows }) => rows)?.rows,
    scale: choices.scale ?? (isScaled ? 'fractions' : undefined),
  };
  return { ...result, tables: { read: kept, choices, taken } };
}

/** A choice on the tables reads their records anew, and so drops what was changed of the result. */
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
