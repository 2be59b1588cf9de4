/** What a result holds of a task. */
import * as v from 'valibot';
import { ItemSchema } from '../benchmarks/benchmark';
import type { Response } from '../requests/requests';

export const Stamp = v.object({ name: v.string(), size: v.number(), sha256: v.string() });
const DataStamp = v.object({ ...Stamp.entries, rows: v.number() });

export const TaskProvenanceSchema = v.object({ data: DataStamp, shotData: v.optional(DataStamp), shots: v.number() });

export const TaskItemsSchema = v.object({ preambles: v.array(v.string()), items: v.array(ItemSchema) });

export type TaskProvenance = v.InferOutput<typeof TaskProvenanceSchema>;
export type TaskItems = v.InferOutput<typeof TaskItemsSchema>;

export function fitsItems(cell: readonly (Response[] | null)[], { items }: TaskItems): boolean {
  return (
    cell.length === items.length &&
    items.every(({ target }, item) => {
      const texts = cell[item]?.flatMap((response) => response.texts).length;
      return texts === undefined || texts === (target.kind === 'choice' ? target.choices.length : 1);
    })
  );
}
