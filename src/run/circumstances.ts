import type { Circumstances } from '../metrics/report';
import { mean } from '../numbers';
import type { Study } from '../study/study';
import type { Provenance } from './result';
import type { TaskItems } from './task-record';
import { provenanceWarnings } from './warnings';

function chanceOf({ items }: TaskItems): number | undefined {
  return mean(items.map(({ target }) => 100 / (('choices' in target && target.choices?.length) || NaN))) || undefined;
}

/** `warnings` are those that only the responses show. */
export function circumstancesOf(
  study: Study,
  provenance: Provenance,
  tasks: readonly TaskItems[],
  warnings: string[] = [],
): Circumstances {
  return {
    // An export's rounding ends with its file's name, which does not matter.
    stages: provenance.stages.map(({ isImported, rounding = isImported ? 'unknown' : study.precision, distance }) => ({
      rounding: rounding.replace(/ \(.*\)$/, ''),
      distance,
    })),
    tasks: provenance.tasks.map(
      ({ shots, defaultShots, data, available = data.rows, scorer, setups, isPart }, task) => ({
        shots,
        defaultShots,
        rows: available,
        chance: chanceOf(tasks[task]!),
        scorer,
        setups,
        isPart,
      }),
    ),
    gaps: [],
    warnings: [...provenanceWarnings(study, provenance), ...warnings],
  };
}
