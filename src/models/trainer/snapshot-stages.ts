/** Adds a training run to a study: first its base, and then a stage for each snapshot. */
import { readJson, readText, type Folder } from '../../data/files';
import { baseName, hubReference, pathParts } from '../../data/references';
import { adapterIn } from '../adapters/adapter';
import { isInputError } from '../../common/errors';
import { addStage } from '../../study/edit';
import { isSnapshotName } from '../../study/snapshots';
import type { Study } from '../../study/study';
import type { Snapshot } from './same-run';

/** A damaged snapshot is still a stage, and says what is wrong when it is opened. */
function unlessDamaged(error: unknown): undefined {
  if (!isInputError(error)) throw error;
}

/** transformers 4 notes in a fine-tuned config where the model came from, and trainers note it in their model card. */
async function notedBase(folder: Folder): Promise<string | undefined> {
  const [config, card] = [await folder.file('config.json'), await (await folder.beside?.('.'))?.file('README.md')];
  const frontMatter = card && /^---\r?\n[^]*?\n---/.exec(await readText(card))?.[0];
  const noted = [config && (await readJson(config))._name_or_path, /^base_model: *(\S+)/m.exec(frontMatter ?? '')?.[1]];
  return noted.find((origin): origin is string => typeof origin === 'string' && hubReference(origin) !== undefined);
}

/** The base that the first readable snapshot of a run names. */
async function baseOfRun(snapshots: readonly Snapshot[]): Promise<string | undefined> {
  for (const { reference, folder } of snapshots) {
    if (!isSnapshotName(baseName(reference))) break;
    const base = await adapterIn(folder)
      .then((adapter) => (adapter ? adapter.base : notedBase(folder)))
      .catch(unlessDamaged);
    if (base) return base;
  }
  return undefined;
}

/** Each adapter applies to its base, never to the snapshot before it. A stage of the base's name is used as the base. */
async function addSnapshot(study: Study, { reference, folder }: Snapshot, givenBase?: string): Promise<Study> {
  const name = baseName(folder.label).replace(/\.gguf$/i, '');
  const adapter = await adapterIn(folder).catch(unlessDamaged);
  const recorded = adapter && (givenBase ?? adapter.base);
  if (!recorded) return addStage(study, { name, model: reference });

  const base = study.stages.find(
    ({ model, adapters, endpoint }) =>
      model && !endpoint && !adapters?.length && baseName(model) === baseName(recorded),
  );
  const withBase = base ? study : addStage(study, { name: 'base', model: recorded });
  // In a language transfer, a second training run on the same base branches from the base.
  const runOf = (path: string): string => pathParts(path).slice(0, -1).join('/');
  const earlier = study.stages.at(-1)?.adapters?.at(-1);
  const isBranch = study.transfer && earlier && isSnapshotName(name) && runOf(earlier) !== runOf(reference);
  return addStage(withBase, {
    name,
    model: base?.model ?? recorded,
    adapters: [reference],
    after: isBranch ? base?.name : undefined,
  });
}

/** `snapshots` are in the order of training. A base that is given replaces the one that they name. */
export async function addSnapshots(study: Study, snapshots: readonly Snapshot[], givenBase?: string): Promise<Study> {
  const base = givenBase ?? (study.stages.length === 0 ? await baseOfRun(snapshots) : undefined);
  let grown = base ? addStage(study, { name: 'base', model: base }) : study;
  for (const snapshot of snapshots) grown = await addSnapshot(grown, snapshot, givenBase);
  return grown;
}
