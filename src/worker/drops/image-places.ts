/**
 * Which path of the study a dropped image stands for. An image in a folder with a table lies where it does from that
 * table. One that came without a table goes to the one path that ends as its own does.
 */
import { closeness, directoryOf, matchByPath, relativePath, sharedDepth, type DroppedFile } from '../../data/drop';
import type { Sources } from '../../data/files';
import { baseName, folderOf, joinPath, pathParts } from '../../data/references';
import { isParquet, isTextTable } from '../../data/tables/formats';
import { isInputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { isAllOutputs } from '../../tasks/outputs/joining';
import { TaskData } from '../../tasks/data';
import { imagesOfTask, type NamedImage } from '../../tasks/images';
import { folded } from '../../common/spelling';
import type { Task } from '../../study/study';
import { list } from '../../common/words';
import { DroppedImages, isImage } from './dropped-images';
import { imagesKey } from '../stamps';
import type { Workspace } from '../workspace';

/** The dropped files that the study names, by their references. */
export type Tables = Map<string, DroppedFile>;

interface Wanted extends NamedImage {
  table: string;
}

const nameOf = (path: string): string => folded(baseName(path));
/** The dropped folder that a file lies in, or "" for a file that was dropped by itself. */
const topOf = ({ path }: DroppedFile): string => directoryOf(path).split('/')[0]!;

/** One drop asks several times, and an official annotation file is large. */
const tablesRead = new WeakMap<Sources, TaskData>();

/** A table that cannot be read names none, and the check of the study says why. */
async function wantedBy(workspace: Workspace, tasks: readonly Task[]): Promise<Wanted[]> {
  const { sources } = workspace;
  if (!tablesRead.has(sources)) tablesRead.set(sources, new TaskData(sources));
  const rows = tablesRead.get(sources)!;
  const named = tasks.map(async (task) => {
    const images = await imagesOfTask(task, rows).catch((error: unknown) => {
      if (!isInputError(error)) throw error;
      return [];
    });
    return images.map((image) => ({ ...image, table: task.data! }));
  });
  return (await Promise.all(named)).flat();
}

/** Of the tables in the image's dropped folder, those that share the most of its path. */
function nearestTables(image: DroppedFile, tables: Tables): [string, DroppedFile][] {
  const depths = Array.from(tables.values(), ({ path }) => sharedDepth(directoryOf(path), image.path));
  const deepest = Math.max(1, ...depths);
  return [...tables].filter((_, index) => depths[index] === deepest);
}

/** Whether the study's tasks already look for an image at a path of this drop. */
export async function wouldReplaceImages(workspace: Workspace, images: readonly DroppedFile[]): Promise<boolean> {
  if (images.length === 0) return false;
  const paths = new Set(images.map(({ path }) => folded(joinPath('.', `./${path}`))));
  const wanted = await wantedBy(workspace, workspace.state.draft.tasks);
  return wanted.some(({ references }) => references.some((reference) => paths.has(folded(reference))));
}

/** The one folder of a drop that has a new task's images, where they do not lie beside its table. */
export async function imageFolderOf(
  workspace: Workspace,
  task: Task,
  tables: Tables,
  images: readonly DroppedFile[],
): Promise<string | undefined> {
  const own = images.filter((image) => {
    const nearest = nearestTables(image, tables);
    return nearest.length === 0 || nearest.some(([reference]) => reference === task.data);
  });
  if (own.length === 0) return undefined;
  const table = directoryOf(tables.get(task.data!)!.path);
  const byName = groupBy(own, ({ path }) => nameOf(path));
  const folders = new Set<string>();
  for (const { files, references } of await wantedBy(workspace, [task])) {
    for (const file of files) {
      for (const { path } of byName.get(nameOf(file)) ?? []) {
        const place = joinPath(folderOf(task.data!), relativePath(table, path));
        if (references.some((reference) => folded(reference) === folded(place))) return undefined;
        if (closeness(file, path) === 0) continue;
        const depth = Math.min(pathParts(file).length, pathParts(path).length);
        folders.add(joinPath(place, '../'.repeat(depth)));
      }
    }
  }
  return folders.size === 1 ? [...folders][0] : undefined;
}

/** Returns the images that came in no folder with a table. */
function placeByTables(held: DroppedImages, dropped: readonly DroppedFile[], tables: Tables): DroppedFile[] {
  const withTables = new Set(dropped.filter(({ path }) => isTextTable(path) || isParquet(path)).map(topOf));
  const images = dropped.filter(isImage).map((image) => ({ image, nearest: nearestTables(image, tables) }));
  for (const table of new Set(images.flatMap(({ nearest }) => nearest.map(([reference]) => reference))))
    held.forgetOf(table);
  for (const { image, nearest } of images) {
    const references = nearest.map(([reference]) => reference);
    for (const [reference, { path }] of nearest)
      held.place(joinPath(folderOf(reference), relativePath(directoryOf(path), image.path)), image, references);
  }
  // The images of a table that the study does not have are not meant for another.
  return images
    .filter(({ image, nearest }) => nearest.length === 0 && (topOf(image) === '' || !withTables.has(topOf(image))))
    .map(({ image }) => image);
}

/** Returns the paths that an image could equally stand for. It is then placed at none of them. */
function placeByPath(held: DroppedImages, images: readonly DroppedFile[], wanted: readonly Wanted[]): string[] {
  const byName = groupBy(images, ({ path }) => nameOf(path));
  const fit = (reference: string): number =>
    Math.max(0, ...(byName.get(nameOf(reference)) ?? []).map(({ path }) => closeness(reference, path)));
  const claims = wanted
    .map(({ references, table }) => ({ table, reference: references.reduce((a, b) => (fit(b) > fit(a) ? b : a)) }))
    .filter(({ reference }) => fit(reference) > 0);
  const found: { reference: string; image: DroppedFile; tables: string[] }[] = [];
  for (const [name, own] of groupBy(claims, ({ reference }) => nameOf(reference))) {
    const byReference = groupBy(own, ({ reference }) => reference);
    const matches = matchByPath([...byReference.keys()], byName.get(name)!);
    // One doubt holds for the whole drop, or a task would get those images of another that only it names.
    if (matches.size === 0) return [...byReference.keys()];
    for (const [reference, image] of matches)
      found.push({ reference, image, tables: byReference.get(reference)!.map(({ table }) => table) });
  }
  // The other images of a folder go along, for a task that is added later.
  const byFolder = groupBy(images, ({ path }) => directoryOf(path));
  for (const [folder, own] of groupBy(found, ({ image }) => directoryOf(image.path))) {
    const [place, ...others] = new Set(own.map(({ reference }) => folderOf(reference)));
    for (const image of others.length === 0 ? byFolder.get(folder)! : [])
      held.place(joinPath(place!, baseName(image.path)), image, own[0]!.tables);
  }
  for (const { reference, image, tables } of found) held.place(reference, image, tables);
  if (found.length > 0) held.waiting = held.waiting.filter((other) => other !== images);
  return [];
}

/** An image that the last run read is known by its hash, wherever it lies in the drop. */
async function placeByContent(workspace: Workspace, dropped: DroppedImages, wanted: readonly Wanted[]): Promise<void> {
  const { images, state } = workspace;
  for (const [table, own] of groupBy(wanted, ({ table }) => table)) {
    const hashes = new Map(state.expected.get(imagesKey(table))?.map(({ name, sha256 }) => [name, sha256]));
    const lacking = own.filter(
      ({ name, references }) => hashes.has(name) && !references.some((one) => images.file(one)),
    );
    for (const { name, references } of lacking) {
      const image = await dropped.withHash(name, hashes.get(name)!);
      if (image) images.place(references[0]!, image, [table]);
    }
  }
}

function doubtAbout(images: readonly DroppedFile[], rivals: readonly string[]): string {
  const path = pathParts(images.find(({ path }) => nameOf(path) === nameOf(rivals[0]!))!.path).join('/');
  return rivals.length > 1
    ? `${path}: ${list(rivals)} all end so. Drop the folder that holds its table too.`
    : `${path}: the drop holds several images of this name. Drop only the folder that stands for ${folderOf(rivals[0]!)}.`;
}

/** Returns what the user should be told. */
export async function placeImages(
  workspace: Workspace,
  dropped: readonly DroppedFile[],
  tables: Tables,
): Promise<string[]> {
  const { images: held, state } = workspace;
  const images = dropped.filter(isImage);
  if (images.length + held.waiting.length === 0) return [];
  held.note(images);
  const loose = placeByTables(held, dropped, tables);
  // Predictions need no images, and their tables may be large.
  const wanted = await wantedBy(workspace, isAllOutputs(state.draft) ? [] : state.draft.tasks);
  const ofDrop = wanted.filter(({ table }) => tables.has(table));
  const isLacking = ({ references }: Wanted): boolean => !references.some((reference) => held.file(reference));

  let rivals: string[] = [];
  if (loose.length > 0) {
    held.waiting.push(loose);
    // Beside a table, they are its images unless it has its own folder of them.
    const takers = ofDrop.filter((image) => topOf(tables.get(image.table)!) === '' || isLacking(image));
    rivals = placeByPath(held, loose, ofDrop.length > 0 ? takers : wanted);
    if (rivals.length > 0) held.waiting.pop();
  } else if (images.length === 0) {
    for (const earlier of held.waiting.toReversed()) placeByPath(held, earlier, ofDrop.filter(isLacking));
  }
  await placeByContent(workspace, DroppedImages.of(images), wanted);
  workspace.forgetOpened();
  return rivals.length > 0 ? [doubtAbout(loose, rivals)] : [];
}
