import type { Circumstances } from '../metrics/report';
import { mean } from '../numbers';
import type { Study } from '../study/study';
import type { Provenance } from './result';
import type { TaskItems } from './task-record';
import { provenanceWarnings } from './warnings';

function chanceOf({ items }: TaskItems): number | undefined {
  return mean(items.map(({ target }) => 100 / (('choices' in target && target.choices?.length) || NaN))) || undefined;
}

/** `warnings` and `gaps` are those that only the responses show. */
export function circumstancesOf(
  study: Study,
  provenance: Provenance,
  tasks: readonly TaskItems[],
  warnings: string[] = [],
  gaps: string[] = [],
): Circumstances {
  const allGaps = [...(provenance.gaps ?? []), ...provenance.tasks.flatMap((task) => task.gaps ?? []), ...gaps];
  return {
    // An export's rounding ends with its file's name, which does not matter.
    stages: provenance.stages.map(
      ({ isImported, rounding = isImported ? 'unknown' : study.precision, distance, fault }) => ({
        rounding: rounding.replace(/ \(.*\)$/, ''),
        distance,
        fault,
      }),
    ),
    tasks: provenance.tasks.map(
      ({ shots, defaultShots, data, available = data.rows, scorer, setups, errors, isPart }, task) => ({
        shots,
        defaultShots,
        rows: available,
        chance: chanceOf(tasks[task]!),
        scorer,
        setups,
        errors,
        isPart,
      }),
    ),
    gaps: allGaps,
    warnings: [...new Set([...allGaps, ...provenanceWarnings(study, provenance), ...warnings])],
  };
}
