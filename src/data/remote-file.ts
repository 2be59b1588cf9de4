/** A file behind HTTP: read by range until it is downloaded, and from the store after that. */
import { InputError, messageOf, type Remedy } from '../errors';
import type { Download, DownloadStore } from '../store/downloads';
import { CHUNK_BYTES, hasherOver, once, type ByteRange, type Bytes, type SourceFile } from './files';
import { patientFetch } from './retry';

export interface Address {
  label: string;
  url: string;
  size: number;
  /** Asked at each request, since a token may be given at any time. */
  headers?(): Record<string, string>;
  /** The hash that the server lists for it. */
  sha256?: string;
  /** The mend for an answer with this status. */
  advice?(status: number): string;
  remedy?(status: number): Remedy;
}

export async function request(label: string, url: string, init?: RequestInit): Promise<Response> {
  try {
    return await patientFetch(url, { cache: 'no-store', ...init });
  } catch {
    init?.signal?.throwIfAborted();
    throw new InputError(
      `${label}: ${new URL(url).host} cannot be reached, or does not let pages read from it (CORS). ` +
        'Check the connection, or use a local copy.',
    );
  }
}

/** The bytes from `start` to `end`, in chunks. */
async function* fetchChunks(address: Address, start: number, end: number, signal?: AbortSignal): AsyncGenerator<Bytes> {
  const { label, url, size } = address;
  const range: Record<string, string> = start > 0 || end < size ? { range: `bytes=${start}-${end - 1}` } : {};
  const response = await request(label, url, { headers: { ...address.headers?.(), ...range }, signal });
  if (!response.ok || !response.body) {
    const advice = address.advice?.(response.status) ?? 'Check the address, or try again later.';
    throw new InputError(
      `${label}: the server answered ${response.status}. ${advice}`,
      address.remedy?.(response.status),
    );
  }
  const reader = response.body.getReader();
  // A server that knows no ranges sends the file from its start.
  let position = response.status === 206 ? start : 0;
  let unread: Uint8Array = new Uint8Array();
  try {
    for (let first = start; first < end; first += CHUNK_BYTES) {
      const chunk = new Uint8Array(Math.min(CHUNK_BYTES, end - first));
      while (position < first + chunk.length) {
        if (unread.length === 0) unread = (await reader.read()).value ?? raise('it ended early');
        const taken = Math.min(unread.length, (position < first ? first : first + chunk.length) - position);
        if (position >= first) chunk.set(unread.subarray(0, taken), position - first);
        unread = unread.subarray(taken);
        position += taken;
      }
      yield chunk;
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw new InputError(
      `${label}: the download broke off (${messageOf(error)}). Run again, and it goes on from there.`,
    );
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

function raise(message: string): never {
  throw new Error(message);
}

export async function fetchRange(address: Address, start: number, end: number): Promise<Bytes> {
  const bytes = new Uint8Array(end - start);
  let filled = 0;
  if (bytes.length === 0) return bytes;
  for await (const chunk of fetchChunks(address, start, end)) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes;
}

export function remoteFile(address: Address, copy: Download): SourceFile {
  const { label, size } = address;
  let isStored = false;

  async function missingBytes(range?: ByteRange): Promise<number> {
    const missing = isStored ? 0 : size - (await copy.storedBytes());
    isStored = missing === 0;
    return range && !isStored ? range[1] - range[0] : missing;
  }

  async function download(onBytes?: (count: number) => void, signal?: AbortSignal): Promise<void> {
    let offset = size - (await missingBytes());
    if (offset === size) return;
    const hasher = await hasherOver(copy.read, offset);
    for await (const chunk of fetchChunks(address, offset, size, signal)) {
      hasher.update(chunk);
      // The last chunk makes the copy whole, so it is held back until the hash is known to be right.
      if (offset + chunk.length === size && address.sha256 && hasher.digest() !== address.sha256) {
        await copy.discard();
        throw new InputError(`${label}: the download is damaged, since its hash is not the listed one. Run again.`);
      }
      await copy.append(offset, chunk).catch((error: unknown) => {
        throw new InputError(`${label}: it cannot be stored (${messageOf(error)}). Free some space and run again.`);
      });
      offset += chunk.length;
      onBytes?.(chunk.length);
    }
  }

  return {
    label,
    size,
    read: async (start, end) =>
      (await missingBytes()) === 0 ? copy.read(start, end) : fetchRange(address, start, end),
    sha256: once(async () => {
      if (address.sha256) return address.sha256;
      await download();
      return (await hasherOver(copy.read, size)).digest();
    }),
    remote: { missingBytes, download },
  };
}

/** For a file of which only parts are ever wanted: each range is stored as it is read. `id` names the content. */
export function keepingRanges(file: SourceFile, id: string, downloads: DownloadStore): SourceFile {
  const remote = file.remote!;
  const copyOf = (start: number, end: number): Download =>
    downloads.open({ id: `${id}-${start}-${end}`, size: end - start });

  async function read(start: number, end: number): Promise<Bytes> {
    const [copy, size] = [copyOf(start, end), end - start];
    if (size > 0 && (await copy.storedBytes()) === size) return copy.read(0, size);
    const bytes = await file.read(start, end);
    // A cache that is full or read-only costs only a second fetch.
    if ((await remote.missingBytes()) > 0) await copy.append(0, bytes).catch(() => undefined);
    return bytes;
  }

  async function missingBytes(range?: ByteRange): Promise<number> {
    const isKept = range && (await copyOf(...range).storedBytes()) === range[1] - range[0];
    return isKept ? 0 : remote.missingBytes(range);
  }

  return { ...file, read, remote: { ...remote, missingBytes } };
}
