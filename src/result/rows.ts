/** Makes one result of some stages of other results. All must have the same tasks and items. */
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

/** The rows form one sequence. The first must be the first stage of its result. */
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
