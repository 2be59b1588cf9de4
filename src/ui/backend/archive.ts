/** Results on their way into the database and out of it. */
import { blobFile } from '../../data/files';
import { InputError } from '../../errors';
import { shortHash } from '../../hash';
import type { ResultView } from '../../interchange/view';
import { readResult, type Result } from '../../run/result';
import { deleteResult, readBlob, saveNames, saveResult, type Database } from '../../store/database';
import { modelKey } from '../../store/responses';
import { titleOf } from '../../study/study';

/** The latest result and those that the database refused, by id. They can be saved as files whatever becomes of it. */
const atHand = new Map<string, { result: Result; isStored: boolean }>();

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
  // The responses behind a finished result may have been freed since.
  const earlier = isComplete ? undefined : await database.use((opened) => opened.get('summaries', id)).catch(() => {});
  if (earlier?.isComplete) return;
  for (const [other, { isStored }] of atHand) if (isStored) atHand.delete(other);
  const held = { result, isStored: false };
  atHand.set(id, held);
  file ??= new Blob([JSON.stringify(result)], { type: 'application/json' });
  await saveResult(database, { ...summary, isComplete }, file);
  held.isStored = true;
  await nameResponses(database, result).catch(() => undefined);
}

export async function forgetResult(database: Database, id: string): Promise<void> {
  await deleteResult(database, id);
  atHand.delete(id);
}

export async function storedResult(database: Database, id: string): Promise<Result> {
  if (atHand.has(id)) return atHand.get(id)!.result;
  const file = await readBlob(database, 'results', id);
  if (file) return readResult(blobFile('The stored result', file));
  throw new InputError(
    'This browser has no such result. It was made in another browser, or the storage was cleared since. Drop a result file to open it here.',
  );
}
