/** What the checkpoints of a drop do to the draft: they supply the stages that it names, or become new ones. */
import { foldersOf, isCheckpoint, matchByPath, referenceFor, relativePath, type DroppedFolder } from '../../data/drop';
import { byName, type FolderTree } from '../../data/files';
import { hubReference, isUrl, joinPath, pathParts } from '../../data/references';
import { readHeader } from '../../models/weights/safetensors';
import { hasSameWeights } from '../../models/trainer/same-weights';
import { addSnapshots } from '../../models/trainer/snapshot-stages';
import { isLogFolder, readFolders, type Reading } from '../../models/trainer/trainer-folder';
import { canMoveUp, moveStageUp, unusedName } from '../../study/edit';
import { isSnapshotName } from '../../study/snapshots';
import { folderReferences, type Stage, type Study } from '../../study/study';
import type { Workspace } from '../workspace';

/** A folder of a known name is the same stage, mended or dropped twice, unless both open and differ. */
async function isOtherCheckpoint(known: DroppedFolder | undefined, folder: DroppedFolder): Promise<boolean> {
  return !!known && (await isReadable(known)) && !(await hasSameWeights(known, folder));
}

/** A browser cannot read a dropped file once it was written anew. */
async function isReadable(folder: DroppedFolder): Promise<boolean> {
  const files = await Promise.all(
    folder.names.filter((name) => name.endsWith('.safetensors')).map((name) => folder.file(name)),
  );
  return Promise.all(files.map((file) => readHeader(file!))).then(
    () => files.length > 0,
    () => false,
  );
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
  for (const [reference, folder] of matchByPath(
    references,
    folders.filter((folder) => !taken.has(folder)),
  )) {
    // "runs/final" may be a path, but a lone folder named as a Hub model is, is not that model.
    if (hubReference(reference) && reference.includes('/') && pathParts(folder.path).length < 2) continue;
    if (!isProject && (await isOtherCheckpoint(workspace.folders.get(reference), folder))) continue;
    workspace.bindFolder(reference, folder);
    taken.add(folder);
  }
  return folders.filter((folder) => !taken.has(folder));
}

/** Folders that were dropped side by side were each chosen, so none of them is passed over for the snapshots among them. */
async function readDrop(root: FolderTree<DroppedFolder>): Promise<Reading<DroppedFolder>[]> {
  const snapshots = root.children.filter(({ name }) => isSnapshotName(name));
  if (isCheckpoint(root.folder) || snapshots.length === 0) return readFolders(root);
  const run = { ...root, name: snapshots[0]!.name, children: snapshots };
  const others = root.children.filter((child) => !snapshots.includes(child) && !isLogFolder(child.name));
  return (await Promise.all([run, ...others].sort((a, b) => byName(a.name, b.name)).map(readFolders))).flat();
}

/** The reference of the draft that a dropped folder stands for. */
function referenceOf(workspace: Workspace, folder: DroppedFolder): string | undefined {
  return folderReferences(workspace.state.draft).find((reference) => workspace.folders.get(reference) === folder);
}

/** A snapshot lies beside those of its run that the draft has, even if their folder has another name by now. */
function referenceBeside(workspace: Workspace, { stages }: Reading<DroppedFolder>, folder: DroppedFolder): string {
  const known = stages.find((other) => referenceOf(workspace, other));
  const beside = known && joinPath(referenceOf(workspace, known)!, relativePath(known.path, folder.path));
  return beside && pathParts(beside).length > 0 ? beside : referenceFor(folder.path);
}

/**
 * The snapshots that a trainer has saved since its folder was last dropped. Where no drop is on record, a study that was
 * built here takes those after its last one, and one that came from elsewhere names all that it means.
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
 * Adds the stages of a drop that are among the `wanted` folders, and the new snapshots of the runs that the draft has.
 * `others` are all the folders that it does not name.
 */
export async function addFolders(
  workspace: Workspace,
  root: FolderTree<DroppedFolder>,
  wanted: readonly DroppedFolder[],
  others: readonly DroppedFolder[],
): Promise<void> {
  if (!foldersOf(root).some(isCheckpoint)) return;
  const { state } = workspace;
  // A folder that only supplies what the study names need not have an order.
  const readings = await readDrop(root).catch((error: unknown) => (wanted.length > 0 ? Promise.reject(error) : []));
  const added = new Map<DroppedFolder, string>();
  const taken = folderReferences(state.draft);
  for (const reading of readings) {
    const fresh = newSnapshots(workspace, reading);
    const own = reading.stages.filter((folder) => wanted.includes(folder) || fresh.includes(folder));
    if (own.length === 0 && !reading.stages.some((folder) => referenceOf(workspace, folder))) continue;
    const references = reading.stages.map((folder) => referenceBeside(workspace, reading, folder));
    for (const folder of own) {
      added.set(folder, unusedName(references[reading.stages.indexOf(folder)]!, taken));
      taken.push(added.get(folder)!);
    }
    // What a study from elsewhere leaves out is named once, and is not added behind its author's back.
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
  state.draft = await addSnapshots(
    state.draft,
    Array.from(added, ([folder, reference]) => ({ reference, folder })),
  );
  for (const { stages } of readings) {
    const run = stages.map((folder) => referenceOf(workspace, folder));
    for (const folder of stages.filter((folder) => added.has(folder)))
      state.draft = inTrainingOrder(state.draft, run, added.get(folder)!);
  }
  // An adapter's base may lie in the same drop, as a folder that is no stage of its own.
  const awaited = workspace.needs().map(({ reference }) => reference);
  const spare = wanted.filter((folder) => !added.has(folder));
  for (const [reference, folder] of matchByPath(awaited, spare)) workspace.bindFolder(reference, folder);
}
