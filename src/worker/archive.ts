/** Writes results to the database and reads them back. */
import { blobFile } from '../data/files';
import { InputError } from '../common/errors';
import type { ItemScore } from '../metrics/cell';
import { viewOf, type ResultView } from '../report/view';
import { readResult, type Result } from '../result/result';
import { shareable } from '../result/shareable';
import { deleteResult, readBlob, saveNames, saveResult, type Database, type ResultSummary } from '../store/database';
import { modelKey } from '../store/responses';
import { titleOf } from '../study/study';
import type { DraftFiles } from './draft';

export interface Shown {
  result: Result;
  /** The page shows and exports only this copy, which holds no keys and none of the user's folder names. */
  shared: Result;
  view: ResultView;
  /** These are computed when the items are first browsed. */
  scores?: (ItemScore | null)[][][];
}

export function shownOf(id: string, result: Result): Shown {
  const shared = shareable(result);
  return { result, shared, view: viewOf(id, shared) };
}

/** Responses are stored under hashes, so the storage page names them after the last stage that used them. */
export async function nameResponses(database: Database, { study, provenance, control }: Result): Promise<void> {
  const names = provenance.stages.flatMap(({ fingerprint, isImported }, stage) =>
    (fingerprint && !isImported ? [study.precision, control?.precision ?? []].flat() : []).map(
      async (precision): Promise<[string, string]> => [
        await modelKey(fingerprint!, precision),
        `${study.stages[stage]!.name} at ${precision}${study.stages.length > 1 || study.title ? `, in “${titleOf(study)}”` : ''}`,
      ],
    ),
  );
  await saveNames(database, await Promise.all(names));
}

export function summaryOf(database: Database, id: string): Promise<ResultSummary | undefined> {
  return database.use((opened) => opened.get('summaries', id)).catch(() => undefined);
}

export class Archive {
  /** The latest result and those that the database refused stay in memory, so that the user can still save them. */
  private readonly held = new Map<string, { result: Result; isStored: boolean }>();

  constructor(private readonly database: Database) {}

  /** `file` is the result's JSON, where the caller has it. Without `files`, those of the replaced entry are kept. */
  async keep(
    view: ResultView,
    result: Result,
    { file, files }: { file?: Blob; files?: DraftFiles } = {},
  ): Promise<void> {
    const [{ database, held }, { id, report }, { study, savedAt }] = [this, view, result];
    const summary = { id, title: titleOf(study), savedAt, stages: study.stages.length, tasks: study.tasks.length };
    const entry = { result, isStored: false };
    for (const [other, { isStored }] of held) if (isStored) held.delete(other);
    held.set(id, entry);
    file ??= new Blob([JSON.stringify(result)], { type: 'application/json' });
    files ??= (await summaryOf(database, id))?.files as DraftFiles | undefined;
    await saveResult(database, { ...summary, isComplete: report.isComplete, files }, file);
    entry.isStored = true;
    await nameResponses(database, result).catch(() => undefined);
  }

  async forget(id: string): Promise<void> {
    await deleteResult(this.database, id);
    this.held.delete(id);
  }

  /** Rejects if there is no such result, or if it cannot be read. */
  async read(id: string): Promise<Result> {
    const entry = this.held.get(id);
    if (entry && !entry.isStored) return entry.result;
    // Another tab may have corrected it since.
    const file = await readBlob(this.database, 'results', id).catch((error: unknown) =>
      entry ? undefined : Promise.reject(error),
    );
    if (file) return readResult(blobFile('The stored result', file));
    if (entry) return entry.result;
    throw new InputError(
      'This browser has no such result. It was made in another browser, or the storage was cleared since. Drop a result file to open it here.',
    );
  }
}
