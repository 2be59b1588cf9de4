/** A benchmark is a recipe: where its rows come from, which columns they have, and how one becomes requests and a target. */
import * as v from 'valibot';
import { RequestSchema } from '../requests/requests';
import { TargetSchema } from '../scoring/scores';
import type { Task } from '../study/study';
import type { Row } from './row';

export const ItemSchema = v.object({
  id: v.string(),
  /** The position, among its task's preambles, of the text that goes before each context: header and shots. */
  preamble: v.number(),
  requests: v.array(RequestSchema),
  target: TargetSchema,
  /** As its row asks it, without the benchmark's instruction. */
  question: v.optional(v.string()),
  /** The image's file name or id. Items that share it are not independent. */
  image: v.optional(v.string()),
});

export type Item = v.InferOutput<typeof ItemSchema>;

/** A message of a conversation. Any further field, such as `tool_calls`, reaches the chat template as it is. */
export interface Turn {
  role: string;
  content: string;
}

/** One row, read. */
export interface Example extends Pick<Item, 'requests' | 'target' | 'question' | 'image'> {
  /** Its id in the official files, by which predictions name it. */
  id?: string;
  /** Why it can be scored, but not put to a model. */
  unaskable?: string;
  /** The row with its right answer, as it reads when it serves as a shot. */
  solved: { prompt: string; gap: string; answer: string };
  /** Goes before the shots. */
  header?: string;
  /** In a chat: the row's system message and earlier turns, which go before its question. */
  turns?: Turn[];
  /** In a chat: the tools that the row offers. */
  tools?: unknown[];
  /** A trainer feeds this prompt as it stands, so it goes into a chat template only if the study says so. */
  isVerbatim?: boolean;
  /** An item takes its shots from rows of its own subject. */
  subject?: string;
}

/** A data set on the Hub, named as the harness's task files name it. */
export interface HubSource {
  repository: string;
  /** Where it lay before it moved. */
  formerly?: string;
  config?: string;
  split: string;
  /** Without one, the shots come from `split`. */
  shotSplit?: string;
  /** Picks the task's rows from all of a split. */
  select?(rows: readonly Row[]): Row[];
  /** The columns to fetch, where the others are large. */
  columns?: readonly string[];
  /** Where the images lie, each with its `id`, if not in the rows. */
  imageTable?: HubSource;
  /** Which rows these are, such as "the validation split". */
  description?: string;
  /** What a reader of its scores should know. It follows the task's name. */
  caveat?: string;
}

/**
 * How the harness picks an item's shots: the first rows, a random draw, or a random draw with one row to spare.
 * The spare row shifts every later draw, so it matters even where it is never used.
 */
export type ShotDraw = 'first' | 'exact' | 'spare';

export interface Benchmark {
  title: string;
  /** The sets of columns that it can read. A data file needs all the columns of one. A list within a set gives the names that one column may have. */
  layouts: readonly (readonly (string | readonly string[])[])[];
  /** It reads a user's own rows, whose numbers stay as written. The harness reads published ones by value. */
  isOwn?: boolean;
  /** The columns of its tab-separated files, where these are published with no header. */
  unnamedColumns?: readonly string[];
  /** By language code. */
  sources: Readonly<Record<string, HubSource>>;
  isGenerated: boolean;
  defaultShots(language: string | undefined): number;
  /** Where it gives none, a row is spared only if items and shots share their rows. */
  shotDraw?(language: string | undefined): ShotDraw | undefined;
  read(row: Row, task: Task, isChat: boolean): Example;

  /** Every row has an image. A benchmark with `imageFiles` alone may have some. */
  hasImages?: boolean;
  /** The names that an image's file may have, the likeliest first. */
  imageFiles?(image: string): string[];
  /** The Hub sources that a task's `split` chooses among. The first is the default. */
  splits?: Readonly<Record<string, HubSource>>;
  /** The split to take from a file that holds several, if not `test`. */
  fileSplit?: string;
  /** The title of each scorer that a task's `scorer` may name. The first is the default. */
  scorers?: Readonly<Record<string, string>>;
  /** Its official files keep the questions apart, under the same `question_id`. */
  takesQuestions?: boolean;
  /** Makes one row an item, where a record holds several items or a part of one. */
  regroup?(rows: readonly Row[]): Row[];
  /** Tells its official files from those of other benchmarks with the same columns. */
  recognises?(row: Row): boolean;
  /** Whether a file with its columns is likely meant for it, where others read the same columns. */
  suits?(row: Row): boolean;
}
