/** Images in parquet, fetched in the least that can be decoded: a page where an index says where, or else a row group. */
import type { ColumnChunk, FileMetaData } from 'hyparquet';
import { sum } from '../../numbers';
import { once, type ByteRange, type SourceFile } from '../files';
import { inParallel } from '../parallel';
import type { StoredImages } from './columns';

/** Rows that are decoded together. They are counted within their group. */
interface Batch {
  rowStart: number;
  rowEnd: number;
  /** Always cut at the same places, so that what was counted as missing is what is fetched and then found cached. */
  ranges: ByteRange[];
}

type Cell = { bytes?: Uint8Array | null } | null | undefined;

/** The batch read last, of whichever file. Its neighbours are likely next, and one is all that memory ever holds. */
let held: { batch: Batch; cells: Promise<Cell[]> } | undefined;

/** The Hub writes an image as a record of `bytes` and `path`. */
export const isImageLeaf = (path: readonly string[]): boolean => path.length === 2 && path[1] === 'bytes';

async function batchesOf(chunk: ColumnChunk, rows: number, source: SourceFile): Promise<Batch[]> {
  const { dictionary_page_offset, data_page_offset, total_compressed_size } = chunk.meta_data!;
  const start = Number(dictionary_page_offset || data_page_offset);
  if (!chunk.offset_index_offset || !chunk.offset_index_length) {
    return [{ rowStart: 0, rowEnd: rows, ranges: [[start, start + Number(total_compressed_size)]] }];
  }
  const { readOffsetIndex } = await import('hyparquet');
  const index: ByteRange = [
    Number(chunk.offset_index_offset),
    Number(chunk.offset_index_offset) + chunk.offset_index_length,
  ];
  const view = new DataView((await source.read(...index)).slice().buffer);
  const pages = readOffsetIndex({ view, offset: 0 }).page_locations;
  const dictionary: ByteRange[] = start < pages[0]!.offset ? [[start, Number(pages[0]!.offset)]] : [];
  return pages.map(({ offset, compressed_page_size, first_row_index }, page) => ({
    rowStart: Number(first_row_index),
    rowEnd: Number(pages[page + 1]?.first_row_index ?? rows),
    ranges: [index, ...dictionary, [Number(offset), Number(offset) + compressed_page_size]],
  }));
}

async function joinRanges(source: SourceFile, { ranges }: Batch, start: number, end: number): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(end - start);
  for (const [from, to] of ranges) if (from >= start && to <= end) bytes.set(await source.read(from, to), from - start);
  return bytes.buffer;
}

/** The file as if it had one row group, and no column but the images' bytes. */
function narrowed(metadata: FileMetaData, group: number, chunk: ColumnChunk, column: string): FileMetaData {
  const { schema, row_groups } = metadata;
  const at = schema.findIndex(({ name, num_children }) => name === column && num_children);
  const bytes = schema.slice(at).find(({ name }) => name === 'bytes')!;
  return {
    ...metadata,
    schema: [{ ...schema[0]!, num_children: 1 }, { ...schema[at]!, num_children: 1 }, bytes],
    row_groups: [{ ...row_groups[group]!, columns: [chunk] }],
  };
}

export function parquetImages(
  source: SourceFile,
  metadata: FileMetaData,
  column: string,
  refuse: (error: unknown) => never,
): StoredImages {
  let length = 0;
  const groups = metadata.row_groups.map(({ num_rows, columns }) => ({
    first: length,
    end: (length += Number(num_rows)),
    chunk: columns.find(({ meta_data }) => meta_data?.path_in_schema.join('.') === `${column}.bytes`)!,
  }));
  const batches = groups.map(({ chunk, first, end }) =>
    once(() => batchesOf(chunk, end - first, source).catch(refuse)),
  );

  async function locate(position: number): Promise<{ group: number; row: number; batch: Batch }> {
    const group = groups.findIndex(({ end }) => position < end);
    const row = position - groups[group]!.first;
    return { group, row, batch: (await batches[group]!()).find(({ rowEnd }) => row < rowEnd)! };
  }

  async function decode(group: number, batch: Batch): Promise<Cell[]> {
    const [{ parquetReadObjects }, { compressors }] = await Promise.all([
      import('hyparquet'),
      import('hyparquet-compressors'),
    ]);
    const objects = await parquetReadObjects({
      file: { byteLength: source.size, slice: (start, end = source.size) => joinRanges(source, batch, start, end) },
      metadata: narrowed(metadata, group, groups[group]!.chunk, column),
      compressors,
      rowStart: batch.rowStart,
      rowEnd: batch.rowEnd,
      useOffsetIndex: true,
      utf8: false,
    });
    return objects.map((object) => object[column] as Cell);
  }

  return {
    async read(position) {
      const { group, row, batch } = await locate(position);
      if (held?.batch !== batch) held = { batch, cells: decode(group, batch) };
      const cells = await held.cells.catch((error: unknown) => {
        held = undefined;
        return refuse(error);
      });
      const bytes = cells[row - batch.rowStart]?.bytes;
      return bytes ? new Uint8Array(bytes) : undefined;
    },
    async missingBytes(positions) {
      const { remote } = source;
      if (!remote) return 0;
      const ranges = (await inParallel(positions, locate)).flatMap(({ batch }) => batch.ranges);
      return sum(await inParallel([...new Set(ranges)], (range) => remote.missingBytes(range)));
    },
  };
}
