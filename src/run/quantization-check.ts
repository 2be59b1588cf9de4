/** The quantization check repeats a part of the sample at the next higher precision. */
import type { Result } from '../result/result';
import { HIGHER_PRECISION, isPerplexity, type Study } from '../study/study';
import { hasWeights, type OpenStage } from './stages/source';

const SAMPLE = { items: 100, documents: 10 };

/** With the same seed, the smaller sample lies within the larger. Exports and predictions have no other precision. */
export function checkingStudy(study: Study, stages: readonly OpenStage[]): Study | undefined {
  const precision = HIGHER_PRECISION[study.precision];
  const isPossible = stages.every((stage) => stage.kind === 'damaged' || hasWeights(stage));
  if (!study.roundingControl || !precision || !isPossible) return undefined;
  const tasks = study.tasks.map((task) => ({
    ...task,
    limit: Math.min(task.limit ?? study.limit ?? Infinity, isPerplexity(task) ? SAMPLE.documents : SAMPLE.items),
  }));
  return { ...study, precision, tasks, roundingControl: false, similarity: false };
}

/** Puts the check's responses at the places that their items have in the whole sample. */
export function controlOf({ study, tasks, responses }: Result, whole: Result['tasks']): Result['control'] {
  const places = tasks.map(({ items }) => new Map(items.map(({ id }, position) => [id, position])));
  return {
    precision: study.precision,
    responses: responses.map((row) =>
      row.map((cell, task) => whole[task]!.items.map(({ id }) => cell[places[task]!.get(id) ?? -1] ?? null)),
    ),
  };
}
