/** Calls hyparquet. It allocates whatever sizes a file claims for its parts, so those claims are checked first. */
import * as parquet from 'hyparquet';
import { compressors, decompressLz4Raw } from 'hyparquet-compressors';
import { parquetHeader } from 'hyparquet/src/column.js';
import { InputError, isInputError, messageOf } from '../../common/errors';
import { checkDepth, checkRows, checkSize, checkValues, type SizeLimit } from '../../common/limits';
import { sum } from '../../common/numbers';
import type { ByteRange, Bytes, SourceFile } from '../files';

/** Most footers are smaller, and a larger one takes a second read. */
const FOOTER_GUESS_BYTES = 2 ** 14;
/** Every file has a mark at each end, and the footer's length. */
const FRAME_BYTES = 12;

/** The library's LZ4 fails on an empty page, which is what the dictionary of a column of nulls is. */
export const CODECS: parquet.Compressors = {
  ...compressors,
  LZ4_RAW: (page, length) => (length ? decompressLz4Raw(page, length) : new Uint8Array()),
};

export interface RowGroup {
  rowStart: number;
  rowEnd: number;
  columns: parquet.ColumnChunk[];
}

/** Turns any failure of the library into a message about the file. */
export async function refuse(source: SourceFile, error: unknown): Promise<never> {
  if (isInputError(error)) throw error;
  // A range that arrived damaged must not stay in the cache.
  await source.remote?.discardRanges?.();
  const fault = messageOf(error).replace(/.*PAR1.*/, 'it is cut off, encrypted, or another kind of file');
  const mend = /(un|not )supported/.test(fault) ? "Write it again with pyarrow's defaults" : 'Get the file again';
  throw new InputError(`${source.label}: this is not readable parquet (${fault}). ${mend}.`);
}

export function rangeOf(chunk: parquet.ColumnMetaData): ByteRange {
  // Some writers give the offset 0 if there is no dictionary.
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  return [start, start + Number(chunk.total_compressed_size)];
}

export async function readFooter(source: SourceFile): Promise<{ metadata: parquet.FileMetaData; groups: RowGroup[] }> {
  const { label, size } = source;
  if (size < FRAME_BYTES) throw new Error('it is empty or cut off');
  async function slice(start: number, end = size): Promise<ArrayBuffer> {
    checkSize({ label: `${label}, its footer`, size: size - start }, 'footer');
    return (await source.read(start, end)).slice().buffer;
  }
  const options = { initialFetchSize: FOOTER_GUESS_BYTES, geoparquet: false };
  const metadata = await parquet.parquetMetadataAsync({ byteLength: size, slice }, options);
  let rows = 0;
  const groups = metadata.row_groups.map(({ num_rows, columns }) => {
    if (!(num_rows >= 0)) throw new Error('a row group has no count of its rows');
    return { rowStart: rows, rowEnd: (rows += Number(num_rows)), columns };
  });
  checkRows(rows, label);
  for (const { meta_data: chunk, file_path } of groups.flatMap(({ columns }) => columns)) {
    if (!chunk || file_path) throw new Error('columns that are encrypted or in other files are not supported');
    checkDepth(chunk.path_in_schema.length, label);
    const [start, end] = rangeOf(chunk);
    if (!(start >= 0 && start <= end && end <= size)) throw new Error('a column lies outside the file');
  }
  return { metadata, groups };
}

/** Checks the size of column chunks that are about to be read together. */
export function checkChunks(chunks: readonly parquet.ColumnMetaData[], label: string, limit: SizeLimit): void {
  const sizes = chunks.map((own) => Math.max(Number(own.total_uncompressed_size), Number(own.total_compressed_size)));
  checkSize({ label: `${label}, unpacked`, size: sum(sizes) }, limit);
  checkValues(sum(chunks.map(({ num_values }) => Number(num_values))), label);
}

/** `pages` are whole pages of one column. Their headers make claims of their own. */
export function checkPages(pages: Bytes, label: string, limit: SizeLimit): void {
  const reader = { view: new DataView(pages.buffer, pages.byteOffset, pages.length), offset: 0 };
  let [size, values] = [0, 0];
  while (reader.offset < pages.length - 1) {
    const header = parquetHeader(reader);
    const v2 = header.data_page_header_v2;
    const count = (header.data_page_header ?? v2 ?? header.dictionary_page_header ?? { num_values: 0 }).num_values;
    const levels = v2 ? [v2.definition_levels_byte_length, v2.repetition_levels_byte_length] : [];
    // If one of these is missing, the library loops forever.
    const claims = [header.compressed_page_size, header.uncompressed_page_size, count, ...levels];
    if (!claims.every((claim) => Number.isInteger(claim) && claim >= 0)) throw new Error('a page has no size');
    checkSize({ label: `${label}, unpacked`, size: (size += header.uncompressed_page_size) }, limit);
    checkValues((values += count), label);
    reader.offset += header.compressed_page_size;
  }
}
