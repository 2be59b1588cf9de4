/** What a benchmark must say: where its rows come from, which columns they have, and how a row is read. */
import * as v from 'valibot';
import { RequestSchema } from '../requests/requests';
import { TargetSchema } from '../scoring/scores';
import type { Task } from '../study/study';
import type { Row } from './row';

export const ItemSchema = v.object({
  id: v.string(),
  /** An index into the task's preambles. That text, the header and the shots, goes before each request's context. */
  preamble: v.number(),
  requests: v.array(RequestSchema),
  target: TargetSchema,
  /** The question as its row has it, without the benchmark's instruction. */
  question: v.optional(v.string()),
  /** The image's file name or id. Items that share an image are not independent. */
  image: v.optional(v.string()),
  /** Set if the sample was drawn in runs of neighbouring rows. Items of one run are not independent. */
  run: v.optional(v.number()),
});

export type Item = v.InferOutput<typeof ItemSchema>;

/** A message of a conversation. Any further field, such as `tool_calls`, reaches the chat template as it is. */
export interface Turn {
  role: string;
  content: string;
}

/** What a benchmark makes of one row. It becomes an item, or serves as a shot for other items. */
export interface Example extends Pick<Item, 'requests' | 'target' | 'question' | 'image'> {
  /** The row's id in the official files. Predictions name the row by it. */
  id?: string;
  /** Why no model can be asked this row, although its predictions can be scored. */
  unaskable?: string;
  /** The row with its right answer, as it reads when it serves as a shot. */
  solved: { prompt: string; gap: string; answer: string };
  /** The instruction that goes before the shots. */
  header?: string;
  /** The row's system message and earlier turns. Only a chat template reads these and `tools`. */
  turns?: Turn[];
  tools?: unknown[];
  /** The turns from the answer on, as the row has them. A chat template scores every turn of the assistant. */
  trained?: Turn[];
  /** A trainer feeds this prompt as it stands, so it goes into a chat template only if the study says so. */
  isVerbatim?: boolean;
  /** An item takes its shots from rows of its own subject. */
  subject?: string;
}

/** A data set on the Hub, named as the task files of lm-evaluation-harness name it. */
export interface HubSource {
  repository: string;
  /** The repository's earlier name, which is tried if the present one fails. */
  formerly?: string;
  config?: string;
  split: string;
  /** Without one, the shots come from `split`. */
  shotSplit?: string;
  /** Picks the task's rows from the whole split. */
  select?(rows: readonly Row[]): Row[];
  /** The columns to fetch, where the others are large. */
  columns?: readonly string[];
  /** The column of lists, each of whose values `regroup` makes a row of. */
  listColumn?: string;
  /** A second table that holds each image under its `id`, where the rows do not hold them. */
  imageTable?: HubSource;
  /** Which rows these are, such as "the validation split". */
  description?: string;
  /** A warning for readers of the scores. It completes a sentence that opens with the task's name. */
  caveat?: string;
}

/**
 * How the harness picks an item's shots: the first rows, a random draw, or a random draw with one row to spare.
 * The spare row shifts every later draw, so it matters even where it is never used.
 */
export type ShotDraw = 'first' | 'exact' | 'spare';

export interface Benchmark {
  title: string;
  /** A data file needs all the columns of one layout. An inner list gives the names that one column may have. */
  layouts: readonly (readonly (string | readonly string[])[])[];
  /** The rows are a user's own, so their numbers stay as written. The harness reads published ones by value. */
  isOwn?: boolean;
  /** A stage that has a chat template is asked in it by default. */
  isChatted?: boolean;
  /** If false, a dropped file is never taken for this benchmark. */
  isGuessed?: false;
  /** The columns of its tab-separated files, where these are published with no header. */
  unnamedColumns?: readonly string[];
  /** The Hub source for each language code. */
  sources: Readonly<Record<string, HubSource>>;
  /** The model writes its answer. Otherwise it is scored by likelihoods. */
  isGenerated: boolean;
  defaultShots(language: string | undefined): number;
  /** By default, a row is spared only if items and shots come from the same rows. */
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
  /** The official files keep the questions apart from the answers, under the same `question_id`. */
  takesQuestions?: boolean;
  /** Makes one row for each item, where a record holds several items, a part of one, or none. */
  regroup?(rows: readonly Row[]): Row[];
  /** Tells its official files from those of other benchmarks with the same columns. */
  recognises?(row: Row): boolean;
  /** A dropped file is taken for this benchmark only if at least half of its first rows suit it. */
  suits?(row: Row): boolean;
}
