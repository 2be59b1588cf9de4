/** What `--json` prints. Its keys are a public contract: add to them, and rename none. */
import { furtherMetrics } from '../report/further';
import type { Report } from '../report/report';
import type { LanguageScores } from '../metrics/transfer';
import { verdictsOf } from '../report/verdicts/verdicts';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';

function transferKeys({ transfer }: Report): object {
  const byLanguage = (pick: (scores: LanguageScores) => unknown): object[] | undefined =>
    transfer?.map(({ languages }) =>
      Object.fromEntries(Object.entries(languages).map(([code, scores]) => [code, pick(scores)])),
    );
  return {
    normalizedAccuracy: byLanguage(({ normalizedAccuracy }) => normalizedAccuracy),
    plainAccuracy: byLanguage(({ plainAccuracy }) => plainAccuracy),
    heldOutPerplexity: byLanguage(({ perplexity }) => perplexity),
    transfer: transfer?.map(({ forgetting, learning, accuracyGain, normalizedAccuracy }) => ({
      forgetting,
      learning,
      accuracyGain,
      normalizedAccuracy,
    })),
  };
}

export function jsonOf(result: Result, report: Report): object {
  const { study, provenance } = result;
  return {
    stages: study.stages.map(({ name }) => name),
    tasks: study.tasks.map(({ name }) => name),
    scores: report.scores,
    average: report.average,
    forgetting: report.forgetting,
    peak: study.peak,
    learned: study.stages.map(({ learned }) => learned),
    furtherMetrics: study.stages.map((_, stage) => furtherMetrics(report, stage)),
    verdicts: verdictsOf(report).flatMap(({ title, sentences }) => sentences.map(({ text }) => `${title}: ${text}`)),
    summary: report.checkup?.summary,
    recommendation: report.checkup?.recommendation,
    examples: report.checkup?.groups.flatMap(({ sentences }) =>
      sentences.flatMap(({ finding, example }) =>
        finding && example ? { task: study.tasks[finding.task]!.name, ...example } : [],
      ),
    ),
    findings: report.evidence?.findings,
    exports: report.evidence?.exports,
    changes: report.evidence?.steps,
    noiseFloor: report.evidence?.floors,
    similarity: report.similarity,
    ...transferKeys(report),
    complete: report.isComplete && report.stages.every(({ fault }) => fault === undefined),
    faults: report.stages.map(({ fault }) => fault ?? null),
    gaps: report.gaps,
    cells: report.cells,
    items: itemScores(result).map((row) => row.map((items) => items.filter((item) => item !== null))),
    provenance,
    warnings: [...report.gaps, ...report.warnings],
  };
}
