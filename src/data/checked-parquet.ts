/** No hash covers a range, and parquet can decode a damaged one into other text. */
import { InputError } from '../common/errors';
import { sha256 } from '../common/hash';
import { sum } from '../common/numbers';
import type { ByteRange, SourceFile } from './files';
import type { Table } from './tables/columns';
import { openParquet } from './tables/parquet';

/** Past this, fetching a file twice costs too much. */
const LARGEST_CHECKED_BYTES = 16e6;

/** Once half of a small file of text has been read by range, it is fetched whole, and the ranges are held to its hash. */
export async function openCheckedParquet(file: SourceFile): Promise<Table> {
  if (!file.remote || file.size > LARGEST_CHECKED_BYTES) return openParquet(file);
  const seen = new Map<string, { range: ByteRange; hash: string }>();

  async function read(...range: ByteRange): ReturnType<SourceFile['read']> {
    const bytes = await file.read(...range);
    const hash = await sha256(bytes);
    seen.set([range, hash].join(), { range, hash });
    return bytes;
  }

  async function check(): Promise<void> {
    const parts = [...seen.values()];
    if (sum(parts.map(({ range: [start, end] }) => end - start)) < file.size / 2) return;
    const whole = await file.read(0, file.size);
    for (const { range, hash } of [{ range: [0, file.size], hash: await file.sha256() }, ...parts]) {
      if ((await sha256(whole.subarray(...range))) === hash) continue;
      await file.remote!.discardRanges?.();
      throw new InputError(`${file.label}: the download is damaged, since its hash is not the listed one. Run again.`);
    }
  }

  const table = await openParquet({ ...file, read });
  if (table.images) return table;
  return {
    ...table,
    async rows(positions, columns) {
      const rows = await table.rows(positions, columns);
      await check();
      return rows;
    },
  };
}
