/** A file behind HTTP. It is read by range until it is downloaded, and from the store after that. */
import type { IHasher } from 'hash-wasm';
import { InputError, isInputError, messageOf } from '../../common/errors';
import { sha256 } from '../../common/hash';
import type { Download, DownloadKey, DownloadStore } from '../../store/downloads';
import { feed, hashOf, once, type ByteRange, type Bytes, type SourceFile } from '../files';
import { inTurn } from '../parallel';
import { changedUpstream, fetchChunks, fetchRange, isPinned, type Address } from './transfer';

export function remoteFile(address: Address, copy: Download): SourceFile {
  const { label, size } = address;
  const listedHash = address.sha256 ?? address.gitHash;
  /** Once it has been whole, no read falls back on ranges, which no hash covers. */
  let wasWhole = false;
  /** Whether the stored copy is known to have the listed hash. A disk or another program may have damaged it. */
  let isChecked = listedHash === undefined;
  /** Hashes of what was read before that check, such as a header. The checked file must agree with them. */
  const previews = new Map<ByteRange, string>();
  let wasReadByRange = false;

  async function missingBytes(range?: ByteRange): Promise<number> {
    const missing = size - (await copy.storedBytes());
    wasWhole ||= missing === 0;
    return range && missing > 0 ? range[1] - range[0] : missing;
  }

  async function vanished(cause?: unknown): Promise<never> {
    wasWhole = false;
    await copy.discard().catch(() => undefined);
    if (isInputError(cause)) throw cause;
    const mend = 'Run again, and it is fetched anew.';
    throw new InputError(`${label}: its stored copy was removed, or cannot be read. ${mend}`);
  }

  async function readCopy(start: number, end: number): Promise<Bytes> {
    const bytes = start === end ? new Uint8Array() : await copy.read(start, end).catch(vanished);
    return bytes.length === end - start ? bytes : vanished();
  }

  async function confirmPreviews(): Promise<void> {
    for (const [range, hash] of previews) {
      if ((await sha256(await readCopy(...range))) !== hash) throw changedUpstream(label);
      previews.delete(range);
    }
  }

  async function store(offset: number, chunk: Bytes): Promise<void> {
    try {
      await copy.append(offset, chunk);
    } catch (error) {
      if (isInputError(error)) throw error;
      if ((await copy.storedBytes()) < offset) await vanished();
      throw new InputError(`${label}: it cannot be stored (${messageOf(error)}). Free some space and run again.`);
    }
  }

  async function newHasher(): Promise<IHasher> {
    const { createSHA1, createSHA256 } = await import('hash-wasm');
    return address.gitHash ? (await createSHA1()).update(`blob ${size}\0`) : createSHA256();
  }

  /** Responses are stored under the listed hash, so a copy with other bytes is fetched anew. */
  async function discardIfDamaged(): Promise<void> {
    const hash =
      (address.sha256 && (await copy.sha256?.())) ?? (await feed(await newHasher(), readCopy, size)).digest();
    isChecked = hash === listedHash;
    if (isChecked) return;
    wasWhole = false;
    await copy.discard({ isDamaged: true }).catch(() => undefined);
    if ((await missingBytes()) > 0) return;
    throw new InputError(`${label}: its stored copy is damaged, and cannot be removed. Delete it from the cache.`);
  }

  async function fetchRest(onBytes?: (count: number) => void, signal?: AbortSignal): Promise<void> {
    if (!isChecked && (await missingBytes()) === 0) await discardIfDamaged();
    const stored = await copy.storedBytes();
    if (stored === size) return;
    let offset = isPinned(address) ? stored : 0;
    const hasher = await newHasher();
    await feed(hasher, readCopy, offset);
    for await (const chunk of fetchChunks(address, [offset, size], signal)) {
      hasher.update(chunk);
      // The last chunk makes the copy whole, so it is held back until the hash is known to be right.
      if (offset + chunk.length === size && listedHash && hasher.digest() !== listedHash) {
        await copy.discard();
        throw new InputError(`${label}: the download is damaged, since its hash is not the listed one. Run again.`);
      }
      await store(offset, chunk);
      offset += chunk.length;
      onBytes?.(chunk.length);
    }
    if ((await missingBytes()) > 0) await vanished();
    isChecked = true;
  }

  async function download(onBytes?: (count: number) => void, signal?: AbortSignal): Promise<void> {
    // Writers take turns, so that the hash that each checks is of the bytes that end up in the store.
    if (!isChecked || (await missingBytes()) > 0)
      await inTurn(listedHash ?? address.url, () => fetchRest(onBytes, signal), signal);
    wasWhole = true;
    await confirmPreviews();
  }

  async function read(start: number, end: number): Promise<Bytes> {
    const isStored = wasWhole || (await missingBytes()) === 0;
    // Another reader has stored the file meanwhile.
    if (isStored && wasReadByRange && !isChecked) await download();
    if (isStored && isChecked) {
      await confirmPreviews();
      return readCopy(start, end);
    }
    wasReadByRange ||= !isStored;
    const bytes = await (isStored ? readCopy(start, end) : fetchRange(address, start, end));
    previews.set([start, end], await sha256(bytes));
    return bytes;
  }

  return {
    label,
    size,
    read,
    sha256: once(async () => address.sha256 ?? download().then(() => hashOf(readCopy, size))),
    remote: { missingBytes, download },
  };
}

/** Stores each range as it is read, for a file of which only parts are ever wanted. `key.id` names its content. */
export function cachingRanges(file: SourceFile, key: Omit<DownloadKey, 'size'>, store: DownloadStore): SourceFile {
  const remote = file.remote!;
  const used = new Map<string, Download>();
  const nameOf = (start: number, end: number): string => `${key.id}-${start}-${end}`;
  const copyOf = (start: number, end: number): Download =>
    store.open({ ...key, id: nameOf(start, end), size: end - start });

  async function read(start: number, end: number): Promise<Bytes> {
    const [copy, size] = [copyOf(start, end), end - start];
    used.set(nameOf(start, end), copy);
    const cached = (await copy.storedBytes()) === size && (await copy.read(0, size).catch(() => undefined));
    if (cached && cached.length === size) return cached;
    const bytes = await file.read(start, end);
    // A cache that is full or read-only costs only a second fetch.
    if ((await remote.missingBytes()) > 0) await copy.append(0, bytes).catch(() => undefined);
    return bytes;
  }

  async function missingBytes(range?: ByteRange): Promise<number> {
    const isCached = range && (await copyOf(...range).storedBytes()) === range[1] - range[0];
    return isCached ? 0 : remote.missingBytes(range);
  }

  async function discardRanges(): Promise<void> {
    await Promise.allSettled(Array.from(used, ([name, copy]) => inTurn(name, () => copy.discard())));
  }

  return {
    ...file,
    read: (start, end) => inTurn(nameOf(start, end), () => read(start, end)),
    remote: { ...remote, missingBytes, discardRanges },
  };
}
