/**
 * Reads the first images of a row group without the rest. The Hub's image sets keep a group's images in one dictionary
 * page, packed by Snappy. Nothing says where an image lies in that page, but any beginning of it can be unpacked.
 */
import * as parquet from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import { getMaxDefinitionLevel, getSchemaPath } from 'hyparquet/src/schema.js';
import { range } from '../../common/numbers';
import { once, type ByteRange, type Bytes, type SourceFile } from '../files';
import { checkPages, CODECS, rangeOf } from './parquet-file';

/** The page is always cut at these shares, so that a larger sample finds the pieces of a smaller one in the cache. */
const CUTS = [0, 1 / 12, 1 / 4, 1 / 3, 1 / 2, 3 / 4, 1];
/** If more than this follows the dictionary, it holds images too, and not only their numbers. */
const LARGEST_INDEX_BYTES = 2 ** 13;
const LENGTH_BYTES = 4;

export interface Opening {
  /** What reading a row is likely to fetch. */
  rangesFor(row: number): ByteRange[];
  /** Undefined if the row has no image. */
  read(row: number): Promise<Uint8Array | undefined>;
}

interface Unpacked {
  /** The images that came whole. */
  images: Uint8Array[];
  /** How many the dictionary has in all. */
  total: number;
}

/** Memory holds only the opening that was read last, of whichever file. */
let latest: { pieces: ByteRange[]; count: number; unpacked: Promise<Unpacked> } | undefined;

function pageIn(bytes: Bytes): { header: parquet.PageHeader; body: Bytes } {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  const header = parquetHeader(reader);
  return { header, body: bytes.subarray(reader.offset) };
}

/** The library throws where its input ends. What it has written by then is right, and only zeros follow that. */
export function unpackBeginning(packed: Uint8Array, room: number): Uint8Array {
  const output = new Uint8Array(room);
  try {
    parquet.snappyUncompress(packed, output);
    return output;
  } catch {
    let end = room;
    while (end > 0 && output[end - 1] === 0) end--;
    return output.subarray(0, end);
  }
}

/** Each value follows its length. */
function wholeValuesIn(page: Uint8Array): Uint8Array[] {
  const [view, values] = [new DataView(page.buffer, page.byteOffset, page.length), new Array<Uint8Array>()];
  for (let start = LENGTH_BYTES; start <= page.length;) {
    const end = start + view.getUint32(start - LENGTH_BYTES, true);
    if (end <= page.length) values.push(page.subarray(start, end));
    start = end + LENGTH_BYTES;
  }
  return values;
}

/** Undefined if the chunk is laid out in another way, and so must be read whole. */
export function openingOf(
  source: SourceFile,
  metadata: parquet.FileMetaData,
  chunk: parquet.ColumnMetaData,
): Opening | undefined {
  const [[start, end], indexStart, rows] = [rangeOf(chunk), Number(chunk.data_page_offset), Number(chunk.num_values)];
  const dataPages = chunk.encoding_stats?.filter(({ page_type }) => page_type !== 'DICTIONARY_PAGE') ?? [];
  const [{ encoding = '', count = 0 } = {}] = dataPages;
  const hasOneIndex = dataPages.length === 1 && encoding.endsWith('DICTIONARY') && count === 1;
  // Arrow's writer fills the dictionary in the order of the rows.
  const isOrdered = metadata.created_by?.startsWith('parquet-cpp');
  const isLarge = indexStart - start > LARGEST_INDEX_BYTES && end - indexStart <= LARGEST_INDEX_BYTES;
  if (chunk.codec !== 'SNAPPY' || !hasOneIndex || !isOrdered || !isLarge) return undefined;

  const cuts = CUTS.map((share) => start + Math.round(share * (indexStart - start)));
  const pieces = cuts.slice(1).map((cut, piece): ByteRange => [cuts[piece]!, cut]);
  const piecesFor = (row: number): number => CUTS.findIndex((share) => share * rows >= row + 1);

  async function unpack(count: number): Promise<Unpacked> {
    const bytes = new Uint8Array(cuts[count]! - start);
    for (const piece of pieces.slice(0, count)) bytes.set(await source.read(...piece), piece[0] - start);
    checkPages(bytes, source.label, 'images');
    const { header, body } = pageIn(bytes);
    const size = header.uncompressed_page_size;
    // Images hardly shrink, so twice the room is enough. With too little, another piece is read.
    const page =
      count < pieces.length
        ? unpackBeginning(body, Math.min(size, 2 * body.length))
        : decompressPage(body, size, chunk.codec, CODECS);
    return { images: wholeValuesIn(page), total: header.dictionary_page_header!.num_values };
  }

  function unpacked(count: number): Promise<Unpacked> {
    if (latest?.pieces !== pieces || latest.count < count) latest = { pieces, count, unpacked: unpack(count) };
    return latest.unpacked.catch((error: unknown) => {
      latest = undefined;
      throw error;
    });
  }

  /** Each row's place in the dictionary, or null if it has no image. */
  const places = once(async (): Promise<(number | null)[]> => {
    const bytes = await source.read(indexStart, end);
    checkPages(bytes, source.label, 'columns');
    const { header, body } = pageIn(bytes);
    const schemaPath = getSchemaPath(metadata.schema, chunk.path_in_schema);
    const decoder = { ...chunk, element: schemaPath.at(-1)!.element, schemaPath, compressors: CODECS };
    const reader = { view: new DataView(body.buffer, body.byteOffset, body.length), offset: 0 };
    // In place of the images, the library gets a dictionary of their places.
    const { data, definitionLevels } = readPage(reader, header, decoder as never, range(rows), 0);
    const [found, present] = [Array.from(data as (number | null)[]), getMaxDefinitionLevel(schemaPath)];
    let next = 0;
    return range(rows).map((row) => ((definitionLevels?.[row] ?? present) === present ? found[next++]! : null));
  });

  return {
    rangesFor: (row) => pieces.slice(0, piecesFor(row)),
    async read(row) {
      for (let count = piecesFor(row); count <= pieces.length; count++) {
        const { images, total } = await unpacked(count);
        // If every row has an image of its own, no request is needed to find its place.
        const place = total === rows ? row : (await places())[row]!;
        if (place === null) return undefined;
        if (place < images.length) return images[place];
      }
      throw new Error('a page has fewer images than its rows name');
    },
  };
}
