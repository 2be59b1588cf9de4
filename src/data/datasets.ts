/** One split of a data set on the Hub, as one table over its files. */
import { InputError } from '../common/errors';
import { sha256 } from '../common/hash';
import { sum } from '../common/numbers';
import { readText, type FileStamp, type Folder, type SourceFile } from './files';
import { inParallel } from './parallel';
import type { StoredImages, Table, TableRow } from './tables/columns';
import { isParquet } from './tables/formats';
import { jsonRows } from './tables/json';
import { openCheckedParquet } from './tables/parquet';

export const DATASET_FILE = /\.(parquet|jsonl)$/;

/** For several files, `sha256` is the hash of their hashes. A row's `place` names its file. */
export type Split = Table & FileStamp;

/** The Hub's usual layouts are `[data/][CONFIG/]SPLIT[-SHARD]`, `CONFIG/SPLIT/SHARD`, and `data/CONFIG` for a lone test split. */
export function splitFiles({ names }: Folder, config: string | undefined, split: string): string[] {
  const stem = config === undefined ? split : `${config}/${split}`;
  const found = names.filter((name) => {
    const path = name.replace(/^(data|default)\//, '');
    const isLone = split === 'test' && path.replace(DATASET_FILE, '') === config;
    return DATASET_FILE.test(name) && (isLone || [...'.-/'].some((mark) => path.startsWith(stem + mark)));
  });
  // Some repositories hold the same rows in both formats.
  return (found.some(isParquet) ? found.filter(isParquet) : found).sort();
}

/** JSON lines are fetched whole, since they have no index and a sample needs the number of rows. */
async function openTable(file: SourceFile): Promise<Table> {
  if (isParquet(file.label)) return openCheckedParquet(file);
  const rows = jsonRows(await readText(file), file.label);
  return { length: rows.length, rows: async (positions) => positions.map((position) => rows[position]!) };
}

export async function openSplit(folder: Folder, config: string | undefined, split: string): Promise<Split> {
  const name = `${folder.label} (${config === undefined ? split : `${config}, ${split}`})`;
  const files = await Promise.all(splitFiles(folder, config, split).map(async (path) => (await folder.file(path))!));
  if (files.length === 0)
    throw new InputError(`${name}: the data set has no files for this split, so it may have moved.`);
  const tables = await inParallel(files, openTable);
  const hashes = await Promise.all(files.map((file) => file.sha256()));
  let length = 0;
  const shards = tables.map((table, at) => ({ table, file: files[at]!, start: length, end: (length += table.length) }));
  const within = (positions: readonly number[], { start, end }: { start: number; end: number }): number[] =>
    positions.filter((position) => position >= start && position < end).map((position) => position - start);

  async function rows(positions: readonly number[], columns?: readonly string[]): Promise<TableRow[]> {
    const found = new Map<number, TableRow>();
    for (const shard of shards) {
      const own = within(positions, shard);
      for (const [index, { place, cells }] of (await shard.table.rows(own, columns)).entries()) {
        const position = shard.start + own[index]!;
        const storedImage = shard.table.images && position;
        found.set(position, { place: `${shard.file.label}, ${place}`, cells, storedImage });
      }
    }
    return positions.map((position) => found.get(position)!);
  }

  /** Undefined unless every shard tells. */
  function ofAllShards<T>(partOf: (table: Table) => T[] | undefined): T[] | undefined {
    const parts = tables.map(partOf);
    return parts.includes(undefined) ? undefined : (parts as T[][]).flat();
  }
  const countsOf: Table['countsOf'] = (column) => ofAllShards((table) => table.countsOf?.(column));

  const images: StoredImages = {
    groupSizes: ofAllShards((table) => table.images?.groupSizes),
    async read(position, isInRun) {
      const { table, start } = shards.find(({ end }) => position < end)!;
      return table.images?.read(position - start, isInRun);
    },
    missingBytes: async (positions, isInRun) =>
      sum(
        await inParallel(
          shards,
          async (shard) => shard.table.images?.missingBytes(within(positions, shard), isInRun) ?? 0,
        ),
      ),
  };

  const size = sum(files.map((file) => file.size));
  const hash = hashes.length === 1 ? hashes[0]! : await sha256(hashes.join(''));
  return {
    name,
    size,
    sha256: hash,
    length,
    rows,
    countsOf,
    images: tables.some((table) => table.images) ? images : undefined,
  };
}
