/** The rounding control: a part of the sample again, at the next higher precision. */
import { HIGHER_PRECISION, isPerplexity, type Study } from '../study/study';
import type { Plan } from './plan';
import type { Result } from '../result/result';

const SAMPLE = { items: 100, documents: 10 };

/** With one seed a smaller sample lies within the larger. An export or a predictions file has no other rounding. */
export function controlStudy({ study, stages }: Pick<Plan, 'study' | 'stages'>): Study | undefined {
  const precision = HIGHER_PRECISION[study.precision];
  if (!study.roundingControl || !precision || !stages.every(({ model, fault }) => fault ?? model?.assembly))
    return undefined;
  const tasks = study.tasks.map((task) => ({
    ...task,
    limit: Math.min(task.limit ?? study.limit ?? Infinity, isPerplexity(task) ? SAMPLE.documents : SAMPLE.items),
  }));
  return { ...study, precision, tasks, roundingControl: false, similarity: false };
}

/** Its responses, at the places that their items have in the whole sample. */
export function controlOf(plan: Plan, { study, tasks, responses }: Result): Result['control'] {
  const places = tasks.map(({ items }) => new Map(items.map(({ id }, position) => [id, position])));
  return {
    precision: study.precision,
    responses: responses.map((row) =>
      row.map((cell, task) => plan.tasks[task]!.items.map(({ id }) => cell[places[task]!.get(id) ?? -1] ?? null)),
    ),
  };
}
