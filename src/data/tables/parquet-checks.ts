/** A parquet file says how large its parts are, and hyparquet makes room for whatever it says. So the claims are checked first. */
import type { ColumnMetaData, FileMetaData } from 'hyparquet';
import { InputError, isInputError, messageOf } from '../../common/errors';
import { checkDepth, checkRows, checkSize, checkValues, type SizeLimit } from '../../common/limits';
import { sum } from '../../common/numbers';
import type { ByteRange, Bytes, SourceFile } from '../files';

/** Most footers are smaller, and a larger one takes a second read. */
const FOOTER_GUESS_BYTES = 2 ** 14;
/** The mark at each end, and the footer's length. */
const FRAME_BYTES = 12;

export async function refuse(source: SourceFile, error: unknown): Promise<never> {
  if (isInputError(error)) throw error;
  // A range that arrived damaged must not be kept.
  await source.remote?.discardRanges?.();
  const fault = messageOf(error).replace(/.*PAR1.*/, 'it is cut off, encrypted, or another kind of file');
  const mend = /unsupported|not supported/.test(fault)
    ? "Write it again with pyarrow's defaults"
    : 'Get the file again';
  throw new InputError(`${source.label}: this is not readable parquet (${fault}). ${mend}.`);
}

export function rangeOf({
  dictionary_page_offset,
  data_page_offset,
  total_compressed_size,
}: ColumnMetaData): ByteRange {
  // Some writers give 0 for no dictionary.
  const start = Number(dictionary_page_offset || data_page_offset);
  return [start, start + Number(total_compressed_size)];
}

export async function checkedFooter(source: SourceFile): Promise<FileMetaData> {
  const { parquetMetadataAsync } = await import('hyparquet');
  const { label, size } = source;
  if (size < FRAME_BYTES) throw new Error('it is empty or cut off');
  async function slice(start: number, end = size): Promise<ArrayBuffer> {
    checkSize({ label: `${label}, its footer`, size: size - start }, 'footer');
    return (await source.read(start, end)).slice().buffer;
  }
  const metadata = await parquetMetadataAsync(
    { byteLength: size, slice },
    { initialFetchSize: FOOTER_GUESS_BYTES, geoparquet: false },
  );
  checkRows(sum(metadata.row_groups.map(({ num_rows }) => Number(num_rows))), label);
  for (const { num_rows, columns } of metadata.row_groups) {
    if (!(num_rows >= 0)) throw new Error('a row group has no count of its rows');
    for (const { meta_data: chunk, file_path } of columns) {
      if (!chunk || file_path) throw new Error('columns that are encrypted or in other files are not supported');
      checkDepth(chunk.path_in_schema.length, label);
      const [start, end] = rangeOf(chunk);
      if (!(start >= 0 && start <= end && end <= size)) throw new Error('a column lies outside the file');
    }
  }
  return metadata;
}

/** Of column chunks that are about to be read together. */
export function checkChunks(chunks: readonly ColumnMetaData[], label: string, limit: SizeLimit): void {
  const sizes = chunks.map((chunk) =>
    Math.max(Number(chunk.total_uncompressed_size), Number(chunk.total_compressed_size)),
  );
  checkSize({ label: `${label}, unpacked`, size: sum(sizes) }, limit);
  checkValues(sum(chunks.map(({ num_values }) => Number(num_values))), label);
}

/** `pages` are whole pages of one column. Their headers make claims of their own. */
export async function checkPages(pages: Bytes, label: string, limit: SizeLimit): Promise<void> {
  const { parquetHeader } = await import('hyparquet/src/column.js');
  const reader = { view: new DataView(pages.buffer, pages.byteOffset, pages.length), offset: 0 };
  let [size, values] = [0, 0];
  while (reader.offset < pages.length - 1) {
    const header = parquetHeader(reader);
    const v2 = header.data_page_header_v2;
    const count = (header.data_page_header ?? v2 ?? header.dictionary_page_header ?? { num_values: 0 }).num_values;
    const levels = v2 ? [v2.definition_levels_byte_length, v2.repetition_levels_byte_length] : [];
    // Where one of these is missing, the library never comes to an end.
    const claims = [header.compressed_page_size, header.uncompressed_page_size, count, ...levels];
    if (!claims.every((claim) => Number.isInteger(claim) && claim >= 0)) throw new Error('a page has no size');
    checkSize({ label: `${label}, unpacked`, size: (size += header.uncompressed_page_size) }, limit);
    checkValues((values += count), label);
    reader.offset += header.compressed_page_size;
  }
}
