/** The safetensors format: eight bytes of length, a JSON header, and the tensors' bytes, with no gap or overlap. */
import * as v from 'valibot';
import type { Bytes, SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';
import { checkNesting } from '../../common/limits';
import { size } from '../../common/words';

/** The format allows 100 MB. A model of a thousand layers needs 2. */
export const LARGEST_HEADER = 10e6;

/** The types that Ebbline computes with. */
export const BYTES_PER_VALUE: Readonly<Record<string, number>> = { F32: 4, F16: 2, BF16: 2 };

export interface TensorEntry {
  dtype: string;
  shape: number[];
  /** Where its bytes start in the file. */
  start: number;
}

export interface TensorFile {
  entries: Map<string, TensorEntry>;
  /** Its `read` counts bytes as the entries' `start` does. For safetensors it is the file itself. */
  values: SourceFile;
}

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const HeaderEntry = v.object({ dtype: v.string(), shape: v.array(Count), data_offsets: v.strictTuple([Count, Count]) });
type Header = [name: string, entry: v.InferOutput<typeof HeaderEntry>][];

export function valuesIn(shape: readonly number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

const damaged = ({ label }: SourceFile, cause: string): InputError =>
  new InputError(`${label}: ${cause}. Copy or download it again.`, { isDamaged: true });

function wrongLength(file: SourceFile, needed: number): InputError {
  const cause = needed > file.size ? 'the file is cut off' : 'the file goes on after its last tensor';
  return damaged(
    file,
    `${cause}: it has ${file.size.toLocaleString('en')} bytes and needs ${needed.toLocaleString('en')}`,
  );
}

async function findDataStart(file: SourceFile): Promise<number> {
  if (file.size < 9) throw wrongLength(file, 9);
  const opening = await file.read(0, 9);
  const text = String.fromCharCode(...opening);
  if (text === 'version h') {
    throw new InputError(
      `${file.label}: this is a Git LFS pointer, not the weights. Run "git lfs pull" in its folder.`,
    );
  }
  // The upper four bytes of a header's length are always zero, and JSON follows them.
  if (!/\0{4}[{\s]$/.test(text)) throw damaged(file, 'this is not a safetensors file');
  const length = new DataView(opening.buffer, opening.byteOffset).getUint32(0, true);
  if (length > LARGEST_HEADER) {
    throw damaged(file, `its header of ${size(length)} is past the limit of ${size(LARGEST_HEADER)}`);
  }
  if (8 + length > file.size) throw wrongLength(file, 8 + length);
  return 8 + length;
}

function parseHeader(file: SourceFile, bytes: Bytes): Header {
  let entries: [string, unknown][];
  try {
    const json = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    checkNesting(json, file.label);
    entries = Object.entries(JSON.parse(json) as object);
  } catch {
    throw damaged(file, 'its header is damaged');
  }
  return entries.flatMap(([name, entry]): Header => {
    if (name === '__metadata__') return [];
    if (!v.is(HeaderEntry, entry)) throw damaged(file, `its header is damaged at the tensor ${name}`);
    return [[name, entry]];
  });
}

/** Returns the length of all data. Sizes of other types are not checked, because the format keeps adding types. */
function checkLayout(file: SourceFile, header: Header): number {
  const inFile = header.toSorted(([, { data_offsets: a }], [, { data_offsets: b }]) => a[0] - b[0] || a[1] - b[1]);
  let filled = 0;
  for (const [name, { dtype, shape, data_offsets: offsets }] of inFile) {
    const [start, end] = offsets;
    if (start !== filled) {
      throw damaged(file, `the tensor ${name} ${start < filled ? 'overlaps another' : 'comes after a gap'}`);
    }
    const isOurs = Object.hasOwn(BYTES_PER_VALUE, dtype);
    if (isOurs ? end - start !== valuesIn(shape) * BYTES_PER_VALUE[dtype]! : end < start) {
      throw damaged(file, `the tensor ${name} has not the size that its shape says`);
    }
    filled = end;
  }
  return filled;
}

export async function readHeader(file: SourceFile): Promise<Map<string, TensorEntry>> {
  const dataStart = await findDataStart(file);
  const header = parseHeader(file, await file.read(8, dataStart));
  const needed = dataStart + checkLayout(file, header);
  if (needed !== file.size) throw wrongLength(file, needed);
  return new Map(
    header.map(([name, { dtype, shape, data_offsets }]) => [
      name,
      { dtype, shape, start: dataStart + data_offsets[0] },
    ]),
  );
}
