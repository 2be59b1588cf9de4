/** Opens a parquet file. The decoder is large, so it is loaded only now. */
import { InputError } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { sum } from '../../common/numbers';
import { once, type ByteRange, type Bytes, type SourceFile } from '../files';
import type { Table, TableRow } from './columns';

/** For a larger file, fetching it a second time costs too much. */
const LARGEST_CHECKED_BYTES = 16e6;

const tables = new WeakMap<SourceFile, () => Promise<Table>>();

/** A file's footer is read once, whether its rows or its images are wanted. */
export function openParquet(file: SourceFile): Promise<Table> {
  const open = tables.get(file) ?? once(async () => (await import('./parquet-rows')).parquetTable(file));
  tables.set(file, open);
  return open();
}

/**
 * No hash covers a range of a remote file, and a damaged range can decode into other text. So once half of a small
 * file has been read by range, it is fetched whole, and the ranges are compared with it.
 */
export async function openCheckedParquet(file: SourceFile): Promise<Table> {
  if (!file.remote || file.size > LARGEST_CHECKED_BYTES) return openParquet(file);
  const seen = new Map<string, { range: ByteRange; hash: string }>();

  async function read(...range: ByteRange): Promise<Bytes> {
    const bytes = await file.read(...range);
    const hash = await sha256(bytes);
    seen.set([range, hash].join(), { range, hash });
    return bytes;
  }

  async function checked(rows: TableRow[]): Promise<TableRow[]> {
    const parts = [...seen.values()];
    if (sum(parts.map(({ range: [start, end] }) => end - start)) < file.size / 2) return rows;
    const whole = await file.read(0, file.size);
    for (const { range, hash } of [{ range: [0, file.size], hash: await file.sha256() }, ...parts]) {
      if ((await sha256(whole.subarray(...range))) === hash) continue;
      await file.remote!.discardRanges?.();
      throw new InputError(`${file.label}: the download is damaged, since its hash is not the listed one. Run again.`);
    }
    return rows;
  }

  const table = await openParquet({ ...file, read });
  return table.images ? table : { ...table, rows: (...wanted) => table.rows(...wanted).then(checked) };
}
