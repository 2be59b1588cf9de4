/** Which scores are fractions, and become points. */
import { baseName } from '../data/references';
import { groupBy } from '../common/groups';
import type { Decision, Question, ScoreRecord, Table, TableChoices } from '../result/reading';
import { quotedList } from '../common/words';
import { hasOwnScale, isAbsolute } from './names';

const measureOf = ({ task, metric }: ScoreRecord): string => `${task} ${metric ?? ''}`;
const sizesOf = (records: readonly ScoreRecord[]): number[] => records.map(({ value }) => Math.abs(value!));
const hundredfold = (value: number): number => Number((100 * value).toPrecision(12));

export function inPoints<T extends ScoreRecord>(record: T): T {
  const { value, error } = record;
  return { ...record, value: value && hundredfold(value), error: error && hundredfold(error) };
}

/** A CIDEr may pass 1 among fractions. */
function areFractions(records: readonly ScoreRecord[]): boolean {
  const sizes = sizesOf(records);
  const above = sizes.filter((size) => size > 1);
  return (
    records.every(({ isInPoints }) => !isInPoints) &&
    above.length <= sizes.length / 2 &&
    above.every((size) => size < 2)
  );
}

const isSmall = (records: readonly ScoreRecord[]): boolean =>
  records.every(({ value, isInPoints }) => !isInPoints && Math.abs(value!) <= 1) &&
  records.some(({ value }) => !Number.isInteger(value));

function questionOn(name: string, small: readonly ScoreRecord[][], axis: 'stage' | 'task'): Question {
  const names = quotedList([...new Set(small.map(([first]) => first![axis]))], 3);
  const { value, stage, task } = small[0]![0]!;
  const reading = (scale: 'fractions' | 'points', label: string, score: number): Question['readings'][number] => ({
    label,
    example: `"${stage}" scores ${score}% on "${task}"`,
    flag: `--scale ${scale}`,
    answer: { table: { scale } },
  });
  return {
    text: `Has ${baseName(name)} two scales? The scores of ${names} never pass 1, as fractions, and the others are points up to 100.`,
    readings: [
      reading('fractions', 'They are fractions of 1', hundredfold(value!)),
      reading('points', 'They are points too', value!),
    ],
  };
}

export function scaled(
  table: Table,
  chosen: TableChoices['scale'],
  place: string,
): { table: Table; decision?: Decision } {
  if (chosen === 'points')
    return { table, decision: { about: 'scale', ground: 'The scores are points, by your choice.' } };
  const columns = [
    ...groupBy(
      table.records.filter(({ value }) => value),
      measureOf,
    ),
  ];
  const shares = columns.filter(([measure]) => !isAbsolute(measure));
  const pool = shares.flatMap(([measure, records]) => (hasOwnScale(measure) ? [] : records));
  const multiplied = (groups: readonly ScoreRecord[][], ground: string): ReturnType<typeof scaled> => {
    const fractions = new Set(groups.flat());
    const records = table.records.map((record) => (fractions.has(record) ? inPoints(record) : record));
    return { table: { ...table, records }, decision: fractions.size > 0 ? { about: 'scale', ground } : undefined };
  };
  if (areFractions(pool)) {
    const [own, other] = [true, false].map((isOwn) =>
      shares.filter(([measure, records]) => (!hasOwnScale(measure) || areFractions(records)) === isOwn),
    );
    const except = quotedList(
      other!.map(([, [first]]) => first!.task),
      3,
    );
    const ground = `The shares${place} are fractions of 1, and were multiplied by 100${except && `, except ${except}`}.`;
    return multiplied(
      own!.map(([, records]) => records),
      ground,
    );
  }
  const tasks = shares.map(([, records]) => records).filter(isSmall);
  const seen = new Set(tasks.flat());
  const stages = [
    ...groupBy(
      pool.filter((record) => !seen.has(record)),
      ({ stage }) => stage,
    ).values(),
  ].filter(isSmall);
  if (chosen || tasks.length + stages.length === 0) {
    return multiplied([...tasks, ...stages], 'The scores that never pass 1 were multiplied by 100, by your choice.');
  }
  const question = stages.length > 0 ? questionOn(table.name, stages, 'stage') : questionOn(table.name, tasks, 'task');
  return { table, decision: { about: 'scale', question } };
}
