/** Reads a GGUF tensor's rows as the checkpoint had them, by undoing what llama.cpp's converter did. */
import type { Converted } from '../weights/formula';
import { columnsOf, notFinite, type ReadFile } from '../weights/weights';
import { allFinite } from '../weights/widen';
import { bytesFor, dequantize } from './blocks';

export async function convertedRows<File>(
  { of: [{ name, file, dtype, start }], shape, pairedWidth: width = 1, added }: Converted<File>,
  read: ReadFile<File>,
  firstRow: number,
  endRow: number,
): Promise<Float32Array> {
  const columns = columnsOf(shape);
  // Rows were reordered within each head, so whole heads are read.
  const [from, to] = [firstRow - (firstRow % width), Math.ceil(endRow / width) * width];
  const rowBytes = bytesFor(dtype, columns);
  const stored = dequantize(dtype, await read(file, start + from * rowBytes, start + to * rowBytes));
  if (!allFinite(stored)) throw notFinite(name);
  if (width === 1) return added ? stored.map((value) => value - added) : stored;

  const values = new Float32Array((endRow - firstRow) * columns);
  for (let row = firstRow; row < endRow; row++) {
    const channel = row % width;
    const source = row - channel - from + (channel < width / 2 ? 2 * channel : 2 * channel - width + 1);
    values.set(stored.subarray(source * columns, (source + 1) * columns), (row - firstRow) * columns);
  }
  return values;
}
