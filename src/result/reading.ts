/** What a result records of an import: how each ambiguity was settled, the open questions, and the tables' records. */
import * as v from 'valibot';

/** The ambiguities that an imported file may have, in the order in which they are asked about. */
export const ASPECTS = ['orientation', 'scale', 'order', 'direction', 'learning'] as const;
export const ROW_KINDS = ['stages', 'tasks'] as const;
export const SCALES = ['fractions', 'points'] as const;

const Names = v.array(v.string());

/** These two decide what a table's stages and scores are, so they are applied to its records and not to its result. */
const TableChoicesSchema = v.object({ rows: v.optional(v.picklist(ROW_KINDS)), scale: v.optional(v.picklist(SCALES)) });

const AnswerSchema = v.object({
  table: v.optional(TableChoicesSchema),
  /** The stages' present positions, in their new order. Only imported stages can move. */
  order: v.optional(v.array(v.number())),
  /** Pairs of a stage's name and the tasks that it learned. Stages that are not named lose these tasks. */
  learned: v.optional(v.array(v.tuple([v.string(), Names]))),
  lowerIsBetter: v.optional(Names),
  higherIsBetter: v.optional(Names),
});

const QuestionSchema = v.object({
  text: v.string(),
  /** `example` shows what the reading makes of the file, and `flag` picks it on the command line. */
  readings: v.array(v.object({ label: v.string(), example: v.string(), flag: v.string(), answer: AnswerSchema })),
});

export const DecisionSchema = v.object({
  about: v.picklist(ASPECTS),
  /** A sentence that says which reading was chosen, and on what evidence. */
  ground: v.optional(v.string()),
  /** While a question is open, the result holds the first of its readings, and nothing may be reported of it. */
  question: v.optional(QuestionSchema),
  /** The task that it is about, where each has a question of its own. */
  task: v.optional(v.string()),
});

const ScoreRecordSchema = v.object({
  stage: v.string(),
  task: v.string(),
  metric: v.optional(v.string()),
  /** The value as the file has it, or null for an empty cell. */
  value: v.nullable(v.number()),
  /** The standard error, on the value's scale. */
  error: v.optional(v.number()),
  /** This field and those below are set only if the file states them. */
  isLowerBetter: v.optional(v.boolean()),
  isInPoints: v.optional(v.boolean()),
  isLearned: v.optional(v.boolean()),
  /** The task that this one is a subject of. */
  group: v.optional(v.string()),
  /** The settings of the evaluation, such as its shots and token limit. Only equal setups are compared. */
  setup: v.optional(v.record(v.string(), v.string())),
});

const TableSchema = v.object({
  /** The file's name. */
  name: v.string(),
  /** The table's own name, if the file holds several sequences. */
  sequence: v.optional(v.string()),
  title: v.optional(v.string()),
  records: v.array(ScoreRecordSchema),
  /** Present if the table could be transposed. Its records assume that the rows are the stages. */
  layout: v.optional(v.object({ corner: v.string(), hint: v.optional(v.picklist(ROW_KINDS)) })),
  /** The heading of the stages' column. Under "step", numbered stages are one training run. */
  heading: v.optional(v.string()),
  /** Its rows have no names, so its stages go by their positions. */
  isUnnamed: v.optional(v.boolean()),
  /** The file's position among the arguments of the command line. */
  place: v.optional(v.number()),
  /** The rows and columns that hold summaries or settings. */
  leftOut: Names,
});

export const TablesSchema = v.object({
  read: v.array(TableSchema),
  /** The user's choices. */
  choices: TableChoicesSchema,
  /** The choices in effect, from the user or from evidence. Each is present only if another reading is possible. */
  taken: TableChoicesSchema,
});

export type Aspect = (typeof ASPECTS)[number];
export type Answer = v.InferOutput<typeof AnswerSchema>;
export type Decision = v.InferOutput<typeof DecisionSchema>;
export type Question = v.InferOutput<typeof QuestionSchema>;
export type ScoreRecord = v.InferOutput<typeof ScoreRecordSchema>;
export type Table = v.InferOutput<typeof TableSchema>;
export type TableChoices = v.InferOutput<typeof TableChoicesSchema>;

/** Orientation and scale decide what the later questions are about, so each is asked alone. */
export function openQuestions(decisions: readonly Decision[] = []): (Decision & { question: Question })[] {
  const open = ASPECTS.flatMap((aspect) =>
    decisions.flatMap(({ question, ...rest }) => (question && rest.about === aspect ? { ...rest, question } : [])),
  );
  return open[0]?.about === 'orientation' || open[0]?.about === 'scale' ? open.slice(0, 1) : open;
}

/** Sentences on how imported files were read. */
export function howRead({ reading = [], decisions = [] }: { reading?: string[]; decisions?: Decision[] }): string[] {
  return [...new Set([...reading, ...decisions.flatMap(({ ground }) => ground ?? [])])];
}
