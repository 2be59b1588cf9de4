import type { Circumstances } from '../metrics/report';
import type { Study } from '../study/study';
import type { Provenance } from './result';
import { provenanceWarnings } from './warnings';

/** `warnings` are those that only the responses show. */
export function circumstancesOf(study: Study, provenance: Provenance, warnings: string[] = []): Circumstances {
  return {
    // An export's rounding ends with its file's name, which does not matter.
    stages: provenance.stages.map(({ rounding = study.precision, distance }) => ({
      rounding: rounding.replace(/ \(.*\)$/, ''),
      distance,
    })),
    tasks: provenance.tasks.map(({ shots, defaultShots }) => ({ shots, defaultShots })),
    warnings: [...provenanceWarnings(study, provenance), ...warnings],
  };
}
