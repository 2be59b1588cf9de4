/** Earlier results. */
import { blobFile } from '../../data/files';
import { InputError } from '../../errors';
import { shortHash } from '../../hash';
import type { ResultView } from '../../interchange/view';
import { readResult, type Result } from '../../run/result';
import { saveResult, type Database } from '../../store/database';
import { titleOf } from '../../study/study';

/** The same study on the same files is the same result, so a resumed run replaces its unfinished entry. */
export async function resultId({ study, provenance }: Pick<Result, 'study' | 'provenance'>): Promise<string> {
  const models = provenance.stages.map(({ fingerprint }) => fingerprint);
  const data = provenance.tasks.map(({ data, shotData }) => [data.sha256, shotData?.sha256]);
  return shortHash([provenance.versions.engineSemantics, study, models, data]);
}

export async function keepResult(
  database: Database,
  { id, report }: ResultView,
  result: Result,
  file?: Blob,
): Promise<void> {
  // The responses behind a finished result may have been evicted since.
  if (!report.isComplete && (await database.get('summaries', id))?.isComplete) return;
  const { study, savedAt } = result;
  const sizes = { stages: study.stages.length, tasks: study.tasks.length };
  file ??= new Blob([JSON.stringify(result)], { type: 'application/json' });
  await saveResult(database, { id, title: titleOf(study), savedAt, ...sizes, isComplete: report.isComplete }, file);
}

async function resultFile(database: Database, id: string): Promise<Blob> {
  const file = await database.get('results', id);
  if (!file)
    throw new InputError(
      'This browser has no such result. Results stay in the browser that made them; drop a result file to open it here.',
    );
  return file;
}

export async function storedResult(database: Database, id: string): Promise<Result> {
  return readResult(blobFile('The stored result', await resultFile(database, id)));
}
