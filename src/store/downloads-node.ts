/** Downloads on disk. Hub files go where huggingface_hub puts them, so that neither tool fetches what the other has. */
import { constants, existsSync, statSync } from 'node:fs';
import { copyFile, mkdir, open, readdir, readFile, realpath, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { sizeOf, readRange } from './disk-node';
import { DATASETS, type Download, type DownloadStore, type HubListing } from './downloads';

/** `link` is the file's name in a snapshot, which points at the blob. */
function downloadAt(blob: string, size: number, link?: string): Download {
  const partial = `${blob}.ebbline-partial`;
  // Where links are not allowed, as on Windows, huggingface_hub keeps the file in the snapshot alone.
  const finished = (): string | undefined => [blob, link].find((path) => path && existsSync(path));

  async function addToSnapshot(): Promise<void> {
    if (!link || existsSync(link)) return;
    await mkdir(dirname(link), { recursive: true });
    await symlink(relative(dirname(link), blob), link).catch(() =>
      existsSync(link) ? undefined : copyFile(blob, link),
    );
  }

  async function write(offset: number, bytes: Uint8Array): Promise<void> {
    await mkdir(dirname(blob), { recursive: true });
    const file = await open(partial, constants.O_WRONLY | (offset === 0 ? constants.O_CREAT : 0));
    await file.write(bytes, 0, bytes.length, offset).finally(() => file.close());
    if (offset + bytes.length === size) await rename(partial, blob);
  }

  return {
    async storedBytes() {
      const path = finished();
      if (!path) return Math.min(size - 1, (await sizeOf(partial)) ?? 0);
      // A new commit often keeps the old weights.
      await addToSnapshot().catch(() => undefined);
      return (await sizeOf(path)) === size ? size : 0;
    },
    async append(offset, bytes) {
      // Two revisions share their small files, and another process may be at the same download.
      const isWhole = async (): Promise<boolean> => (await sizeOf(blob)) === size;
      try {
        if (!(await isWhole())) await write(offset, bytes);
      } catch (error) {
        if (!(await isWhole())) throw error;
      }
      if (await isWhole()) await addToSnapshot();
    },
    read: (start, end) => readRange(finished() ?? partial, start, end),
    discard: () => rm(partial, { force: true }),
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
    const blob = await realpath(join(snapshot, path));
    return { path, size: (await sizeOf(blob))!, blob: basename(blob) };
  });
  return { commit, files: await Promise.all(files) };
}

async function save(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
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
