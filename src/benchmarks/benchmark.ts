/** A benchmark is a recipe: which columns its rows have, and how a row becomes requests and a target. */
import * as v from 'valibot';
import { RequestSchema } from '../requests/requests';
import { TargetSchema } from '../scoring/scores';
import type { Task } from '../study/study';
import type { Row } from './row';

export const ItemSchema = v.object({
  id: v.string(),
  /** The position, among its task's preambles, of the shots that go before each context. */
  preamble: v.number(),
  requests: v.array(RequestSchema),
  target: TargetSchema,
});

export type Item = v.InferOutput<typeof ItemSchema>;

/** One row, read. */
export interface Example extends Pick<Item, 'requests' | 'target'> {
  /** The row with its right answer, as it reads when it serves as a shot. */
  solved: string;
}

export interface Benchmark {
  title: string;
  /** The sets of columns that it can read. A data file needs all the columns of one. */
  layouts: readonly (readonly string[])[];
  defaultShots(language: string | undefined): number;
  read(row: Row, task: Task): Example;
}
