/** A report without its items: all that a link or a CSV file must carry for its scores to give the same matrix again. */
import * as v from 'valibot';
import type { Report } from '../report';
import { measureName } from '../wording';
import type { Result } from '../../result/result';
import { checkStudy } from '../../study/parse';
import {
  IMPORTED,
  IMPORTED_LOWER,
  isLowerBetter,
  isPerplexity,
  languageOf,
  PEAK_RULES,
  titleOf,
} from '../../study/study';
import { bareResult } from '../../result/bare-result';

const Numbers = v.optional(v.array(v.nullable(v.number())));

/** The heading under which a CSV file holds it. */
export const OUTLINE_COLUMN = 'ebbline';

export const OutlineSchema = v.object({
  title: v.string(),
  peak: v.picklist(PEAK_RULES),
  transfer: v.optional(v.object({ source: v.string(), target: v.string() })),
  stages: v.array(
    v.object({ name: v.string(), after: v.optional(v.string()), learned: v.array(v.string()), rounding: v.string() }),
  ),
  tasks: v.array(
    v.object({
      name: v.string(),
      isPerplexity: v.boolean(),
      isLowerBetter: v.optional(v.boolean()),
      isPart: v.optional(v.boolean()),
      language: v.optional(v.string()),
      scorer: v.string(),
      /** A link holds the scores here, and a CSV file in its cells. */
      totals: Numbers,
      errors: Numbers,
      setups: v.optional(v.array(v.nullable(v.record(v.string(), v.string())))),
    }),
  ),
});

export type Outline = v.InferOutput<typeof OutlineSchema>;

export function outlineOf(report: Report): Outline {
  const { stages, tasks, peak, transfer } = report.study;
  return {
    title: titleOf(report.study),
    peak,
    transfer,
    stages: stages.map(({ name, after, learned }, stage) => ({
      name,
      after,
      learned,
      rounding: report.stages[stage]!.rounding,
    })),
    tasks: tasks.map((entry, task) => {
      const {
        scorer = measureName(report, task).replace(/^normalized | ↓$/g, ''),
        isPart,
        errors,
        setups,
      } = report.tasks[task]!;
      const isLower = (isLowerBetter(entry) && !isPerplexity(entry)) || undefined;
      const { name } = entry;
      return {
        name,
        isPerplexity: isPerplexity(entry),
        isLowerBetter: isLower,
        isPart,
        language: languageOf(entry),
        scorer,
        errors,
        setups,
      };
    }),
  };
}

/** `label` names where it came from, in a message. */
export function outlinedResult(
  { title, peak, transfer, stages, tasks }: Outline,
  label: string,
  reading: string,
): Result {
  const result = bareResult({
    title,
    stages: stages.map((stage) => ({ ...stage, files: [], outputs: {} })),
    tasks: tasks.map((task) => ({ ...task, totals: task.totals ?? [] })),
    reading: [reading],
    notices: [],
  });
  const study = {
    ...result.study,
    peak,
    transfer,
    tasks: result.study.tasks.map((task, index) => ({ ...task, language: tasks[index]!.language })),
  };
  result.provenance.stages.forEach((stage, position) => (stage.rounding = stages[position]!.rounding));
  return { ...result, study: checkStudy(study, label, [IMPORTED, IMPORTED_LOWER, 'perplexity']) };
}
