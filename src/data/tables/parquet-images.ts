/** Images in parquet, fetched in the least that can be decoded: a page where an index says where, or else a row group. */
import type { ColumnChunk, FileMetaData, SchemaTree } from 'hyparquet';
import { checkSize } from '../../common/limits';
import { sum } from '../../common/numbers';
import { once, type ByteRange, type SourceFile } from '../files';
import { inParallel } from '../parallel';
import { columnName, type StoredImages } from './columns';
import { checkChunks, checkPages, rangeOf, refuse } from './parquet-checks';
import { parquetCodecs } from './parquet-codecs';

/** Rows that are decoded together. They are counted within their group. */
interface Batch {
  rowStart: number;
  rowEnd: number;
  /** Where the pages lie, if an index says so. */
  index?: ByteRange;
  /** Always cut at the same places, so that what was counted as missing is what is fetched and then found cached. */
  pages: ByteRange[];
}

const rangesOf = ({ index, pages }: Batch): ByteRange[] => (index ? [index, ...pages] : pages);

type Cell = Uint8Array | null | undefined;

/** The batch read last, of whichever file. Its neighbours are likely next, and one is all that memory ever holds. */
let held: { batch: Batch; cells: Promise<Cell[]> } | undefined;

/** The Hub writes an image as a record of `bytes` and `path`, which may be in a list. pandas writes the bytes alone. */
export function imageLeaves(field: SchemaTree): SchemaTree[] {
  const { element, children, path } = field;
  const isBinary = element.type === 'BYTE_ARRAY' && !element.converted_type && !element.logical_type;
  const isImage = path.length > 1 ? element.name === 'bytes' : columnName(element.name) === 'image';
  return isBinary && isImage ? [field] : children.flatMap(imageLeaves);
}

async function batchesOf(chunk: ColumnChunk, rows: number, source: SourceFile): Promise<Batch[]> {
  const [start, end] = rangeOf(chunk.meta_data!);
  if (!chunk.offset_index_offset || !chunk.offset_index_length) {
    checkChunks([chunk.meta_data!], source.label, 'images');
    return [{ rowStart: 0, rowEnd: rows, pages: [[start, end]] }];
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
    index,
    pages: [...dictionary, [Number(offset), Number(offset) + compressed_page_size]],
  }));
}

async function joinRanges(source: SourceFile, batch: Batch, start: number, end: number): Promise<ArrayBuffer> {
  checkSize({ label: `${source.label}, a page of images`, size: end - start }, 'images');
  const bytes = new Uint8Array(end - start);
  for (const range of rangesOf(batch).filter(([from, to]) => from >= start && to <= end)) {
    const part = await source.read(...range);
    if (range !== batch.index) await checkPages(part, source.label, 'images');
    bytes.set(part, range[0] - start);
  }
  return bytes.buffer;
}

/** The file as if it had one row group, and no column but the images' bytes. */
function narrowed(metadata: FileMetaData, root: SchemaTree, group: number, chunk: ColumnChunk): FileMetaData {
  const nodes = [root];
  for (const name of chunk.meta_data!.path_in_schema) {
    nodes.push(nodes.at(-1)!.children.find(({ element }) => element.name === name)!);
  }
  return {
    ...metadata,
    schema: nodes.map(({ element }) => (element.num_children ? { ...element, num_children: 1 } : element)),
    row_groups: [{ ...metadata.row_groups[group]!, columns: [chunk] }],
  };
}

/** `path` leads to the images' bytes. */
export function parquetImages(source: SourceFile, metadata: FileMetaData, path: readonly string[]): StoredImages {
  let length = 0;
  const groups = metadata.row_groups.map(({ num_rows, columns }) => ({
    first: length,
    end: (length += Number(num_rows)),
    chunk: columns.find(({ meta_data }) => meta_data?.path_in_schema.join() === path.join())!,
  }));
  const batches = groups.map(({ chunk, first, end }) =>
    once(() => batchesOf(chunk, end - first, source).catch((error: unknown) => refuse(source, error))),
  );

  async function locate(position: number): Promise<{ group: number; row: number; batch: Batch }> {
    const group = groups.findIndex(({ end }) => position < end);
    const row = position - groups[group]!.first;
    return { group, row, batch: (await batches[group]!()).find(({ rowEnd }) => row < rowEnd)! };
  }

  async function decode(group: number, batch: Batch): Promise<Cell[]> {
    const [{ parquetReadObjects, parquetSchema }, compressors] = await Promise.all([
      import('hyparquet'),
      parquetCodecs(),
    ]);
    const objects = await parquetReadObjects({
      file: { byteLength: source.size, slice: (start, end = source.size) => joinRanges(source, batch, start, end) },
      metadata: narrowed(metadata, parquetSchema(metadata), group, groups[group]!.chunk),
      compressors,
      rowStart: batch.rowStart,
      rowEnd: batch.rowEnd,
      useOffsetIndex: true,
      utf8: false,
    });
    return objects.map((object) => (path.length > 1 ? object[path[0]!]?.bytes : object[path[0]!]) as Cell);
  }

  return {
    async read(position) {
      const { group, row, batch } = await locate(position);
      if (held?.batch !== batch) held = { batch, cells: decode(group, batch) };
      const cells = await held.cells.catch((error: unknown) => {
        held = undefined;
        return refuse(source, error);
      });
      const bytes = cells[row - batch.rowStart];
      return bytes ? new Uint8Array(bytes) : undefined;
    },
    async missingBytes(positions) {
      const { remote } = source;
      if (!remote) return 0;
      const ranges = (await inParallel(positions, locate)).flatMap(({ batch }) => rangesOf(batch));
      return sum(await inParallel([...new Set(ranges)], (range) => remote.missingBytes(range)));
    },
  };
}
