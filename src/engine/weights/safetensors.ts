/** The safetensors format: eight bytes of length, a JSON header, and the tensors' bytes. */
import * as v from 'valibot';
import type { SourceFile } from '../../data/files';
import { InputError } from '../../errors';

/** The format's own limit. */
const LARGEST_HEADER = 100e6;

export const BYTES_PER_VALUE: Readonly<Record<string, number>> = { F32: 4, F16: 2, BF16: 2 };

export interface TensorEntry {
  dtype: string;
  shape: number[];
  /** Where its bytes start in the file. */
  start: number;
}

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const HeaderEntry = v.object({ dtype: v.string(), shape: v.array(Count), data_offsets: v.tuple([Count, Count]) });

export function valuesIn(shape: readonly number[]): number {
  return shape.reduce((product, length) => product * length, 1);
}

export async function readHeader(file: SourceFile): Promise<Map<string, TensorEntry>> {
  const fault = (cause: string): InputError => new InputError(`${file.label}: ${cause}. Copy or download it again.`);
  const cutOff = (needed: number): InputError =>
    fault(
      `the file is cut off: it has ${file.size.toLocaleString('en')} bytes and needs ${needed.toLocaleString('en')}`,
    );

  if (file.size < 9) throw cutOff(9);
  const opening = await file.read(0, 9);
  if (new TextDecoder().decode(opening) === 'version h') {
    throw new InputError(
      `${file.label}: this is a Git LFS pointer, not the weights. Run "git lfs pull" in its folder.`,
    );
  }
  const dataStart = 8 + Number(new DataView(opening.buffer, opening.byteOffset).getBigUint64(0, true));
  if (dataStart > LARGEST_HEADER || opening[8] !== '{'.charCodeAt(0)) throw fault('this is not a safetensors file');
  if (dataStart > file.size) throw cutOff(dataStart);

  const json = new TextDecoder().decode(await file.read(8, dataStart));
  const header = v.safeParse(v.pipe(v.string(), v.parseJson(), v.record(v.string(), v.unknown())), json);
  if (!header.success) throw fault('its header is damaged');

  const tensors = new Map<string, TensorEntry>();
  let needed = dataStart;
  for (const [name, entry] of Object.entries(header.output)) {
    if (name === '__metadata__') continue;
    if (!v.is(HeaderEntry, entry)) throw fault(`its header is damaged at the tensor ${name}`);
    const { dtype, shape } = entry;
    const [start, end] = entry.data_offsets;
    if (Object.hasOwn(BYTES_PER_VALUE, dtype) && end - start !== valuesIn(shape) * BYTES_PER_VALUE[dtype]!) {
      throw fault(`the tensor ${name} has not the size that its shape says`);
    }
    tensors.set(name, { dtype, shape, start: dataStart + start });
    needed = Math.max(needed, dataStart + end);
  }
  if (needed > file.size) throw cutOff(needed);
  return tensors;
}
