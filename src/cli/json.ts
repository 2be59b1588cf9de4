/** What `--json` prints. Its keys are a public contract: add to them, and rename none. */
import type { Report } from '../metrics/report';
import type { Result } from '../run/result';
import { itemScores } from '../run/scores';

export function jsonOf(result: Result, report: Report): object {
  const { study, provenance } = result;
  return {
    stages: study.stages.map(({ name }) => name),
    tasks: study.tasks.map(({ name }) => name),
    scores: report.scores,
    average: report.average,
    forgetting: report.forgetting,
    peak: study.peak,
    complete: report.isComplete,
    cells: report.cells,
    items: itemScores(result).map((row) => row.map((items) => items.filter((item) => item !== null))),
    provenance,
    warnings: report.warnings,
  };
}
