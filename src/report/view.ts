import type { TableChoices } from '../result/reading';
import type { Provenance, Result } from '../result/result';
import { highlightsOf, type Highlight } from './highlights';
import { methodsOf } from './exports/methods';
import { repairableIn, type Repairable } from './repairable';
import type { Report } from './report';
import { reportOf } from './report-of';

/** The part of a result that the page shows. The responses stay in the worker. */
export interface ResultView {
  id: string;
  report: Report;
  /** Absent until the run ends. */
  saved?: {
    at: string;
    provenance: Provenance;
    methods: string;
    table?: TableChoices;
    highlights: Highlight[];
    repairable: Repairable[];
  };
}

export function viewOf(id: string, result: Result): ResultView {
  const [{ savedAt: at, provenance, tables }, report] = [result, reportOf(result)];
  const [methods, highlights] = [methodsOf(result, report), highlightsOf(result, report)];
  const repairable = repairableIn(result, report);
  return { id, report, saved: { at, provenance, methods, table: tables?.taken, highlights, repairable } };
}
