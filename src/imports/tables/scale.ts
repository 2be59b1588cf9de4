/** Decides which of a table's scores are fractions of 1, and turns those into points. */
import { groupBy } from '../../common/groups';
import { quotedList } from '../../common/words';
import { baseName } from '../../data/references';
import type { Decision, Question, ScoreRecord, Table, TableChoices } from '../../result/reading';
import { hasOwnScale, isAbsolute } from '../names';

type Scaled = { table: Table; decision?: Decision };

const measureOf = ({ task, metric }: ScoreRecord): string => `${task} ${metric ?? ''}`;
const hundredfold = (value: number): number => Number((100 * value).toPrecision(12));

/** Multiplies those of `records` by 100 that are in one of the `fractions`. */
export function inPoints(records: readonly ScoreRecord[], fractions: readonly ScoreRecord[][]): ScoreRecord[] {
  const chosen = new Set(fractions.flat());
  return records.map((record) => {
    const { value, error } = record;
    return chosen.has(record)
      ? { ...record, value: value && hundredfold(value), error: error && hundredfold(error) }
      : record;
  });
}

/** A few scores may pass 1 even among fractions, as CIDEr does. */
function areFractions(records: readonly ScoreRecord[]): boolean {
  const above = records.filter(({ value }) => Math.abs(value!) > 1);
  return (
    above.length <= records.length / 2 && records.every(({ value, isInPoints }) => !isInPoints && Math.abs(value!) < 2)
  );
}

const isSmall = (records: readonly ScoreRecord[]): boolean =>
  records.every(({ value, isInPoints }) => !isInPoints && Math.abs(value!) <= 1) &&
  records.some(({ value }) => !Number.isInteger(value));

function questionOn(name: string, small: readonly ScoreRecord[][], axis: 'stage' | 'task'): Question {
  const names = quotedList([...new Set(small.map(([first]) => first![axis]))], 3);
  const { value, stage, task } = small[0]![0]!;
  const readings = (['fractions', 'points'] as const).map((scale) => ({
    label: scale === 'points' ? 'They are points too' : 'They are fractions of 1',
    example: `"${stage}" scores ${scale === 'points' ? value : hundredfold(value!)}% on "${task}"`,
    flag: `--scale ${scale}`,
    answer: { table: { scale } },
  }));
  const cause = `The scores of ${names} never pass 1, as fractions, and the others are points up to 100.`;
  return { text: `Has ${baseName(name)} two scales? ${cause}`, readings };
}

/** `place` names the table in a sentence, if there are several. */
export function scaled(table: Table, chosen: TableChoices['scale'], place: string): Scaled {
  if (chosen === 'points')
    return { table, decision: { about: 'scale', ground: 'The scores are points, by your choice.' } };
  function multiplied(fractions: readonly ScoreRecord[][], ground: string): Scaled {
    if (fractions.length === 0) return { table };
    return { table: { ...table, records: inPoints(table.records, fractions) }, decision: { about: 'scale', ground } };
  }
  const nonzero = table.records.filter(({ value }) => value);
  const columns = [...groupBy(nonzero, measureOf).values()].filter(([first]) => !isAbsolute(measureOf(first!)));
  const ordinary = columns.filter(([first]) => !hasOwnScale(measureOf(first!)));
  if (areFractions(ordinary.flat())) {
    const fractions = columns.filter((own) => ordinary.includes(own) || areFractions(own));
    const others = columns.filter((own) => !fractions.includes(own)).map(([first]) => first!.task);
    const except = others.length > 0 ? `, except ${quotedList(others, 3)}` : '';
    return multiplied(fractions, `The shares${place} are fractions of 1, and were multiplied by 100${except}.`);
  }
  // Among points, a whole column or a whole row that never passes 1 may be in fractions.
  const tasks = columns.filter(isSmall);
  const rest = ordinary.filter((own) => !tasks.includes(own)).flat();
  const stages = [...groupBy(rest, ({ stage }) => stage).values()].filter(isSmall);
  if (chosen || tasks.length + stages.length === 0)
    return multiplied([...tasks, ...stages], 'The scores that never pass 1 were multiplied by 100, by your choice.');
  const question = stages.length > 0 ? questionOn(table.name, stages, 'stage') : questionOn(table.name, tasks, 'task');
  return { table, decision: { about: 'scale', question } };
}
