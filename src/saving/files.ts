/** Files that exist only as a recipe. */
import { isRecord, jsonText, parseExactly } from '../common/exact-json';
import { sum } from '../common/numbers';
import { blobFile, hashOf, once, readText, type Bytes, type Folder, type SourceFile } from '../data/files';
import { BYTES_PER_VALUE, valuesIn } from '../models/weights/safetensors';

export type Json = Record<string, unknown>;
export type Files = Map<string, SourceFile>;

export interface SavedTensor {
  name: string;
  dtype: string;
  shape: number[];
  /** Counts bytes from the tensor's start. */
  read: SourceFile['read'];
}

export const bytesIn = ({ dtype, shape }: SavedTensor): number => valuesIn(shape) * BYTES_PER_VALUE[dtype]!;

export const textFile = (name: string, text: string): SourceFile => blobFile(name, new Blob([text]));

export async function filesIn(folder: Folder): Promise<Files> {
  const files: Files = new Map();
  for (const name of folder.names) files.set(name, (await folder.file(name))!);
  return files;
}

export const withCard = async (folder: Folder, card: string): Promise<Files> =>
  new Map([['README.md', textFile('README.md', card)], ...(await filesIn(folder))]);

export const totalBytes = (files: ReadonlyMap<string, SourceFile>): number =>
  sum(Array.from(files.values(), ({ size }) => size));

/** Keeps 10000.0 from becoming 10000, since transformers checks the types in a config. */
export const exactJson = async (file: SourceFile): Promise<Json> => ({
  ...(parseExactly(await readText(file)) as object),
});

function indented(value: unknown, indent = ''): string {
  if (!isRecord(value) || Object.keys(value).length === 0) return jsonText(value);
  const lines = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${indent}  ${JSON.stringify(key)}: ${indented(member, `${indent}  `)}`);
  return `{\n${lines.join(',\n')}\n${indent}}`;
}

export const jsonFile = (name: string, json: Json): SourceFile => textFile(name, `${indented(json)}\n`);

function headerOf(tensors: readonly SavedTensor[]): Bytes {
  let filled = 0;
  const entries = tensors.map((tensor) => {
    const { name, dtype, shape } = tensor;
    return [name, { dtype, shape, data_offsets: [filled, (filled += bytesIn(tensor))] }];
  });
  const json = new TextEncoder().encode(
    JSON.stringify({ __metadata__: { format: 'pt' }, ...Object.fromEntries(entries) }),
  );
  const header = new Uint8Array(8 + 8 * Math.ceil(json.length / 8)).fill(' '.charCodeAt(0));
  new DataView(header.buffer).setBigUint64(0, BigInt(header.length - 8), true);
  header.set(json, 8);
  return header;
}

/** The widest types come first, so that every tensor is aligned for a reader that maps the file. */
export function safetensorsFile(label: string, given: readonly SavedTensor[]): SourceFile {
  const tensors = given.toSorted((a, b) => BYTES_PER_VALUE[b.dtype]! - BYTES_PER_VALUE[a.dtype]!);
  const header = headerOf(tensors);
  let size = header.length;
  const parts = [
    { from: 0, to: size, read: async (start: number, end: number) => header.subarray(start, end) },
    ...tensors.map((tensor) => ({ from: size, to: (size += bytesIn(tensor)), read: tensor.read })),
  ];

  async function read(start: number, end: number): Promise<Bytes> {
    const bytes = new Uint8Array(Math.max(0, Math.min(size, end) - start));
    for (const { from, to, read } of parts) {
      const [first, last] = [Math.max(from, start), Math.min(to, end)];
      if (first < last) bytes.set(await read(first - from, last - from), first - start);
    }
    return bytes;
  }

  return { label, size, read, sha256: once(() => hashOf(read, size)) };
}
