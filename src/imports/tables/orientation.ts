/** Whether a table's rows are its stages or its tasks. All the evidence must agree. */
import { baseName } from '../../data/references';
import type { Decision, Question, ScoreRecord, Table, TableChoices } from '../../result/reading';
import { isBenchmarkName, keyOf, mentionsStages, roleOf, saysBase, saysTrained, stageNumberIn, stepIn } from '../names';
import { abridged } from '../questions';

type Rows = NonNullable<TableChoices['rows']>;

/** "FT on GQA" is a stage, and "MMLU (zero-shot)" is none. */
const looksLikeStage = (name: string): boolean =>
  saysTrained(name) ||
  (!isBenchmarkName(name) && (saysBase(name) || !!stepIn(name) || /^(s|stage|phase|round) ?\d+$/i.test(name)));
const namesIn = (records: readonly ScoreRecord[], axis: 'stage' | 'task'): string[] => [
  ...new Set(records.map((record) => record[axis])),
];

function vote(forStages: boolean, forTasks: boolean): Rows | undefined {
  return forStages === forTasks ? undefined : forStages ? 'stages' : 'tasks';
}

/** A task is not measured before it is learned, so the empty triangle lies on the side of the later tasks. */
function byTriangle(records: readonly ScoreRecord[], rows: string[], columns: string[]): Rows | undefined {
  if (rows.length !== columns.length || rows.length < 2) return undefined;
  const [rowAt, columnAt] = [rows, columns].map((names) => new Map(names.map((name, at) => [name, at])));
  const isEmptyAt = (side: number): boolean =>
    records.every(
      ({ stage, task, value }) => (Math.sign(columnAt!.get(task)! - rowAt!.get(stage)!) === side) === (value === null),
    );
  return vote(isEmptyAt(1), isEmptyAt(-1));
}

function evidenceIn({ records, layout }: Table, rows: string[], columns: string[]): [Rows | undefined, string][] {
  const { corner, hint } = layout!;
  const [rowKeys, columnKeys] = [new Set(rows.map(keyOf)), new Set(columns.map(keyOf))];
  // A name on both sides is a stage that is called after its task, and says nothing.
  const [down, across] = [
    rows.filter((name) => !columnKeys.has(keyOf(name))),
    columns.filter((name) => !rowKeys.has(keyOf(name))),
  ];
  const isTask = (name: string): boolean => isBenchmarkName(name) && !looksLikeStage(name);
  // "Task" may also head the tasks that were trained on, which are the stages.
  const listsTasks =
    ['task', 'metric'].includes(roleOf(corner) ?? '') &&
    (!/task/i.test(corner) || (down.length === rows.length && rows.every((name) => stageNumberIn(name) === undefined)));
  const byStages = vote(down.some(looksLikeStage), across.some(looksLikeStage));
  return [
    [hint ?? vote(mentionsStages(corner), listsTasks), corner ? `the heading "${corner}"` : 'the headings'],
    [byStages ?? vote(across.some(isTask), down.some(isTask)), 'the names'],
    [byTriangle(records, rows, columns), 'the empty cells'],
  ];
}

function questionOn(name: string, rows: string[], columns: string[]): Question {
  const reading = (kind: Rows, stages: string[], tasks: string[]): Question['readings'][number] => ({
    label: `The rows are ${kind}`,
    example: `${abridged(stages, ' → ')}, scored on ${abridged(tasks, ', ')}`,
    flag: `--rows ${kind}`,
    answer: { table: { rows: kind } },
  });
  return {
    text: `Are the rows of ${baseName(name)} stages or tasks? The table does not settle it.`,
    readings: [reading('stages', rows, columns), reading('tasks', columns, rows)],
  };
}

/** The table with its stages and tasks in their places. `place` names it in a sentence, where there are several. */
export function oriented(
  table: Table,
  chosen: Rows | undefined,
  place: string,
): { table: Table; rows?: Rows; decision?: Decision } {
  if (!table.layout) return { table };
  const [rows, columns] = [namesIn(table.records, 'stage'), namesIn(table.records, 'task')];
  const votes = chosen ? [[chosen, 'your choice'] as const] : evidenceIn(table, rows, columns).filter(([own]) => own);
  const [kind, evidence] = votes[0] ?? [];
  if (!kind || votes.some(([other]) => other !== kind)) {
    return { table, decision: { about: 'orientation', question: questionOn(table.name, rows, columns) } };
  }
  const ground = `The rows${place} are ${kind}, by ${evidence}.`;
  const turn = (): Table => ({
    ...table,
    heading: table.heading && mentionsStages(table.heading) ? table.heading : undefined,
    records: table.records.map((record) => ({ ...record, stage: record.task, task: record.stage })),
  });
  return { table: kind === 'tasks' ? turn() : table, rows: kind, decision: { about: 'orientation', ground } };
}
