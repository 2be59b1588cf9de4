import type { Report } from './report';
import type { TableChoices } from '../result/reading';
import { reportOf } from './report-of';
import type { Provenance, Result } from '../result/result';
import { methodsOf } from './exports/methods';

/** As much of a result as the page shows. The responses stay in the worker. */
export interface ResultView {
  id: string;
  report: Report;
  /** Absent while the run lasts. */
  saved?: { at: string; provenance: Provenance; methods: string; table?: TableChoices };
}

export function viewOf(id: string, result: Result): ResultView {
  const report = reportOf(result);
  return {
    id,
    report,
    saved: {
      at: result.savedAt,
      provenance: result.provenance,
      methods: methodsOf(result, report),
      table: result.tables?.taken,
    },
  };
}
