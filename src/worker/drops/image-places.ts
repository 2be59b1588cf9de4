/**
 * Decides which path of the study a dropped image stands for. An image that came in a folder with a table keeps its
 * place relative to that table. Any other image goes to the one path whose end matches its own.
 */
import { closeness, directoryOf, matchByPath, relativePath, sharedDepth, type DroppedFile } from '../../data/drop';
import { baseName, folderOf, joinPath, pathParts } from '../../data/references';
import { isParquet, isTextTable } from '../../data/tables/formats';
import { isInputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { isAllOutputs } from '../../tasks/outputs/joining';
import { imagesOfTask, type NamedImage } from '../../tasks/images';
import { folded } from '../../common/spelling';
import type { Task } from '../../study/study';
import { list } from '../../common/words';
import { imagesKey } from '../stamps';
import type { Workspace } from '../workspace';
import type { Drop } from './drop';
import { DroppedImages } from './dropped-images';

/** An image that a row of `table` names. */
interface Wanted extends NamedImage {
  table: string;
}

const nameOf = (path: string): string => folded(baseName(path));
/** The dropped folder that a file lies in, or "" for a file that was dropped by itself. */
const topOf = ({ path }: DroppedFile): string => directoryOf(path).split('/')[0]!;

const isLacking = (held: DroppedImages, { references }: Wanted): boolean => !references.some((one) => held.file(one));

/** A table that cannot be read names no images. The study's check then reports it. */
async function wantedBy({ sources }: Workspace, tasks: readonly Task[]): Promise<Wanted[]> {
  const named = tasks.map(async (task) => {
    const images = await imagesOfTask(task, sources).catch((error) =>
      isInputError(error) ? [] : Promise.reject(error),
    );
    return images.map((image) => ({ ...image, table: task.data! }));
  });
  return (await Promise.all(named)).flat();
}

/** Returns the references of the tables in the image's dropped folder that share the most of its path. */
function nearestTables({ tables }: Drop, image: DroppedFile): string[] {
  const depths = Array.from(tables.values(), ({ path }) => sharedDepth(directoryOf(path), image.path));
  const deepest = Math.max(1, ...depths);
  return [...tables.keys()].filter((_, index) => depths[index] === deepest);
}

/** Returns the path in the study that lies from the table `reference` as the image lies from the dropped table. */
function placeBeside({ tables }: Drop, reference: string, image: DroppedFile): string {
  return joinPath(folderOf(reference), relativePath(directoryOf(tables.get(reference)!.path), image.path));
}

/** Whether the study's tasks already look for an image at a path of this drop. */
export async function wouldReplaceImages({ workspace, images }: Drop): Promise<boolean> {
  if (images.length === 0) return false;
  const paths = new Set(images.map(({ path }) => folded(joinPath('.', `./${path}`))));
  const wanted = await wantedBy(workspace, workspace.state.draft.tasks);
  return wanted.some(({ references }) => references.some((reference) => paths.has(folded(reference))));
}

/** Finds the one dropped folder that has a new task's images, if they are not where its rows say. */
export async function imageFolderOf(drop: Drop, task: Task): Promise<string | undefined> {
  const own = drop.images.filter((image) => {
    const nearest = nearestTables(drop, image);
    return nearest.length === 0 || nearest.includes(task.data!);
  });
  if (own.length === 0) return undefined;
  const byName = groupBy(own, ({ path }) => nameOf(path));
  const folders = new Set<string>();
  for (const { files, references } of await wantedBy(drop.workspace, [task])) {
    for (const file of files) {
      for (const image of byName.get(nameOf(file)) ?? []) {
        const place = placeBeside(drop, task.data!, image);
        if (references.some((reference) => folded(reference) === folded(place))) return undefined;
        if (closeness(file, image.path) === 0) continue;
        const depth = Math.min(pathParts(file).length, pathParts(image.path).length);
        folders.add(joinPath(place, '../'.repeat(depth)));
      }
    }
  }
  return folders.size === 1 ? [...folders][0] : undefined;
}

/** Returns the images that came in no folder with a table. */
function placeByTables(drop: Drop): DroppedFile[] {
  const held = drop.workspace.images;
  const withTables = new Set(drop.files.filter(({ path }) => isTextTable(path) || isParquet(path)).map(topOf));
  const images = drop.images.map((image) => ({ image, nearest: nearestTables(drop, image) }));
  for (const table of new Set(images.flatMap(({ nearest }) => nearest))) held.forgetOf(table);
  for (const { image, nearest } of images)
    for (const table of nearest) held.place(placeBeside(drop, table, image), image, nearest);
  // Images that lie beside a table outside the study are not meant for another table.
  return images
    .filter(({ image, nearest }) => nearest.length === 0 && (topOf(image) === '' || !withTables.has(topOf(image))))
    .map(({ image }) => image);
}

/** If an image fits several paths equally well, nothing is placed and those paths are returned. */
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
    // One ambiguous image rejects the whole drop, since the rest may belong to another task too.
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
async function placeByContent(drop: Drop, wanted: readonly Wanted[]): Promise<void> {
  const [{ images, state }, dropped] = [drop.workspace, new DroppedImages(drop.images)];
  for (const [table, own] of groupBy(wanted, ({ table }) => table)) {
    const hashes = new Map(state.expected.get(imagesKey(table))?.map(({ name, sha256 }) => [name, sha256]));
    const lacking = own.filter((image) => hashes.has(image.name) && isLacking(images, image));
    for (const { name, references } of lacking) {
      const image = await dropped.withHash(name, hashes.get(name)!);
      if (image) images.place(references[0]!, image, [table]);
    }
  }
}

function describeAmbiguity(images: readonly DroppedFile[], rivals: readonly string[]): string {
  const path = pathParts(images.find(({ path }) => nameOf(path) === nameOf(rivals[0]!))!.path).join('/');
  return rivals.length > 1
    ? `${path}: ${list(rivals)} all end so. Drop the folder that holds its table too.`
    : `${path}: the drop holds several images of this name. Drop only the folder that stands for ${folderOf(rivals[0]!)}.`;
}

export async function placeImages(drop: Drop): Promise<void> {
  const { workspace, images, tables } = drop;
  const { images: held, state } = workspace;
  if (images.length + held.waiting.length === 0) return;
  held.add(images);
  const loose = placeByTables(drop);
  // Predictions need no images, and their tables may be large.
  const wanted = await wantedBy(workspace, isAllOutputs(state.draft) ? [] : state.draft.tasks);
  const ofDrop = wanted.filter(({ table }) => tables.has(table));

  if (loose.length > 0) {
    held.waiting.push(loose);
    // Loose images belong to a table of the same drop, unless that table has its own folder of them.
    const takers = ofDrop.filter((image) => topOf(tables.get(image.table)!) === '' || isLacking(held, image));
    const rivals = placeByPath(held, loose, ofDrop.length > 0 ? takers : wanted);
    if (rivals.length > 0) {
      held.waiting.pop();
      drop.notices.push(describeAmbiguity(loose, rivals));
    }
  } else if (images.length === 0) {
    const lacking = (): Wanted[] => ofDrop.filter((image) => isLacking(held, image));
    for (const earlier of held.waiting.toReversed()) placeByPath(held, earlier, lacking());
  }
  await placeByContent(drop, wanted);
  workspace.forgetOpened();
}
