/** Finds the images of a task's sample. Requests name an image by a hash, which changes when the image does. */
import { benchmarkOf } from '../benchmarks/benchmarks';
import type { Bytes, SourceFile, Sources } from '../data/files';
import { inParallel } from '../data/parallel';
import { baseName, folderOf, joinPath } from '../data/references';
import { InputError, isInputError } from '../common/errors';
import { groupBy } from '../common/groups';
import { sha256 } from '../common/hash';
import { Memo } from '../common/memo';
import { folded } from '../common/spelling';
import type { Study, Task } from '../study/study';
import { allEntries, fileData, isScorable, type DataSet, type Entry, type Reader, type Scorable } from './data';

const LARGEST_IMAGE_BYTES = 100e6;

/** The images that a task's requests name. Nothing is downloaded before one is read. */
export interface TaskImages {
  read(image: string): Promise<Bytes>;
  /** The hash of the image's file. */
  sha256(image: string): Promise<string>;
  /** What reading these would download, and from where. */
  missing(images: readonly string[]): Promise<{ source: string; bytes: number }>;
}

interface FoundImages {
  images: TaskImages;
  /** The keys are the names that the rows give their images. */
  found: Map<string, { hash: string } | { fault: string }>;
}

/** An image as a table's rows name it. */
export interface NamedImage {
  name: string;
  /** What its file may be called, the likeliest first. */
  files: string[];
  /** Where that file may lie, the likeliest first. */
  references: string[];
}

const isAbsolute = (path: string): boolean => /^([\\/]|[a-z]:[\\/]|~[\\/])/i.test(path);

/**
 * An image is looked for at the path that its row gives. If that path is absolute, and so probably another machine's, or
 * if the task names an `images` folder, the bare file name is tried too, unless another image has the same name.
 */
function namedAmong(entries: readonly Entry[], task: Task): NamedImage[] {
  const { data = '', images } = task;
  const names = [...new Set(entries.filter(isScorable).flatMap(({ example }) => example.image ?? []))];
  const namesakes = groupBy(names, (name) => folded(baseName(name)));
  const folders = images === undefined ? [folderOf(data), joinPath(folderOf(data), 'images')] : [images];
  return names.map((name) => {
    const isMoved = (images !== undefined || isAbsolute(name)) && namesakes.get(folded(baseName(name)))!.length === 1;
    const whole = benchmarkOf(task).imageFiles!(name);
    const files = [...new Set([...whole, ...(isMoved ? whole.map(baseName) : [])])];
    const references = files.flatMap((file) => folders.map((folder) => joinPath(folder, file)));
    return { name, files, references: [...new Set(references)] };
  });
}

/** The images of all rows in the task's file, sampled or not. */
export async function imagesOfTask(task: Task, sources: Sources): Promise<NamedImage[]> {
  if (!benchmarkOf(task).imageFiles || task.data === undefined) return [];
  return namedAmong(await allEntries(await fileData(task.data, { task, sources })), task);
}

/** Every place where a row of the study's files may have its image. */
export async function namedImages({ tasks }: Study, sources: Sources): Promise<Set<string>> {
  const named = await Promise.all(tasks.map((task) => imagesOfTask(task, sources)));
  return new Set(named.flat().flatMap(({ references }) => references));
}

async function firstFile(references: readonly string[], sources: Sources): Promise<SourceFile | undefined> {
  for (const reference of references) {
    const file = await sources.file(reference).catch((error: unknown) => {
      if (!isInputError(error)) throw error;
    });
    if (file) return file;
  }
  return undefined;
}

async function inFiles(named: NamedImage[], task: Task, sources: Sources): Promise<FoundImages> {
  const files = new Map<string, SourceFile>();
  const outcomes = await inParallel(named, async ({ references }) => {
    const file = await firstFile(references, sources);
    if (!file) return { fault: `there is no image at ${references[0]}` };
    if (file.size > LARGEST_IMAGE_BYTES) return { fault: `${file.label} is past the limit of 100 MB. Scale it down` };
    const hash = await file.sha256();
    files.set(hash, file);
    return { hash };
  });
  if (files.size === 0) {
    throw new InputError(
      `none of its images was found; ${outcomes[0]!.fault}. Drop their folder on the page, or name it as the task's "images".`,
      { imagesOf: task.name },
    );
  }
  return {
    found: new Map(named.map(({ name }, index) => [name, outcomes[index]!])),
    images: {
      read: (hash) => files.get(hash)!.read(0, files.get(hash)!.size),
      sha256: async (hash) => hash,
      missing: async () => ({ source: '', bytes: 0 }),
    },
  };
}

/** Rows that share an image each hold a copy of it, and only the first copy is fetched. */
async function inTable(
  entries: readonly Scorable[],
  table: NonNullable<DataSet['images']>,
  areRuns: boolean,
): Promise<FoundImages> {
  const [found, positions]: [FoundImages['found'], Map<string, number>] = [new Map(), new Map()];
  for (const { example, storedImage } of entries) {
    const name = example.image!;
    if (found.has(name)) continue;
    const [position, hash] = [table.positions?.get(name) ?? storedImage, await sha256(`${table.sha256} ${name}`)];
    found.set(name, position === undefined ? { fault: `${table.name} has no image ${name}` } : { hash });
    if (position !== undefined) positions.set(hash, position);
  }
  // The engine asks for an image's hash and then for the image, so the latest download is kept.
  const [latest, digests] = [new Memo<Bytes>(1), new Memo<string>(Infinity)];
  // A row whose image is missing gives no bytes, and so fails as an image that cannot be decoded.
  const read = (hash: string): Promise<Bytes> =>
    latest.get(hash, async () => (await table.stored.read(positions.get(hash)!, areRuns)) ?? new Uint8Array());
  const images: TaskImages = {
    read,
    sha256: (hash) => digests.get(hash, async () => sha256(await read(hash))),
    missing: async (hashes) => ({
      source: `images in ${table.name}`,
      bytes: await table.stored.missingBytes(
        hashes.flatMap((hash) => positions.get(hash) ?? []),
        areRuns,
      ),
    }),
  };
  return { found, images };
}

export async function findImages(
  sample: readonly Scorable[],
  data: DataSet,
  { task, sources }: Reader,
  areRuns: boolean,
): Promise<FoundImages | undefined> {
  const entries = sample.filter(({ example }) => example.image !== undefined);
  if (entries.length === 0) return undefined;
  if (data.images && task.images === undefined) return inTable(entries, data.images, areRuns);
  // An image of the same name may lie outside the sample. On the Hub, finding out would fetch every row.
  const all = namedAmong(task.data === undefined ? entries : await allEntries(data), task);
  const names = new Set(entries.map(({ example }) => example.image));
  const sampled = all.filter(({ name }) => names.has(name));
  return inFiles(sampled, task, sources);
}
