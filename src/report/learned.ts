/**
 * A study marks the tasks of a base as `learned`, so that A_t and F_t count them. No training stands behind those
 * marks, so nothing that is shown may call them learned.
 */
import { isInitial } from '../study/naming';
import type { Study } from '../study/study';

/** The first stage was trained on its tasks if it was tuned jointly, or if it takes the first turn of a sequence. */
function startsTrained({ setting, transfer, stages }: Study): boolean {
  const { name, learned } = stages[0]!;
  if (setting || /joint/i.test(name)) return true;
  return learned.length === 1 && !transfer && !isInitial(name) && stages.slice(1).some((one) => one.learned.length > 0);
}

/** The names of the tasks that the stage was trained on. */
export const trainedOn = (study: Study, stage: number): string[] =>
  stage > 0 || startsTrained(study) ? study.stages[stage]!.learned : [];

export const isLearnedAt = (study: Study, stage: number, task: number): boolean =>
  trainedOn(study, stage).includes(study.tasks[task]!.name);
