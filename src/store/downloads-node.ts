/** Downloads on disk. Hub files go where huggingface_hub puts them, so that neither tool fetches what the other has. */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { messageOf } from '../common/errors';
import { readRange, replaceFiles, sizeOf } from './disk-node';
import { DATASETS, type Download, type DownloadStore, type HubListing } from './downloads';

const HOST = encodeURIComponent(hostname());
/** Another machine's processes cannot be asked whether they live, and a process id may have been reused. */
const ABANDONED_AFTER_MS = 10 * 60_000;

/** A partial download is named `pid@host` after the process that writes it. */
async function isAbandoned(partial: string): Promise<boolean> {
  const [pid, host] = basename(partial).split('@');
  try {
    // Signal 0 sends nothing, and fails if there is no such process.
    if (host === HOST) process.kill(Number(pid), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return true;
  }
  return Date.now() - (await fs.stat(partial)).mtimeMs >= ABANDONED_AFTER_MS;
}

/** Windows allows symbolic links only to some users, and some disks know no links at all. */
async function addToSnapshot(blob: string, pointer: string): Promise<void> {
  if (existsSync(pointer)) return;
  await fs.mkdir(dirname(pointer), { recursive: true });
  const draft = `${blob}.${process.pid}.partial`;
  await fs
    .symlink(relative(dirname(pointer), blob), pointer)
    .catch(() => fs.link(blob, pointer))
    .catch(() => (existsSync(pointer) ? undefined : fs.copyFile(blob, draft).then(() => fs.rename(draft, pointer))))
    .finally(() => fs.rm(draft, { force: true }));
}

/** `blob` is the path of the finished file, and `pointer` is its name in a snapshot of the Hub cache. */
function downloadAt(blob: string, size: number, pointer?: string): Download {
  const partials = `${blob}.ebbline-parts`;
  // Each process writes a file of its own, so that the hash that it checks is of the bytes that it stores.
  const partial = join(partials, `${process.pid}@${HOST}`);

  /** Where links are not allowed, huggingface_hub keeps the file in the snapshot alone. */
  async function finished(): Promise<string | undefined> {
    for (const path of [blob, pointer]) if (path && (await sizeOf(path)) === size) return path;
    return undefined;
  }

  async function takeOverAbandoned(): Promise<void> {
    for (const name of await fs.readdir(partials).catch(() => [])) {
      const other = join(partials, name);
      try {
        if (await isAbandoned(other)) return await fs.rename(other, partial);
      } catch {
        // Another process was quicker.
      }
    }
  }

  async function write(offset: number, bytes: Uint8Array): Promise<void> {
    const end = offset + bytes.length;
    await fs.mkdir(partials, { recursive: true });
    if (offset < ((await sizeOf(partial)) ?? 0)) await fs.truncate(partial, offset);
    // The last bytes are flushed, so that a power cut cannot leave a short file under the final name.
    await fs.appendFile(partial, bytes, { flush: end === size });
    if ((await sizeOf(partial)) !== end) {
      await fs.rm(partial, { force: true });
      throw new Error('its start is gone');
    }
    if (end === size) await fs.rename(partial, blob);
  }

  return {
    async storedBytes() {
      if (await finished()) {
        // A new commit often keeps the old weights, so the blob may be missing from its snapshot.
        if (pointer) await addToSnapshot(blob, pointer).catch(() => undefined);
        return size;
      }
      if (!existsSync(partial)) await takeOverAbandoned();
      return Math.max(0, Math.min(size - 1, (await sizeOf(partial)) ?? 0));
    },
    async append(offset, bytes) {
      try {
        // Another process may be at the same download, and finish first.
        if (!(await finished())) await write(offset, bytes);
      } catch (error) {
        if (!(await finished())) throw new Error(`${dirname(blob)}: ${messageOf(error)}`, { cause: error });
      }
      if (await finished()) await fs.rm(partials, { recursive: true, force: true }).catch(() => undefined);
    },
    read: async (start, end) => readRange((await finished()) ?? partial, start, end),
    async sha256() {
      const hash = createHash('sha256');
      for await (const chunk of createReadStream((await finished()) ?? blob, { highWaterMark: 2 ** 22 }))
        hash.update(chunk);
      return hash.digest('hex');
    },
    async discard(reason) {
      await fs.rm(partial, { force: true });
      // Other programs may be using a Hub file that is sound.
      if (pointer && !reason?.isDamaged) return;
      for (const path of [blob, pointer]) if (path) await fs.rm(path, { force: true });
    },
  };
}

async function snapshotListing(folder: string, revision: string): Promise<HubListing | undefined> {
  const commit = (await fs.readFile(join(folder, 'refs', revision), 'utf8').catch(() => revision)).trim();
  const snapshot = join(folder, 'snapshots', commit);
  if (!existsSync(snapshot)) return undefined;
  const names = (await fs.readdir(snapshot, { recursive: true }))
    .map((name) => name.replaceAll('\\', '/'))
    .filter((name) => statSync(join(snapshot, name), { throwIfNoEntry: false })?.isFile());
  const files = names.map(async (path) => {
    const pointer = join(snapshot, path);
    // Only one link is followed: a blob may itself link into a shared store, whose names are not SHA-256.
    const blob = basename(await fs.readlink(pointer).catch(() => pointer));
    return { path, size: (await sizeOf(pointer))!, blob };
  });
  return { commit, files: await Promise.all(files) };
}

async function save(path: string, text: string): Promise<void> {
  await fs.mkdir(dirname(path), { recursive: true });
  await replaceFiles([[path, text]]);
}

export function downloadFolders(hubCache: string, otherCache: string): DownloadStore {
  const flat = (repository: string): string => repository.replaceAll('/', '--');
  const isDataset = (repository: string): boolean => repository.startsWith(DATASETS);
  const folderOf = (repository: string): string =>
    join(hubCache, flat(isDataset(repository) ? repository : `models/${repository}`));
  // A snapshot shows only whole files, and a data set's are mostly read in parts. So its listing is saved apart.
  const listingFile = (repository: string, revision: string): string =>
    join(otherCache, 'listings', `${flat(`${repository}/${revision}`)}.json`);
  return {
    open({ id, size, source, hub }) {
      if (!hub || !source) return downloadAt(join(otherCache, 'downloads', id), size);
      const folder = folderOf(source);
      return downloadAt(join(folder, 'blobs', id), size, join(folder, 'snapshots', hub.commit, hub.path));
    },
    async rememberListing(repository, revision, listing) {
      if (isDataset(repository)) return save(listingFile(repository, revision), JSON.stringify(listing));
      const { commit } = listing;
      const reference = join(folderOf(repository), 'refs', revision);
      if (revision === commit || (await fs.readFile(reference, 'utf8').catch(() => '')) === commit) return;
      await save(reference, commit);
    },
    async recallListing(repository, revision) {
      if (!isDataset(repository)) return snapshotListing(folderOf(repository), revision);
      const saved = fs.readFile(listingFile(repository, revision), 'utf8');
      return saved.then((text) => JSON.parse(text) as HubListing).catch(() => undefined);
    },
  };
}
