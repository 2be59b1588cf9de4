/** What `import … from 'ebbline'` gives. Every name here is a public contract: add to them, and change none. */
import { BENCHMARK_NAMES } from './benchmarks/benchmarks';
import { blobFile } from './data/files';
import type { Result } from './result/result';
import { evaluate as evaluateChecked, type EvaluateOptions, type Update } from './run/evaluate';
import type { Platform, PublicPlatform } from './run/platform';
import { checkStudy, parseStudy as parseWith } from './study/parse';
import type { Study } from './study/study';
import { importFiles } from './imports/files';
import { answered, type Answers } from './imports/answers';

export type { Answers, EvaluateOptions, PublicPlatform as Platform, Update };
export { InputError } from './common/errors';
export type { Cell, ItemScore } from './metrics/cell';
export { averageAt, forgettingAt, type Matrix } from './metrics/continual';
export { furtherMetrics, type FurtherMetrics } from './report/further';
export { checkLimits, pastLimits, type LimitCheck, type Limits } from './report/verdicts/limits';
export type { Evidence, Finding, Report, Verdict } from './report/report';
export { bonettPrice, holm, midPMcNemar, wilson, type Interval } from './metrics/statistics/inference';
export { verdictsOf } from './report/verdicts/verdicts';
export { reportOf } from './report/report-of';
export type { Result } from './result/result';
export { itemScores } from './result/scores';
export { Cider } from './scoring/cider';
export { scoreText, type Target } from './scoring/scores';
export { captionWords } from './scoring/treebank';
export { vqaScorer, type VqaScorer } from './scoring/vqa';
export type { Merge, PeakRule, Stage, Study, Task } from './study/study';
export { latexTables } from './report/exports/latex';
export { markdownTables } from './report/exports/tables';

export function parseStudy(text: string, fileName = 'study'): Study {
  return parseWith(text, fileName, BENCHMARK_NAMES);
}

/** Runs a study, and computes only the responses that the platform's cache lacks. 'ebbline/node' has a platform. */
export async function evaluate(study: Study, platform: PublicPlatform, options?: EvaluateOptions): Promise<Result> {
  return evaluateChecked(checkStudy(study, 'study', BENCHMARK_NAMES), platform as Platform, options);
}

/**
 * Reads the same files as `ebbline report`: one result, or tables, or logs in the order of training. If they can be read
 * in two ways, it throws an `InputError` that names both. `answers` settles that, as the flags of the same names do.
 */
export async function readFiles(
  files: readonly { name: string; text: string }[],
  answers: Answers = {},
): Promise<Result> {
  const result = await importFiles(files.map(({ name, text }) => blobFile(name, new Blob([text]))));
  return answered(result, answers);
}
