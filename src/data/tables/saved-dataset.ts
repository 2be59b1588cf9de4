/**
 * The folders that the datasets library's save_to_disk writes. A Dataset's shards are joined into one Arrow stream, so
 * that it is one data file, with one hash, on disk and in the page. A DatasetDict has such a folder for each split.
 */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { list } from '../../common/words';
import { hashOf, once, readJson, type Bytes, type Folder, type SourceFile } from '../files';

const DICTIONARY = 'dataset_dict.json';
const STATE = 'state.json';
/** An Arrow stream ends with these bytes, and each of its messages starts with the first four. */
const END_MARK = [255, 255, 255, 255, 0, 0, 0, 0];

const Name = v.pipe(v.string(), v.regex(/^(?!\.\.?$)[^\\/]+$/));
const Dictionary = v.object({ splits: v.array(Name) });
const State = v.object({ _data_files: v.array(v.object({ filename: Name })) });

/** The first `length` bytes of a shard, which are its part of the joined stream. */
export interface Part {
  name: string;
  file: SourceFile;
  length: number;
}

const incomplete = (label: string, cause: string): InputError =>
  new InputError(`${label}: ${cause}. Copy the whole folder, or save the data set again.`);

async function readIn<T>(folder: Folder, name: string, schema: v.GenericSchema<T>): Promise<T> {
  const file = await folder.file(name);
  const content = file && (await readJson(file));
  if (v.is(schema, content)) return content;
  throw incomplete(`${folder.label}/${name}`, 'this is not what save_to_disk writes');
}

export const isDataset = ({ names }: Folder): boolean => names.includes(STATE) && names.includes('dataset_info.json');

export const isDatasetDict = ({ names }: Folder): boolean => names.includes(DICTIONARY);

export const splitsOf = async (folder: Folder): Promise<string[]> =>
  (await readIn(folder, DICTIONARY, Dictionary)).splits;

export function whichSplit(label: string, splits: readonly string[]): InputError {
  const paths = splits.map((split) => `${label}/${split}`);
  return new InputError(
    `${label}: it has several splits, and nothing says which is meant. Name one of ${list(paths)}.`,
  );
}

export async function checkEnd(file: SourceFile): Promise<void> {
  const ending = await file.read(Math.max(0, file.size - END_MARK.length), file.size);
  if (ending.join() !== END_MARK.join()) throw incomplete(file.label, 'the file is cut off, or is not an Arrow stream');
}

/** Whether the file starts as an Arrow stream does. No text in UTF-8 can. */
export async function isArrowStream(file: SourceFile): Promise<boolean> {
  return file.size >= 4 && (await file.read(0, 4)).every((byte, at) => byte === END_MARK[at]);
}

/** Only the shards that the folder lists count, since `map` leaves its cache files beside them. */
export async function partsOf(folder: Folder): Promise<Part[]> {
  const { _data_files: shards } = await readIn(folder, STATE, State);
  const parts: Part[] = [];
  for (const [index, { filename: name }] of shards.entries()) {
    const file = await folder.file(name);
    if (!file) throw incomplete(folder.label, `the shard ${name} is missing`);
    await checkEnd(file);
    parts.push({ name, file, length: file.size - (index < shards.length - 1 ? END_MARK.length : 0) });
  }
  return parts;
}

export function joinedFile(label: string, parts: readonly Part[]): SourceFile {
  let size = 0;
  const placed = parts.map(({ file, length }) => ({ file, from: size, to: (size += length) }));
  async function read(start: number, end: number): Promise<Bytes> {
    const bytes = new Uint8Array(end - start);
    for (const { file, from, to } of placed) {
      const [first, last] = [Math.max(start, from), Math.min(end, to)];
      if (first < last) bytes.set(await file.read(first - from, last - from), first - start);
    }
    return bytes;
  }
  return { label, size, read, sha256: once(() => hashOf(read, size)) };
}
