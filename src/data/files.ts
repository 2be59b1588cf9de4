/** The door of this folder. All input has these interfaces, whether it is on the Hub, at a URL, on disk or dropped. */
import type { IHasher } from 'hash-wasm';
import { InputError, messageOf } from '../common/errors';
import { checkNesting, checkSize } from '../common/limits';
import { Memo } from '../common/memo';

export type Bytes = Uint8Array<ArrayBuffer>;
export type ByteRange = [start: number, end: number];

export interface SourceFile {
  /** The name that messages use. */
  label: string;
  size: number;
  /** If the file is not downloaded yet, this fetches only the bytes that are asked for. */
  read(start: number, end: number): Promise<Bytes>;
  sha256(): Promise<string>;
  remote?: Remote;
}

export interface Remote {
  /** How many bytes a download would fetch, or one `read` of this range. */
  missingBytes(range?: ByteRange): Promise<number>;
  /** Stores the whole file, and checks it against the hash that the server lists. */
  download(onBytes?: (count: number) => void, signal?: AbortSignal): Promise<void>;
  /** Forgets the stored ranges that were read. No hash covers them, so only their reader can find them damaged. */
  discardRanges?(): Promise<void>;
}

export interface Folder {
  label: string;
  /** This is empty for a folder that cannot be listed. */
  names: readonly string[];
  /** The Hub commit. */
  revision?: string;
  warning?: string;
  /** The Hub did not answer, so its revision may name a newer commit by now. `warning` says so. */
  isStale?: boolean;
  /** It stands for one GGUF file, which is a whole model. */
  isOneFile?: boolean;
  file(name: string): Promise<SourceFile | undefined>;
  /** A local folder finds another in its parent by name, and the parent itself as ".". */
  beside?(name: string): Promise<Folder | undefined>;
}

/** One file of a folder, as a folder that holds nothing else. */
export function oneFileOf<F extends Folder>(folder: F, name: string, label: string): F {
  return {
    ...folder,
    label,
    names: [name],
    isOneFile: true,
    file: async (wanted) => (wanted === name ? folder.file(name) : undefined),
  };
}

export interface FolderTree<F extends Folder = Folder> {
  name: string;
  folder: F;
  /** Its folders and GGUF files, in the order of their names, with numbers as numbers. */
  children: FolderTree<F>[];
}

export const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Opens the folders and files that a study names. */
export interface Sources {
  folder(reference: string): Promise<Folder>;
  file(reference: string): Promise<SourceFile>;
}

/** Looks in these maps first, as they are at the time of asking. Their keys are references. */
export function overlaid(
  sources: Sources,
  files: ReadonlyMap<string, SourceFile>,
  folders?: ReadonlyMap<string, Folder>,
): Sources {
  return {
    folder: async (reference) => folders?.get(reference) ?? sources.folder(reference),
    file: async (reference) => files.get(reference) ?? sources.file(reference),
  };
}

/** Identifies a file by its content. */
export interface FileStamp {
  name: string;
  size: number;
  sha256: string;
}

export async function stampOf(file: SourceFile, name = file.label): Promise<FileStamp> {
  return { name, size: file.size, sha256: await file.sha256() };
}

export const CHUNK_BYTES = 8 * 2 ** 20;

/** Runs `work` at the first call and shares its result. After a failure, the next call tries again. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  const memo = new Memo<T>(1);
  return () => memo.get(null, work);
}

/** Hashes the first `length` bytes in chunks, which Web Crypto cannot do. */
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

export async function wholeBytes(file: SourceFile): Promise<Bytes> {
  await file.remote?.download();
  return file.read(0, file.size);
}

async function textBytes(file: SourceFile): Promise<Bytes> {
  checkSize(file, 'text');
  return wholeBytes(file);
}

export const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, '\n');

export async function readText(file: SourceFile): Promise<string> {
  const bytes = await textBytes(file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${file.label}: this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).`);
  }
}

/** Reads a file that a program wrote, so any fault, even in its encoding, means that it is damaged. */
export async function readJson(file: SourceFile): Promise<Record<string, unknown>> {
  const text = new TextDecoder().decode(await textBytes(file));
  checkNesting(text, file.label);
  try {
    return { ...(JSON.parse(text) as object) };
  } catch (error) {
    const message = `${file.label}: this is not valid JSON (${messageOf(error)}). Copy or save the file again.`;
    throw new InputError(message, { isDamaged: true });
  }
}
