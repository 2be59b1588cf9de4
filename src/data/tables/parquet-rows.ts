/** Reads parquet a row group at a time. The footer says where each group lies, so the others are never fetched. */
import { parquetReadObjects, parquetSchema, type ColumnMetaData } from 'hyparquet';
import type { SourceFile } from '../files';
import { inParallel } from '../parallel';
import { cellsOf, columnName, plain, StoredJson, type Table, type TableRow } from './columns';
import { checkChunks, checkPages, CODECS, rangeOf, readFooter, refuse, type RowGroup } from './parquet-file';
import { chunkAt, imageLeaves, parquetImages } from './parquet-images';

const parsers = {
  jsonFromBytes: (bytes?: Uint8Array) => bytes && new StoredJson(JSON.parse(new TextDecoder().decode(bytes))),
};

async function tableOf(source: SourceFile): Promise<Table> {
  const { label, size } = source;
  const { metadata, groups } = await readFooter(source);
  const fields = parquetSchema(metadata).children;
  const leaves = fields.flatMap(imageLeaves);
  const names = fields.map(({ element }) => element.name);
  const imagePath = leaves.find(({ path }) => columnName(path[0]!) === 'image' && path.length <= 2)?.path;
  // The datasets library leaves out the bytes of images that are files, and keeps their paths.
  const hasNoBytes = groups
    .flatMap((group) => (imagePath && chunkAt(group, imagePath)?.meta_data) ?? [])
    .every(({ statistics, num_values }) => num_values === 0n || statistics?.null_count === num_values);
  const pathColumn = hasNoBytes ? imagePath?.[0] : undefined;
  const textColumns = names.filter((name) => name === pathColumn || !leaves.some(({ path }) => path[0] === name));
  const images = imagePath && !hasNoBytes ? parquetImages(source, metadata, groups, imagePath) : undefined;

  function rowOf(object: Record<string, unknown>, position: number): TableRow {
    const valueOf = (name: string): unknown =>
      name === pathColumn ? ((object[name] as { path?: string } | null)?.path ?? null) : plain(object[name], name);
    const cells = cellsOf(Object.fromEntries(Object.keys(object).map((name) => [name, valueOf(name)])), label);
    return { place: `row ${position + 1}`, cells, ...(images && { storedImage: position }) };
  }

  async function rows(positions: readonly number[], only?: readonly string[]): Promise<TableRow[]> {
    const chosen = textColumns.filter((name) => only?.includes(columnName(name)) ?? true);
    const columns = chosen.length < names.length ? chosen : undefined;
    const chunksOf = (group: RowGroup): ColumnMetaData[] =>
      group.columns.map(({ meta_data }) => meta_data!).filter((chunk) => chosen.includes(chunk.path_in_schema[0]!));
    const wanted = new Set(positions);
    const found = new Map<number, TableRow>();

    /** A group is always read whole, so that every sample asks for the same bytes and finds them cached. */
    async function readGroup(group: RowGroup): Promise<void> {
      async function slice(start: number, end = size): Promise<ArrayBuffer> {
        const bytes = (await source.read(start, end)).slice();
        for (const [from, to] of chunksOf(group).map(rangeOf))
          if (from >= start && to <= end) checkPages(bytes.subarray(from - start, to - start), label, 'columns');
        return bytes.buffer;
      }
      const { rowStart, rowEnd } = group;
      const file = { byteLength: size, slice };
      const objects = await parquetReadObjects({
        file,
        metadata,
        compressors: CODECS,
        parsers,
        columns,
        rowStart,
        rowEnd,
      });
      for (const [index, object] of objects.entries())
        if (wanted.has(rowStart + index)) found.set(rowStart + index, rowOf(object, rowStart + index));
    }

    const needed = groups.filter(({ rowStart, rowEnd }) => positions.some((row) => row >= rowStart && row < rowEnd));
    checkChunks(needed.flatMap(chunksOf), label, 'columns');
    await inParallel(needed, readGroup).catch((error: unknown) => refuse(source, error));
    return positions.map((position) => found.get(position)!);
  }

  const countsOf: Table['countsOf'] = (column) => {
    const path = groups[0]?.columns.find(({ meta_data }) => meta_data!.path_in_schema[0] === column)?.meta_data!
      .path_in_schema;
    return (
      path &&
      groups.map((group) => ({
        rows: group.rowEnd - group.rowStart,
        values: Number(chunkAt(group, path)!.meta_data!.num_values),
      }))
    );
  };

  return { length: groups.at(-1)?.rowEnd ?? 0, rows, images, countsOf };
}

export const parquetTable = (source: SourceFile): Promise<Table> =>
  tableOf(source).catch((error: unknown) => refuse(source, error));
