import type { Circumstances } from '../metrics/report';
import type { Study } from '../study/study';
import type { Provenance } from './result';
import { provenanceWarnings } from './warnings';

/** `warnings` are those that only the responses show. */
export function circumstancesOf(study: Study, provenance: Provenance, warnings: string[] = []): Circumstances {
  return {
    stages: provenance.stages.map(({ rounding = study.precision, distance }) => ({ rounding, distance })),
    tasks: provenance.tasks.map(({ shots, defaultShots }) => ({ shots, defaultShots })),
    warnings: [...provenanceWarnings(study, provenance), ...warnings],
  };
}
