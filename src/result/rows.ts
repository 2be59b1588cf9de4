/** Makes a result of parts of others: of some of their stages, or some of their items. */
import { groupBy } from '../common/groups';
import type { TaskItems } from '../tasks/record';
import type { Result } from './result';

export interface StageRow {
  result: Result;
  stage: number;
}

function otherPromptsOf(rows: readonly StageRow[], task: number): TaskItems['otherPrompts'] {
  const own = rows.map(({ result, stage }) =>
    result.tasks[task]!.otherPrompts?.find(({ stages }) => stages.includes(stage)),
  );
  const others = [...own.keys()].filter((row) => own[row]);
  if (others.length === 0) return undefined;
  const alike = groupBy(others, (row) => JSON.stringify([own[row]!.preambles, own[row]!.items]));
  return Array.from(alike.values(), (stages) => ({ ...own[stages[0]!]!, stages }));
}

/** The rows form one sequence, and must have the same items. The first must be the first stage of its result. */
export function resultOfRows(rows: readonly StageRow[]): Result {
  const results = rows.map(({ result }) => result);
  const { study, provenance, tasks, savedAt, format } = results.reduce((a, b) => (b.savedAt > a.savedAt ? b : a));
  const all = (pick: (result: Result) => string[] | undefined): string[] => [
    ...new Set(results.flatMap((one) => pick(one) ?? [])),
  ];
  return {
    format,
    savedAt,
    study: {
      ...study,
      stages: rows.map(({ result, stage }) => ({ ...result.study.stages[stage]!, after: undefined })),
    },
    provenance: {
      ...provenance,
      stages: rows.map(({ result, stage }) => result.provenance.stages[stage]!),
      notices: all((result) => result.provenance.notices),
      gaps: all((result) => result.provenance.gaps),
    },
    tasks: tasks.map((task, position) => ({ ...task, otherPrompts: otherPromptsOf(rows, position) })),
    responses: rows.map(({ result, stage }) => result.responses[stage]!),
  };
}

/** Keeps the items at these positions, which are given by task. */
export function resultOfItems(result: Result, positions: readonly (readonly number[])[]): Result {
  const kept = <T>(all: readonly T[], task: number): T[] => positions[task]!.map((item) => all[item]!);
  const tasks = result.tasks.map(({ items, otherPrompts, ...rest }, task) => ({
    ...rest,
    order: undefined,
    items: kept(items, task),
    otherPrompts: otherPrompts?.map((other) => ({ ...other, items: kept(other.items, task) })),
  }));
  return { ...result, tasks, responses: result.responses.map((row) => row.map(kept)) };
}
