/** Parquet, a row group at a time: the footer says where each lies, so the others are never read. */
import type { ColumnMetaData, FileMetaData } from 'hyparquet';
import { once, type SourceFile } from '../files';
import { inParallel } from '../parallel';
import { cellsOf, columnName, type Table, type TableRow } from './columns';
import { checkChunks, checkedFooter, checkPages, rangeOf, refuse } from './parquet-checks';
import { parquetCodecs } from './parquet-codecs';
import { imageLeaves, parquetImages } from './parquet-images';

/** As JSON's rows would hold it: with no BigInt, NaN or Date. */
function plain(value: unknown): unknown {
  if (value === undefined) throw new Error('a column has fewer values than its rows');
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (value instanceof Date) return value.toJSON()?.replace('T00:00:00.000Z', '') ?? null;
  if (Array.isArray(value)) return value.map((member) => plain(member ?? null));
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, plain(member ?? null)]));
}

const tables = new WeakMap<SourceFile, () => Promise<Table>>();

/** A file's footer is read once, whether its rows or its images are wanted. */
export function openParquet(source: SourceFile): Promise<Table> {
  const open = (): Promise<Table> =>
    checkedFooter(source)
      .then((metadata) => tableOf(source, metadata))
      .catch((error: unknown) => refuse(source, error));
  if (!tables.has(source)) tables.set(source, once(open));
  return tables.get(source)!();
}

async function tableOf(source: SourceFile, metadata: FileMetaData): Promise<Table> {
  const [{ parquetReadObjects, parquetSchema }, compressors] = await Promise.all([
    import('hyparquet'),
    parquetCodecs(),
  ]);
  const { label } = source;
  let length = 0;
  const groups = metadata.row_groups.map(({ num_rows, columns }) => ({
    rowStart: length,
    rowEnd: (length += Number(num_rows)),
    chunks: columns.map(({ meta_data }) => meta_data!),
  }));

  const fields = parquetSchema(metadata).children;
  const pictured = fields.flatMap(imageLeaves);
  const names = fields.map(({ element }) => element.name);
  const image = pictured.find(({ path }) => columnName(path[0]!) === 'image' && path.length <= 2);
  // The datasets library leaves out the bytes of images that are files, and keeps their paths.
  const isByPath = groups
    .flatMap(({ chunks }) => chunks.filter((chunk) => chunk.path_in_schema.join() === image?.path.join()))
    .every(({ statistics, num_values }) => num_values === 0n || statistics?.null_count === num_values);
  const pathColumn = isByPath ? image?.path[0] : undefined;
  const textColumns = names.filter((name) => name === pathColumn || !pictured.some(({ path }) => path[0] === name));
  const images = image && !isByPath ? parquetImages(source, metadata, image.path) : undefined;

  /** Always a whole group, so that every sample asks for the same bytes and finds them cached. */
  function readGroup(
    { rowStart, rowEnd }: (typeof groups)[number],
    chunks: ColumnMetaData[],
    columns?: string[],
  ): Promise<Record<string, unknown>[]> {
    async function slice(start: number, end = source.size): Promise<ArrayBuffer> {
      const bytes = (await source.read(start, end)).slice();
      for (const [from, to] of chunks.map(rangeOf)) {
        if (from >= start && to <= end) await checkPages(bytes.subarray(from - start, to - start), label, 'columns');
      }
      return bytes.buffer;
    }
    const file = { byteLength: source.size, slice };
    return parquetReadObjects({ file, metadata, compressors, columns, rowStart, rowEnd });
  }

  function rowOf(object: Record<string, unknown>, position: number): TableRow {
    const cells = Object.entries(object).map(([name, cell]) => [
      name,
      name === pathColumn ? ((cell as { path?: string } | null)?.path ?? null) : plain(cell),
    ]);
    return {
      place: `row ${position + 1}`,
      cells: cellsOf(Object.fromEntries(cells), label),
      ...(images && { storedImage: position }),
    };
  }

  async function rows(positions: readonly number[], only?: readonly string[]): Promise<TableRow[]> {
    const chosen = textColumns.filter((name) => only?.includes(columnName(name)) ?? true);
    const chunksOf = ({ chunks }: (typeof groups)[number]): ColumnMetaData[] =>
      chunks.filter(({ path_in_schema }) => chosen.includes(path_in_schema[0]!));
    const wanted = new Set(positions);
    const left = groups.filter(({ rowStart, rowEnd }) => positions.some((row) => row >= rowStart && row < rowEnd));
    checkChunks(left.flatMap(chunksOf), label, 'columns');
    const found = new Map<number, TableRow>();
    await inParallel(left, async (group) => {
      const objects = await readGroup(group, chunksOf(group), chosen.length < names.length ? chosen : undefined);
      for (const [index, object] of objects.entries()) {
        const position = group.rowStart + index;
        if (wanted.has(position)) found.set(position, rowOf(object, position));
      }
    }).catch((error: unknown) => refuse(source, error));
    return positions.map((position) => found.get(position)!);
  }

  return { length, rows, images };
}
