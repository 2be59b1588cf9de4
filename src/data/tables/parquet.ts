/** Parquet, a row group at a time: the footer says where each lies, so the others are never read. */
import { InputError, isInputError, messageOf } from '../../errors';
import { once, type SourceFile } from '../files';
import { inParallel } from '../parallel';
import { columnName, type Table, type TableRow } from './columns';
import { isImageLeaf, parquetImages } from './parquet-images';

/** Most footers are smaller, and a larger one takes a second read. */
const FOOTER_GUESS_BYTES = 2 ** 14;

export const isParquet = (name: string): boolean => /\.parquet$/i.test(name);

/** 64-bit integers arrive as BigInt, which JSON's rows never hold. */
function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (Array.isArray(value)) return value.map(plain);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, plain(member)]));
}

const tables = new WeakMap<SourceFile, () => Promise<Table>>();

/** A file's footer is read once, whether its rows or its images are wanted. */
export function openParquet(source: SourceFile): Promise<Table> {
  if (!tables.has(source))
    tables.set(
      source,
      once(() => readFooter(source)),
    );
  return tables.get(source)!();
}

async function readFooter(source: SourceFile): Promise<Table> {
  const [{ parquetMetadataAsync, parquetReadObjects }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ]);
  const file = {
    byteLength: source.size,
    slice: async (start: number, end = source.size) => (await source.read(start, end)).slice().buffer,
  };
  const refuse = (error: unknown): never => {
    if (isInputError(error)) throw error;
    throw new InputError(`${source.label}: this is not readable parquet (${messageOf(error)}). Get the file again.`);
  };

  const metadata = await parquetMetadataAsync(file, { initialFetchSize: FOOTER_GUESS_BYTES }).catch(refuse);
  let length = 0;
  const groups = metadata.row_groups.map(({ num_rows }) => ({
    rowStart: length,
    rowEnd: (length += Number(num_rows)),
  }));

  const leaves = (metadata.row_groups[0]?.columns ?? []).map(({ meta_data }) => meta_data?.path_in_schema ?? []);
  const imageColumns = leaves.filter(isImageLeaf).map(([column]) => column!);
  const textColumns = [...new Set(leaves.map(([column]) => column!))].filter((name) => !imageColumns.includes(name));
  const imageColumn = imageColumns.find((name) => columnName(name) === 'image');

  async function rows(positions: readonly number[], only?: readonly string[]): Promise<TableRow[]> {
    const chosen = textColumns.filter((name) => only?.includes(columnName(name)) ?? true);
    const columns = only || imageColumns.length > 0 ? chosen : undefined;
    const wanted = new Set(positions);
    const left = groups.filter(({ rowStart, rowEnd }) => positions.some((row) => row >= rowStart && row < rowEnd));
    const found = new Map<number, TableRow>();
    await inParallel(left, async (group) => {
      // Always a whole group, so that every sample asks for the same bytes and finds them cached.
      const objects = await parquetReadObjects({ file, metadata, compressors, columns, ...group }).catch(refuse);
      for (const [index, object] of objects.entries()) {
        const position = group.rowStart + index;
        if (!wanted.has(position)) continue;
        const cells = new Map(Object.entries(object).map(([header, cell]) => [columnName(header), plain(cell)]));
        found.set(position, { place: `row ${position + 1}`, cells, ...(imageColumn && { storedImage: position }) });
      }
    });
    return positions.map((position) => found.get(position)!);
  }

  const images = imageColumn === undefined ? undefined : parquetImages(source, metadata, imageColumn, refuse);
  return { length, rows, images };
}
