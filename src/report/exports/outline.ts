/** The outline is what a link or a CSV file carries beside the scores, so that they give the same matrix again. */
import * as v from 'valibot';
import { bareResult } from '../../result/bare-result';
import type { Result } from '../../result/result';
import { ggufRounding, isQuantizedType, UNREAD } from '../../study/exported';
import { checkStudy } from '../../study/parse';
import {
  IMPORTED,
  IMPORTED_LOWER,
  isDrift,
  isLowerBetter,
  isPerplexity,
  languageOf,
  PEAK_RULES,
  titleOf,
} from '../../study/study';
import { isLacking, type Report } from '../report';
import { measureName } from '../wording';

const Numbers = v.optional(v.array(v.nullable(v.number())));

/** The CSV column that holds the outline. */
export const OUTLINE_COLUMN = 'ebbline';

export const OutlineSchema = v.object({
  title: v.string(),
  peak: v.picklist(PEAK_RULES),
  setting: v.optional(v.string()),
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
      plain: Numbers,
      setups: v.optional(v.array(v.nullable(v.record(v.string(), v.string())))),
    }),
  ),
});

export type Outline = v.InferOutput<typeof OutlineSchema>;

/** A task's plain accuracies, if the report shows them. */
function plainOf({ study, cells, scores }: Report, task: number): (number | null)[] | undefined {
  const plain = cells.map((row, stage) => (scores[stage]![task] === null ? null : (row[task]!.accuracy ?? null)));
  const isShown = (value: number | null, stage: number): unknown =>
    value !== null && (study.transfer || value !== scores[stage]![task]);
  return plain.some(isShown) ? plain : undefined;
}

export function outlineOf(report: Report): Outline {
  const { study } = report;
  const stages = study.stages.map(({ name, after, learned }, stage) => {
    const { rounding, ggufType, isUnread } = report.stages[stage]!;
    if (isUnread) return { name, after, learned, rounding: UNREAD };
    return { name, after, learned, rounding: isQuantizedType(ggufType) ? ggufRounding(ggufType!) : rounding };
  });
  const tasks = study.tasks.map((entry, task) => ({
    name: entry.name,
    isPerplexity: isPerplexity(entry),
    isLowerBetter: (isLowerBetter(entry) && !isPerplexity(entry)) || undefined,
    // Like the parts of a group, these get no verdict.
    isPart: report.tasks[task]!.isPart ?? (isDrift(entry) || isLacking(report, task) || undefined),
    language: languageOf(entry),
    scorer: report.tasks[task]!.scorer ?? measureName(report, task).replace(/^normalized | ↓$/g, ''),
    errors: report.tasks[task]!.errors,
    plain: plainOf(report, task),
    setups: report.tasks[task]!.setups,
  }));
  return { title: titleOf(study), peak: study.peak, setting: study.setting, transfer: study.transfer, stages, tasks };
}

/** `label` names the outline's source in an error message, and `reading` is a sentence on that source for the report. */
export function outlinedResult(outline: Outline, label: string, reading: string): Result {
  const { title, peak, setting, transfer, stages, tasks } = outline;
  const result = bareResult({
    title,
    stages: stages.map((stage) => ({ ...stage, files: [], outputs: {} })),
    tasks: tasks.map((task) => ({ ...task, totals: task.totals ?? [] })),
    reading: [reading],
    notices: [],
  });
  result.study.tasks.forEach((task, position) => (task.language = tasks[position]!.language));
  result.provenance.stages.forEach((stage, position) => (stage.rounding = stages[position]!.rounding));
  const study = checkStudy({ ...result.study, peak, setting, transfer }, label, [
    IMPORTED,
    IMPORTED_LOWER,
    'perplexity',
  ]);
  return { ...result, study };
}
