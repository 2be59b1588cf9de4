/** All input goes through these interfaces, whether it lies on the Hub, at a URL, on disk or in a drop. */
import type { IHasher } from 'hash-wasm';
import { InputError, messageOf } from '../common/errors';
import { checkNesting, checkSize } from '../common/limits';

export type Bytes = Uint8Array<ArrayBuffer>;
export type ByteRange = [start: number, end: number];

export interface SourceFile {
  /** As a message names it. */
  label: string;
  size: number;
  /** Fetches just these bytes where the file is not downloaded yet. */
  read(start: number, end: number): Promise<Bytes>;
  sha256(): Promise<string>;
  remote?: Remote;
}

export interface Remote {
  /** Of the whole file, or of what one `read` of this range would fetch. */
  missingBytes(range?: ByteRange): Promise<number>;
  /** Afterwards the stored copy is whole, and has the hash that the server lists. */
  download(onBytes?: (count: number) => void, signal?: AbortSignal): Promise<void>;
  /** Forgets the stored ranges that were read. No hash covers them, so only their reader can find them damaged. */
  discardRanges?(): Promise<void>;
}

export interface Folder {
  label: string;
  /** The files in it, where it can be listed. */
  names: readonly string[];
  /** The Hub commit. */
  revision?: string;
  warning?: string;
  /** The Hub did not answer, so its revision may name a newer commit by now. `warning` says so. */
  isStale?: boolean;
  file(name: string): Promise<SourceFile | undefined>;
  /** A local folder finds another in its parent by name, and the parent itself as ".". */
  beside?(name: string): Promise<Folder | undefined>;
}

export interface FolderTree<F extends Folder = Folder> {
  name: string;
  folder: F;
  /** In the order of their names, with numbers as numbers. */
  children: FolderTree<F>[];
}

export const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Finds what a study names. */
export interface Sources {
  folder(reference: string): Promise<Folder>;
  file(reference: string): Promise<SourceFile>;
}

/** Names a file by its content. */
export interface FileStamp {
  name: string;
  size: number;
  sha256: string;
}

export async function stampOf(file: SourceFile, name = file.label): Promise<FileStamp> {
  return { name, size: file.size, sha256: await file.sha256() };
}

export const CHUNK_BYTES = 8 * 2 ** 20;

export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    (result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    }));
}

/** Shows a hasher the first `length` bytes. The platform's own digest cannot take a file in parts. */
export async function feed(hasher: IHasher, read: SourceFile['read'], length: number): Promise<IHasher> {
  for (let start = 0; start < length; start += CHUNK_BYTES) {
    hasher.update(await read(start, Math.min(length, start + CHUNK_BYTES)));
  }
  return hasher;
}

export async function hashOf(read: SourceFile['read'], length: number): Promise<string> {
  const { createSHA256 } = await import('hash-wasm');
  return (await feed(await createSHA256(), read, length)).digest();
}

export function blobFile(label: string, blob: Blob): SourceFile {
  async function read(start: number, end: number): Promise<Bytes> {
    try {
      return new Uint8Array(await blob.slice(start, end).arrayBuffer());
    } catch {
      throw new InputError(`${label}: the file was changed or removed after it was dropped. Drop it again.`);
    }
  }
  return { label, size: blob.size, read, sha256: once(() => hashOf(read, blob.size)) };
}

export async function readText(file: SourceFile): Promise<string> {
  checkSize(file, 'text');
  await file.remote?.download();
  const bytes = await file.read(0, file.size);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${file.label}: this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).`);
  }
}

/** For files that a program wrote, where a fault means damage. */
export async function readJson(file: SourceFile): Promise<Record<string, unknown>> {
  checkSize(file, 'text');
  await file.remote?.download();
  // A file that is cut inside a character is damaged too, not saved in another encoding.
  const text = new TextDecoder().decode(await file.read(0, file.size));
  checkNesting(text, file.label);
  try {
    return { ...(JSON.parse(text) as object) };
  } catch (error) {
    throw new InputError(`${file.label}: this is not valid JSON (${messageOf(error)}). Copy or save the file again.`, {
      isDamaged: true,
    });
  }
}
