/** What a result stores about a task: its items, and where they came from. */
import * as v from 'valibot';
import { ItemSchema } from '../benchmarks/benchmark';
import { fullRequests } from '../benchmarks/prompts';
import { ResponseSchema, type Request, type Response, type ScoredText } from '../requests/requests';

export const Stamp = v.object({ name: v.string(), size: v.number(), sha256: v.string() });

const DataStampSchema = v.object({
  ...Stamp.entries,
  rows: v.number(),
  /** The commit, for a data set on the Hub. */
  revision: v.optional(v.string()),
});

export const TaskProvenanceSchema = v.object({
  data: DataStampSchema,
  shotData: v.optional(DataStampSchema),
  shots: v.number(),
  /** The paper's number of shots. */
  defaultShots: v.number(),
  /** How its answers are scored, where there are several ways, such as "VQA accuracy (evalai)". */
  scorer: v.optional(v.string()),
  /** The task is a part of an imported group, such as one subject of MMLU. */
  isPart: v.optional(v.boolean()),
  /** At least one stage was asked in a chat template. */
  isChat: v.optional(v.boolean()),
  /** The perplexity window in tokens, if a short context lowered the default. */
  window: v.optional(v.number()),
  /** What the rows are, such as "the validation split". The items may be a sample of them. */
  split: v.optional(v.string()),
  /** How many of the rows also stand in the task's training file. */
  rowsInTraining: v.optional(v.number()),
  /** How many rows a sample may draw on, where predictions answer only some. */
  available: v.optional(v.number()),
  /** What is known of each stage's prompts, shots and items, for imported answers. Stages compare only if these agree. */
  setups: v.optional(v.array(v.nullable(v.record(v.string(), v.string())))),
  /** Each stage's standard error, if it came with imported scores. */
  errors: v.optional(v.array(v.nullable(v.number()))),
  /** Each stage's accuracy without length normalisation, if it came with the scores of a link or an export. */
  plain: v.optional(v.array(v.nullable(v.number()))),
  /** Sentences that say what a reader of the scores should know about the data. */
  notices: v.optional(v.array(v.string())),
  /** Sentences about the items that were asked for and not scored. */
  gaps: v.optional(v.array(v.string())),
});

export const TaskItemsSchema = v.object({
  preambles: v.array(v.string()),
  items: v.array(ItemSchema),
  /** The prompts of the stages that were asked in another form than the first, such as in their own chat template. */
  otherPrompts: v.optional(
    v.array(
      v.object({
        stages: v.array(v.number()),
        preambles: v.array(v.string()),
        items: v.array(v.pick(ItemSchema, ['preamble', 'requests'])),
      }),
    ),
  ),
  /** The references of the split's images outside the sample, which CIDEr's document frequencies need. */
  otherCaptions: v.optional(v.array(v.array(v.string()))),
  /** The items' positions, in the order in which a rising limit takes them in. Only an unfinished result keeps it. */
  order: v.optional(v.array(v.number())),
});

export type DataStamp = v.InferOutput<typeof DataStampSchema>;
export type TaskProvenance = v.InferOutput<typeof TaskProvenanceSchema>;
export type TaskItems = v.InferOutput<typeof TaskItemsSchema>;

/** An item's requests as that stage got them. */
export function requestsTo(task: TaskItems, stage: number, item: number): Request[] {
  const { items, preambles } = task.otherPrompts?.find(({ stages }) => stages.includes(stage)) ?? task;
  return items[item] ? fullRequests(items[item], preambles) : [];
}

export function scoredTexts(responses: readonly Response[]): ScoredText[] {
  // Most items have one request, and a large result has very many items.
  if (responses.length === 1 && responses[0]!.kind === 'likelihood') return responses[0]!.texts;
  return responses.flatMap((response) => (response.kind === 'likelihood' ? response.texts : []));
}

export function generatedTexts(responses: readonly Response[]): string[] {
  return responses.flatMap((response) => (response.kind === 'generation' ? response.text : []));
}

/** Whether the reply ran into its limit. Only a request with `reportsCut` finds out. */
export const isCut = ([response]: readonly Response[]): boolean =>
  response?.kind === 'generation' && response.isCut === true;

const isNumbers = (values: unknown): boolean =>
  Array.isArray(values) && values.every((value) => typeof value === 'number');

/** The common kinds are checked by hand, since the schema is too slow for a large result. */
function isResponse(response: Response | null): boolean {
  if (response?.kind === 'generation') return typeof response.text === 'string';
  if (response?.kind !== 'likelihood') return v.is(ResponseSchema, response);
  return (
    Array.isArray(response.texts) &&
    response.texts.every((text) => isNumbers(text?.logProbs) && isNumbers(text.offsets))
  );
}

/** Whether a stage's stored responses have the shape that the task's items call for. */
export function fitsItems(cell: readonly (Response[] | null)[], { items }: TaskItems): boolean {
  return (
    cell.length === items.length &&
    items.every(({ target }, item) => {
      const responses = cell[item];
      if (responses === null) return true;
      if (!Array.isArray(responses) || !responses.every(isResponse)) return false;
      if (responses[0]?.kind === 'failure') return true;
      if (target.kind === 'logged') return responses[0]?.kind === 'logged';
      if (target.kind === 'reply') return scoredTexts(responses).length > 0;
      const isLikelihood = target.kind === 'choice' || target.kind === 'document';
      const { length } = isLikelihood ? scoredTexts(responses) : generatedTexts(responses);
      return length === (target.kind === 'choice' ? target.choices.length : 1);
    })
  );
}
