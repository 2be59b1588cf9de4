/** Dropped checkpoints supply the stages that the draft names, or become new stages. */
import {
  directoryOf,
  foldersOf,
  isCheckpoint,
  matchByPath,
  referenceFor,
  relativePath,
  type DroppedFolder,
} from '../../data/drop';
import { byName, type FolderTree } from '../../data/files';
import { hubReference, isUrl, joinPath, pathParts } from '../../data/references';
import { TENSOR_FILE } from '../../models/files';
import { openTensorFile } from '../../models/weights/tensor-file';
import { hasSameWeights } from '../../models/trainer/same-weights';
import { addSnapshots } from '../../models/trainer/snapshot-stages';
import { ggufLast, isLogFolder, readFolders, type Reading } from '../../models/trainer/trainer-folder';
import { canMoveUp, moveStageUp, unusedFileName, unusedName } from '../../study/edit';
import { isSnapshotName } from '../../study/snapshots';
import { folderReferences, type Stage, type Study } from '../../study/study';
import type { Workspace } from '../workspace';

/** A folder of a known name is the same stage again, unless the earlier folder is readable and its weights differ. */
async function isOtherCheckpoint(known: DroppedFolder | undefined, folder: DroppedFolder): Promise<boolean> {
  const weights = known?.names.filter((name) => TENSOR_FILE.test(name)) ?? [];
  // A browser cannot read a dropped file once it has been overwritten.
  const headers = await Promise.allSettled(weights.map(async (name) => openTensorFile((await known!.file(name))!)));
  const isReadable = headers.length > 0 && headers.every(({ status }) => status === 'fulfilled');
  return isReadable && !(await hasSameWeights(known!, folder));
}

/** Binds the folders that the study names, by content and then by path. Returns the others. */
export async function bindNamedFolders(
  workspace: Workspace,
  folders: DroppedFolder[],
  isProject: boolean,
): Promise<DroppedFolder[]> {
  const taken = await workspace.bindByContent(folders);
  const references = folderReferences(workspace.state.draft).filter(
    (reference) => !isUrl(reference) && !taken.has(workspace.folders.get(reference)!),
  );
  const rest = folders.filter((folder) => !taken.has(folder));
  // A study may name a GGUF file by the folder that holds no other model.
  const holders = rest
    .filter(({ isOneFile, path }) => isOneFile && !folders.some((other) => other.path === directoryOf(path)))
    .map((folder) => ({ path: directoryOf(folder.path), folder }));
  for (const [reference, { folder }] of matchByPath(references, [
    ...rest.map((folder) => ({ path: folder.path, folder })),
    ...holders,
  ])) {
    // "runs/final" may be a path. But a lone folder "final" does not stand for a Hub model whose id ends that way.
    if (hubReference(reference) && reference.includes('/') && pathParts(folder.path).length < 2) continue;
    if (!isProject && (await isOtherCheckpoint(workspace.folders.get(reference), folder))) continue;
    workspace.bindFolder(reference, folder);
    taken.add(folder);
  }
  return rest.filter((folder) => !taken.has(folder));
}

/** The user chose each of several folders dropped together, so each is read, even beside a run's snapshots. */
async function readDrop(root: FolderTree<DroppedFolder>): Promise<Reading<DroppedFolder>[]> {
  const snapshots = root.children.filter(({ name }) => isSnapshotName(name));
  if (isCheckpoint(root.folder) || snapshots.length === 0) return readFolders(root);
  const run = { ...root, name: snapshots[0]!.name, children: snapshots };
  const others = root.children.filter((child) => !snapshots.includes(child) && !isLogFolder(child.name));
  return (
    await Promise.all([run, ...others].sort((a, b) => ggufLast(a, b) || byName(a.name, b.name)).map(readFolders))
  ).flat();
}

/** Returns the reference under which the draft has this folder. */
function referenceOf(workspace: Workspace, folder: DroppedFolder): string | undefined {
  return folderReferences(workspace.state.draft).find((reference) => workspace.folders.get(reference) === folder);
}

/** A snapshot's reference lies beside those of its run that the draft has, even if their folder was renamed since. */
function referenceBeside(workspace: Workspace, { stages }: Reading<DroppedFolder>, folder: DroppedFolder): string {
  const known = stages.find((other) => referenceOf(workspace, other));
  const beside = known && joinPath(referenceOf(workspace, known)!, relativePath(known.path, folder.path));
  return beside && pathParts(beside).length > 0 ? beside : referenceFor(folder.path);
}

/**
 * Finds the snapshots that a trainer has saved since its folder was last dropped. If no such drop is on record, a study
 * that was built in the page takes those after its last stage, and a study that came from a file takes none.
 */
function newSnapshots(workspace: Workspace, reading: Reading<DroppedFolder>): DroppedFolder[] {
  const { offered = [], home } = workspace.state;
  const isNamed = (folder: DroppedFolder): boolean => referenceOf(workspace, folder) !== undefined;
  const wasOffered = (folder: DroppedFolder): boolean => offered.includes(referenceBeside(workspace, reading, folder));
  const { stages } = reading;
  if (!stages.some(isNamed)) return [];
  if (stages.some(wasOffered)) return stages.filter((folder) => !isNamed(folder) && !wasOffered(folder));
  return home === undefined ? stages.slice(stages.findLastIndex(isNamed) + 1) : [];
}

/** A new snapshot goes before the later ones of its run, such as the final model. */
function inTrainingOrder(study: Study, run: readonly (string | undefined)[], added: string): Study {
  const rankOf = ({ model, adapters }: Stage): number => run.indexOf(adapters?.at(-1) ?? model ?? '');
  let [moved, position] = [study, study.stages.findLastIndex((stage) => rankOf(stage) === run.indexOf(added))];
  for (; canMoveUp(moved, position) && rankOf(moved.stages[position - 1]!) > run.indexOf(added); position--)
    moved = moveStageUp(moved, position);
  return moved;
}

/**
 * Adds as stages the `wanted` folders, and the new snapshots of the runs that the draft has.
 * `others` are all the dropped checkpoints that the draft does not name.
 */
export async function addStages(
  workspace: Workspace,
  root: FolderTree<DroppedFolder>,
  wanted: readonly DroppedFolder[],
  others: readonly DroppedFolder[],
): Promise<void> {
  if (!foldersOf(root).some(isCheckpoint)) return;
  const { state } = workspace;
  // If the drop only supplies what the study names, it does not matter that its snapshots have no clear order.
  const readings = await readDrop(root).catch((error: unknown) => (wanted.length > 0 ? Promise.reject(error) : []));
  const added = new Map<DroppedFolder, string>();
  const taken = folderReferences(state.draft);
  for (const reading of readings) {
    const fresh = newSnapshots(workspace, reading);
    const own = reading.stages.filter((folder) => wanted.includes(folder) || fresh.includes(folder));
    if (own.length === 0 && !reading.stages.some((folder) => referenceOf(workspace, folder))) continue;
    const references = reading.stages.map((folder) => referenceBeside(workspace, reading, folder));
    for (const folder of own) {
      added.set(
        folder,
        (folder.isOneFile ? unusedFileName : unusedName)(references[reading.stages.indexOf(folder)]!, taken),
      );
      taken.push(added.get(folder)!);
    }
    // Snapshots that a study file leaves out are mentioned once, and are not added.
    const left = reading.stages.filter(
      (folder, index) =>
        others.includes(folder) && !own.includes(folder) && !state.offered?.includes(references[index]!),
    );
    const { run, passedOver } = reading.note;
    const paths = left.flatMap(({ path }) => (path.startsWith(`${run}/`) ? path.slice(run.length + 1) : []));
    state.notes = [
      ...(state.notes ?? []).filter((note) => note.run !== run),
      { ...reading.note, passedOver: [...paths, ...passedOver] },
    ];
    state.offered = [...new Set([...(state.offered ?? []), ...references])];
  }
  for (const [folder, reference] of added) workspace.bindFolder(reference, folder);
  const snapshots = Array.from(added, ([folder, reference]) => ({ reference, folder }));
  state.draft = await addSnapshots(state.draft, snapshots);
  for (const { stages } of readings) {
    const run = stages.map((folder) => referenceOf(workspace, folder));
    for (const folder of stages.filter((folder) => added.has(folder)))
      state.draft = inTrainingOrder(state.draft, run, added.get(folder)!);
  }
  // An adapter's base may lie in the same drop, as a folder that is no stage of its own.
  const spare = wanted.filter((folder) => !added.has(folder));
  for (const [reference, folder] of matchByPath(workspace.missing(), spare)) workspace.bindFolder(reference, folder);
}
