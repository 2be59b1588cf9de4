/** Downloads on disk. Hub files go where huggingface_hub puts them, so that neither tool fetches what the other has. */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { copyFile, link, mkdir, readdir, readFile, readlink, rename, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf } from '../common/errors';
import { readRange, replaceFiles, sizeOf } from './disk-node';
import { DATASETS, type Download, type DownloadStore, type HubListing } from './downloads';
import { PartialFile } from './partial-node';

/** Windows allows symbolic links only to some users, and some disks know no links at all. */
async function addToSnapshot(blob: string, pointer: string): Promise<void> {
  if (existsSync(pointer)) return;
  await mkdir(dirname(pointer), { recursive: true });
  const draft = `${blob}.${process.pid}.partial`;
  await symlink(relative(dirname(pointer), blob), pointer)
    .catch(() => link(blob, pointer))
    .catch(() => (existsSync(pointer) ? undefined : copyFile(blob, draft).then(() => rename(draft, pointer))))
    .finally(() => rm(draft, { force: true }));
}

/** `pointer` is the file's name in a snapshot. */
function downloadAt(blob: string, size: number, pointer?: string): Download {
  const partial = new PartialFile(blob);

  /** Where links are not allowed, huggingface_hub keeps the file in the snapshot alone. */
  async function finished(): Promise<string | undefined> {
    for (const path of [blob, pointer]) if (path && (await sizeOf(path)) === size) return path;
    return undefined;
  }

  return {
    async storedBytes() {
      if (!(await finished())) return Math.max(0, Math.min(size - 1, await partial.size()));
      // A new commit often keeps the old weights.
      if (pointer) await addToSnapshot(blob, pointer).catch(() => undefined);
      return size;
    },
    async append(offset, bytes) {
      try {
        // Another process may be at the same download, and end first.
        if (!(await finished())) await partial.write(offset, bytes, offset + bytes.length === size);
      } catch (error) {
        if (!(await finished())) throw new Error(`${dirname(blob)}: ${messageOf(error)}`, { cause: error });
      }
      if (await finished()) await partial.discardAll();
    },
    read: async (start, end) => readRange((await finished()) ?? partial.path, start, end),
    async sha256() {
      const hash = createHash('sha256');
      for await (const chunk of createReadStream((await finished()) ?? blob, { highWaterMark: 2 ** 22 }))
        hash.update(chunk);
      return hash.digest('hex');
    },
    async discard(reason) {
      await partial.discard();
      // Other programs may be using a Hub file that is sound.
      if (pointer && !reason?.isDamaged) return;
      for (const path of [blob, pointer]) if (path) await rm(path, { force: true });
    },
  };
}

async function snapshotListing(folder: string, revision: string): Promise<HubListing | undefined> {
  const commit = (await readFile(join(folder, 'refs', revision), 'utf8').catch(() => revision)).trim();
  const snapshot = join(folder, 'snapshots', commit);
  if (!existsSync(snapshot)) return undefined;
  const names = (await readdir(snapshot, { recursive: true }))
    .map((name) => name.replaceAll('\\', '/'))
    .filter((name) => statSync(join(snapshot, name), { throwIfNoEntry: false })?.isFile());
  const files = names.map(async (path) => {
    const pointer = join(snapshot, path);
    // One step only: a blob may itself be a link into a shared store, whose names are not SHA-256.
    const blob = basename(await readlink(pointer).catch(() => pointer));
    return { path, size: (await sizeOf(pointer))!, blob };
  });
  return { commit, files: await Promise.all(files) };
}

async function save(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await replaceFiles([[path, text]]);
}

function savedListing(path: string): Promise<HubListing | undefined> {
  return readFile(path, 'utf8')
    .then((text) => JSON.parse(text) as HubListing)
    .catch(() => undefined);
}

export function downloadFolders(hubCache: string, otherCache: string): DownloadStore {
  const flat = (repository: string): string => repository.replaceAll('/', '--');
  const isDataset = (repository: string): boolean => repository.startsWith(DATASETS);
  const folderOf = (repository: string): string =>
    join(hubCache, flat(isDataset(repository) ? repository : `models/${repository}`));
  // A snapshot shows only whole files, and a data set's are mostly read in parts. So its listing is kept as it came.
  const listingFile = (repository: string, revision: string): string =>
    join(otherCache, 'listings', `${flat(`${repository}/${revision}`)}.json`);
  return {
    open({ id, size, hub }) {
      if (!hub) return downloadAt(join(otherCache, 'downloads', id), size);
      const folder = folderOf(hub.repository);
      return downloadAt(join(folder, 'blobs', id), size, join(folder, 'snapshots', hub.commit, hub.path));
    },
    async rememberListing(repository, revision, listing) {
      if (isDataset(repository)) return save(listingFile(repository, revision), JSON.stringify(listing));
      const { commit } = listing;
      const reference = join(folderOf(repository), 'refs', revision);
      if (revision === commit || (await readFile(reference, 'utf8').catch(() => '')) === commit) return;
      await save(reference, commit);
    },
    recallListing: (repository, revision) =>
      isDataset(repository)
        ? savedListing(listingFile(repository, revision))
        : snapshotListing(folderOf(repository), revision),
  };
}
