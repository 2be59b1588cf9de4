/** Folders as a trainer leaves them become stages: the base, and then each snapshot. */
import { readJson, type Folder } from '../data/files';
import { baseName, hubReference, pathParts } from '../data/references';
import { recordedBase } from '../engine/checkpoint/adapter';
import { addStage } from '../study/edit';
import { SNAPSHOT_NAME, type Study } from '../study/study';

export interface Snapshot {
  reference: string;
  folder: Folder;
}

const isNumbered = ({ reference }: Snapshot): boolean => SNAPSHOT_NAME.test(baseName(reference));

/** Empty where the folder has no safetensors. */
export async function weightsHash(folder: Folder): Promise<string> {
  const names = folder.names.filter((name) => name.endsWith('.safetensors')).sort();
  return (await Promise.all(names.map(async (name) => (await folder.file(name))?.sha256()))).join();
}

/** transformers 4 noted in a fine-tuned config where the model came from. */
async function configuredBase({ folder }: Snapshot): Promise<string | undefined> {
  const config = await folder.file('config.json');
  const origin = config && (await readJson(config))._name_or_path;
  return typeof origin === 'string' && hubReference(origin) ? origin : undefined;
}

/** The trainer saves its last snapshot once more at the top of its folder. */
async function withoutFinalCopy(snapshots: readonly Snapshot[]): Promise<readonly Snapshot[]> {
  const [before, last] = [snapshots.at(-2), snapshots.at(-1)];
  if (!before || !last || !isNumbered(before) || isNumbered(last)) return snapshots;
  const hash = await weightsHash(last.folder);
  return hash !== '' && hash === (await weightsHash(before.folder)) ? snapshots.slice(0, -1) : snapshots;
}

/** Each adapter applies to its base, never to the snapshot before it. A stage that is a copy of the base stands for it. */
async function addSnapshot(study: Study, { reference, folder }: Snapshot): Promise<Study> {
  const name = baseName(folder.label);
  const recorded = await recordedBase(folder);
  if (!recorded) return addStage(study, { name, model: reference });

  const base = study.stages.find(
    ({ model, adapters }) => model && !adapters?.length && baseName(model) === baseName(recorded),
  );
  const withBase = base ? study : addStage(study, { name: 'base', model: recorded });
  // In a language transfer, a second training run on the same base is a rival of the first.
  const runOf = (path: string): string => pathParts(path).slice(0, -1).join('/');
  const earlier = study.stages.at(-1)?.adapters?.at(-1);
  const isRival = study.transfer && earlier && SNAPSHOT_NAME.test(name) && runOf(earlier) !== runOf(reference);
  return addStage(withBase, {
    name,
    model: base?.model ?? recorded,
    adapters: [reference],
    after: isRival ? base?.name : undefined,
  });
}

/** `snapshots` are in step order. */
export async function addSnapshots(study: Study, snapshots: readonly Snapshot[]): Promise<Study> {
  const [first] = snapshots;
  const origin = first && isNumbered(first) && study.stages.length === 0 && (await configuredBase(first));
  let grown = origin ? addStage(study, { name: 'base', model: origin }) : study;
  for (const snapshot of await withoutFinalCopy(snapshots)) grown = await addSnapshot(grown, snapshot);
  return grown;
}
