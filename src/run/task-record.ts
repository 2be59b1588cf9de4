/** What a result holds of a task. */
import * as v from 'valibot';
import { ItemSchema } from '../benchmarks/benchmark';
import type { Response, ScoredText } from '../requests/requests';

export const Stamp = v.object({ name: v.string(), size: v.number(), sha256: v.string() });

const DataStampSchema = v.object({
  ...Stamp.entries,
  rows: v.number(),
  /** The commit, for a data set on the Hub. */
  revision: v.optional(v.string()),
});

export const TaskProvenanceSchema = v.pipe(
  v.object({
    data: DataStampSchema,
    shotData: v.optional(DataStampSchema),
    shots: v.number(),
    /** The paper's number of shots. Older results lack it. */
    defaultShots: v.optional(v.number()),
    /** Sentences on what a reader of the scores should know about the data. */
    notices: v.optional(v.array(v.string())),
  }),
  v.transform((task) => ({ ...task, defaultShots: task.defaultShots ?? task.shots })),
);

export const TaskItemsSchema = v.object({ preambles: v.array(v.string()), items: v.array(ItemSchema) });

export type DataStamp = v.InferOutput<typeof DataStampSchema>;
export type TaskProvenance = v.InferOutput<typeof TaskProvenanceSchema>;
export type TaskItems = v.InferOutput<typeof TaskItemsSchema>;

export function scoredTexts(responses: readonly Response[]): ScoredText[] {
  return responses.flatMap((response) => (response.kind === 'likelihood' ? response.texts : []));
}

export function generatedTexts(responses: readonly Response[]): string[] {
  return responses.flatMap((response) => (response.kind === 'generation' ? response.text : []));
}

export function fitsItems(cell: readonly (Response[] | null)[], { items }: TaskItems): boolean {
  return (
    cell.length === items.length &&
    items.every(({ target }, item) => {
      const responses = cell[item];
      if (!responses) return true;
      const { length } = target.kind === 'text' ? generatedTexts(responses) : scoredTexts(responses);
      return length === (target.kind === 'choice' ? target.choices.length : 1);
    })
  );
}
