/** Decides whether a table's rows are its stages or its tasks. All the evidence must agree. */
import { baseName } from '../../data/references';
import type { Decision, Question, ScoreRecord, Table, TableChoices } from '../../result/reading';
import { isBenchmarkName, keyOf, mentionsStages, roleOf, saysBase, saysTrained, stageNumberIn, stepIn } from '../names';
import { abridged } from '../questions';

type Rows = NonNullable<TableChoices['rows']>;
type Oriented = { table: Table; rows?: Rows; decision?: Decision };

/** "FT on GQA" is a stage, and "MMLU (zero-shot)" is none. */
const looksLikeStage = (name: string): boolean =>
  saysTrained(name) ||
  (!isBenchmarkName(name) && (saysBase(name) || !!stepIn(name) || /^(s|stage|phase|round) ?\d+$/i.test(name)));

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

function namesNotIn(names: string[], others: string[]): string[] {
  const keys = new Set(others.map(keyOf));
  return names.filter((name) => !keys.has(keyOf(name)));
}

function evidenceIn({ records, layout }: Table, rows: string[], columns: string[]): [Rows | undefined, string][] {
  const { corner, hint } = layout!;
  // A name on both sides is a stage that is called after its task, and says nothing.
  const [down, across] = [namesNotIn(rows, columns), namesNotIn(columns, rows)];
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

function reading(rows: Rows, stages: string[], tasks: string[]): Question['readings'][number] {
  const example = `${abridged(stages, ' → ')}, scored on ${abridged(tasks, ', ')}`;
  return { label: `The rows are ${rows}`, example, flag: `--rows ${rows}`, answer: { table: { rows } } };
}

/** Transposes the table if its rows are tasks. `place` names it in a sentence, if there are several tables. */
export function oriented(table: Table, chosen: Rows | undefined, place: string): Oriented {
  if (!table.layout) return { table };
  const rows = [...new Set(table.records.map(({ stage }) => stage))];
  const columns = [...new Set(table.records.map(({ task }) => task))];
  const votes = chosen ? [[chosen, 'your choice'] as const] : evidenceIn(table, rows, columns).filter(([own]) => own);
  const [kind, evidence] = votes[0] ?? [];
  if (!kind || votes.some(([other]) => other !== kind)) {
    const text = `Are the rows of ${baseName(table.name)} stages or tasks? The table does not settle it.`;
    const readings = [reading('stages', rows, columns), reading('tasks', columns, rows)];
    return { table, decision: { about: 'orientation', question: { text, readings } } };
  }
  const decision: Decision = { about: 'orientation', ground: `The rows${place} are ${kind}, by ${evidence}.` };
  if (kind === 'stages') return { table, rows: kind, decision };
  const heading = mentionsStages(table.heading ?? '') ? table.heading : undefined;
  const records = table.records.map((record) => ({ ...record, stage: record.task, task: record.stage }));
  return { table: { ...table, heading, records }, rows: kind, decision };
}
