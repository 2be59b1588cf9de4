/** Images in parquet. The least that can be decoded is fetched: a page if an index locates it, or else a row group. */
import * as parquet from 'hyparquet';
import { checkSize } from '../../common/limits';
import { sum } from '../../common/numbers';
import { once, type ByteRange, type SourceFile } from '../files';
import { inParallel } from '../parallel';
import { columnName, type StoredImages } from './columns';
import { checkChunks, checkPages, CODECS, rangeOf, refuse, type RowGroup } from './parquet-file';
import { openingOf, type Opening } from './parquet-openings';

/** Rows that are decoded together. They are counted from the start of their group. */
interface Span {
  rowStart: number;
  rowEnd: number;
  /** Where the offset index lies, if there is one. */
  index?: ByteRange;
  /** These are always cut at the same places, so that a range that was fetched is found in the cache again. */
  pages: ByteRange[];
}

type Cell = Uint8Array | null | undefined;

const rangesOf = ({ index, pages }: Span): ByteRange[] => (index ? [index, ...pages] : pages);

/** Memory holds only the span that was read last, of whichever file. Its other rows are likely to be next. */
let latest: { span: Span; cells: Promise<Cell[]> } | undefined;

/** The Hub writes an image as a record of `bytes` and `path`, which may be in a list. pandas writes the bytes alone. */
export function imageLeaves(field: parquet.SchemaTree): parquet.SchemaTree[] {
  const { element, children, path } = field;
  const isBinary = element.type === 'BYTE_ARRAY' && !element.converted_type && !element.logical_type;
  const isImage = path.length > 1 ? element.name === 'bytes' : columnName(element.name) === 'image';
  return isBinary && isImage ? [field] : children.flatMap(imageLeaves);
}

export const chunkAt = ({ columns }: RowGroup, path: readonly string[]): parquet.ColumnChunk | undefined =>
  columns.find(({ meta_data }) => meta_data!.path_in_schema.join() === path.join());

/** `path` leads through the schema to the images' bytes. */
export function parquetImages(
  source: SourceFile,
  metadata: parquet.FileMetaData,
  groups: readonly RowGroup[],
  path: readonly string[],
): StoredImages {
  async function spansOf(group: RowGroup): Promise<Span[]> {
    const { meta_data: chunk, offset_index_offset: indexAt, offset_index_length: indexLength } = chunkAt(group, path)!;
    const [start, end] = rangeOf(chunk!);
    const rows = group.rowEnd - group.rowStart;
    if (!indexAt || !indexLength) {
      checkChunks([chunk!], source.label, 'images');
      return [{ rowStart: 0, rowEnd: rows, pages: [[start, end]] }];
    }
    const index: ByteRange = [Number(indexAt), Number(indexAt) + indexLength];
    const view = new DataView((await source.read(...index)).slice().buffer);
    const pages = parquet.readOffsetIndex({ view, offset: 0 }).page_locations;
    const dictionary: ByteRange[] = start < pages[0]!.offset ? [[start, Number(pages[0]!.offset)]] : [];
    return pages.map(({ offset, compressed_page_size, first_row_index }, page) => ({
      rowStart: Number(first_row_index),
      rowEnd: Number(pages[page + 1]?.first_row_index ?? rows),
      index,
      pages: [...dictionary, [Number(offset), Number(offset) + compressed_page_size]],
    }));
  }
  const spans = groups.map((group) => once(() => spansOf(group).catch((error: unknown) => refuse(source, error))));

  async function locate(position: number): Promise<{ group: number; row: number; span: Span }> {
    const group = groups.findIndex(({ rowEnd }) => position < rowEnd);
    const row = position - groups[group]!.rowStart;
    return { group, row, span: (await spans[group]!()).find(({ rowEnd }) => row < rowEnd)! };
  }

  /** A group that has an index, or that is stored already, is read in the usual way. */
  const openings = groups.map((group, at) =>
    once(async (): Promise<Opening | undefined> => {
      const [span] = await spans[at]!();
      const isWanted = !span!.index && (await source.remote?.missingBytes(span!.pages[0]));
      return isWanted ? openingOf(source, metadata, chunkAt(group, path)!.meta_data!) : undefined;
    }),
  );

  /** Describes the file as if it had only this row group, and no column but the images' bytes. */
  function narrowedTo(group: number): parquet.FileMetaData {
    const nodes = [parquet.parquetSchema(metadata)];
    for (const name of path) nodes.push(nodes.at(-1)!.children.find(({ element }) => element.name === name)!);
    const schema = nodes.map(({ element }) => (element.num_children ? { ...element, num_children: 1 } : element));
    const columns = [chunkAt(groups[group]!, path)!];
    return { ...metadata, schema, row_groups: [{ ...metadata.row_groups[group]!, columns }] };
  }

  async function decode(group: number, span: Span): Promise<Cell[]> {
    async function slice(start: number, end = source.size): Promise<ArrayBuffer> {
      checkSize({ label: `${source.label}, a page of images`, size: end - start }, 'images');
      const bytes = new Uint8Array(end - start);
      for (const range of rangesOf(span).filter(([from, to]) => from >= start && to <= end)) {
        const part = await source.read(...range);
        if (range !== span.index) checkPages(part, source.label, 'images');
        bytes.set(part, range[0] - start);
      }
      return bytes.buffer;
    }
    const objects = await parquet.parquetReadObjects({
      file: { byteLength: source.size, slice },
      metadata: narrowedTo(group),
      compressors: CODECS,
      rowStart: span.rowStart,
      rowEnd: span.rowEnd,
      useOffsetIndex: true,
      utf8: false,
    });
    return objects.map((object) => (path.length > 1 ? object[path[0]!]?.bytes : object[path[0]!]) as Cell);
  }

  return {
    groupSizes: source.remote && groups.map(({ rowStart, rowEnd }) => rowEnd - rowStart),
    async read(position, isInRun) {
      const { group, row, span } = await locate(position);
      const opening = isInRun && (await openings[group]!());
      if (opening) {
        const image = await opening.read(row).catch((error: unknown) => refuse(source, error));
        return image && new Uint8Array(image);
      }
      if (latest?.span !== span) latest = { span, cells: decode(group, span) };
      const cells = await latest.cells.catch((error: unknown) => {
        latest = undefined;
        return refuse(source, error);
      });
      const bytes = cells[row - span.rowStart];
      return bytes ? new Uint8Array(bytes) : undefined;
    },
    async missingBytes(positions, isInRun) {
      if (!source.remote) return 0;
      const ranges = await inParallel(positions, async (position) => {
        const { group, row, span } = await locate(position);
        return (isInRun ? (await openings[group]!())?.rangesFor(row) : undefined) ?? rangesOf(span);
      });
      return sum(await inParallel([...new Set(ranges.flat())], source.remote.missingBytes));
    },
  };
}
