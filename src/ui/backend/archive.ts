/** Results on their way into the database and out of it. */
import { blobFile } from '../../data/files';
import { InputError } from '../../errors';
import { shortHash } from '../../hash';
import type { ResultView } from '../../interchange/view';
import { readResult, type Result } from '../../run/result';
import { saveNames, saveResult, type Database } from '../../store/database';
import { modelKey } from '../../store/responses';
import { titleOf } from '../../study/study';

/** Results that the database refused, by id. They can still be read and saved as files while the tab is open. */
const unstored = new Map<string, Result>();

/** The same study on the same files is the same result, so a resumed run replaces its unfinished entry. */
export async function resultId({ study, provenance }: Pick<Result, 'study' | 'provenance'>): Promise<string> {
  const models = provenance.stages.map(({ fingerprint }) => fingerprint);
  const data = provenance.tasks.map(({ data, shotData }) => [data.sha256, shotData?.sha256]);
  return shortHash([provenance.versions.engineSemantics, study, models, data]);
}

/** Responses are stored under hashes, so the storage panel calls them after the last stage that used them. */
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

export async function keepResult(
  database: Database,
  { id, report: { isComplete } }: ResultView,
  result: Result,
  file?: Blob,
): Promise<void> {
  const { study, savedAt } = result;
  const summary = { id, title: titleOf(study), savedAt, stages: study.stages.length, tasks: study.tasks.length };
  try {
    // The responses behind a finished result may have been freed since.
    if (!isComplete && (await database.use((opened) => opened.get('summaries', id)))?.isComplete) return;
    file ??= new Blob([JSON.stringify(result)], { type: 'application/json' });
    await saveResult(database, { ...summary, isComplete }, file);
    unstored.delete(id);
  } catch (error) {
    unstored.set(id, result);
    throw error;
  }
  await nameResponses(database, result).catch(() => undefined);
}

export async function storedResult(database: Database, id: string): Promise<Result> {
  if (unstored.has(id)) return unstored.get(id)!;
  const file = await database.use((opened) => opened.get('results', id));
  const bytes = await file?.arrayBuffer().catch(() => undefined);
  if (bytes) return readResult(blobFile('The stored result', new Blob([bytes])));
  throw new InputError(
    'This browser has no such result. It was made in another browser, or the storage was cleared since. Drop a result file to open it here.',
  );
}
