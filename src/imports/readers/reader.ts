/**
 * A reader turns one kind of file into records of stage, task, metric, value and error. All that follows is shared.
 * To add one, write a file in this folder and list it in `READERS` in ../files.ts.
 */
import type { Item } from '../../benchmarks/benchmark';
import { withoutTitle } from '../../common/spelling';
import { readText, type SourceFile } from '../../data/files';
import { parseJson } from '../../data/tables/json';
import type { Response } from '../../requests/requests';
import type { ScoreRecord, Table } from '../../result/reading';

export interface Reader {
  /** A table names its own stages. A results file has one model's totals, and samples have its items on one task. */
  kind: 'table' | 'results' | 'samples';
  /** `json` is the start of the file, below any title. It is empty for CSV, whose start is in `text`. */
  recognises(opening: { label: string; text: string; json: string }): boolean;
  read(file: SourceFile): Promise<{ tables?: Table[]; log?: Log }>;
}

/** One model's scores. Which stage that model is can only be decided among all logs. */
export interface Log {
  /** The model, or the adapter on it, with its revision. */
  model?: string;
  /** The model under an adapter. */
  base?: string;
  scores?: LoggedScore[];
  /** The tasks that were left out, since none of their scores is better when high or when low. */
  unread?: string[];
  samples?: Samples;
}

/** `size` is the number of items behind the score. */
export type LoggedScore = Omit<ScoreRecord, 'stage'> & { size?: number };

export interface Samples {
  metric: string;
  items: Map<string, LoggedItem>;
}

export interface LoggedItem {
  item: Item;
  response: Response;
  prompt: string;
  /** The right answer, which tells this item from another with the same id. */
  target: string;
}

export async function jsonIn(file: SourceFile): Promise<unknown> {
  return parseJson(withoutTitle(await readText(file)), file.label, 'Copy the file again.');
}
