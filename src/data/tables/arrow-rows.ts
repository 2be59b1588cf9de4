/** Reads an Arrow stream with Flechette. The datasets library notes in its schema what each column stands for. */
import { tableFromIPC } from '@uwdata/flechette';
import { InputError, isInputError, messageOf } from '../../common/errors';
import { checkRows, checkSize } from '../../common/limits';
import { quotedList } from '../../common/words';
import type { Bytes, SourceFile } from '../files';
import { cellsOf, plain, StoredJson, type Table, type TableRow } from './columns';
import { checkEnd } from './saved-dataset';

/** A feature with no `_type` is a record of features, or in older versions a list of one. */
type Feature = { _type?: unknown; names?: string[]; feature?: Feature } & Record<string, unknown>;
type ImageCell = { bytes: Uint8Array | null; path: string | null };

const membersOf = (feature?: Feature): Feature | undefined =>
  Array.isArray(feature) ? (feature[0] as Feature) : typeof feature?._type === 'string' ? feature.feature : feature;

const isImage = (feature?: Feature): boolean => [feature, membersOf(feature)].some((own) => own?._type === 'Image');

function decoded(value: unknown, feature: Feature | undefined, namesClasses: boolean): unknown {
  if (feature?._type === 'Json' && typeof value === 'string') return new StoredJson(JSON.parse(value));
  if (feature?._type === 'ClassLabel' && namesClasses && value !== null) return feature.names?.[Number(value)] ?? null;
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  // Older versions store a list of records as a record of lists, so both look through a list's feature.
  const inner = membersOf(feature) ?? feature;
  if (Symbol.iterator in value)
    return Array.from(value as Iterable<unknown>, (member) => decoded(member, inner, namesClasses));
  const entries = Object.entries(value);
  return Object.fromEntries(entries.map(([key, own]) => [key, decoded(own, inner?.[key] as Feature, namesClasses)]));
}

async function tableOf(source: SourceFile, namesClasses: boolean): Promise<Table> {
  const { label, size } = source;
  checkSize(source, 'columns');
  await checkEnd(source);
  const table = tableFromIPC((await source.read(0, size)).slice(), { useBigInt: true, useDate: true });
  checkRows(table.numRows, label);
  const noted = JSON.parse(table.schema.metadata?.get('huggingface') ?? '{}') as { info?: { features?: Feature } };
  const featureOf = (name: string): Feature | undefined => noted.info?.features?.[name] as Feature | undefined;
  const names = table.names as string[];
  const imageColumns = names.filter((name) => isImage(featureOf(name)));
  const textColumns = names.filter((name) => !imageColumns.includes(name));
  const cellAt = (name: string, position: number): unknown => table.getChild(name).at(position);

  function imageAt(position: number): ImageCell | undefined {
    const images = imageColumns.flatMap((name) => cellAt(name, position) ?? []) as ImageCell[];
    if (images.length < 2) return images[0];
    throw new InputError(
      `${label}, row ${position + 1}: it has ${images.length} images in ${quotedList(imageColumns)}, and an item takes one. Keep only that.`,
    );
  }

  function rowAt(position: number): TableRow {
    const image = imageAt(position);
    const cells = textColumns.map((name) => [name, decoded(cellAt(name, position), featureOf(name), namesClasses)]);
    // An image that is not embedded is a file, which the row names.
    if (image && !image.bytes) cells.push(['image', image.path]);
    const record = plain(Object.fromEntries(cells)) as object;
    return {
      place: `row ${position + 1}`,
      cells: cellsOf(record, label),
      ...(image?.bytes && { storedImage: position }),
    };
  }

  const hasBytes = imageColumns.length > 0 && Array.from({ length: table.numRows }).some((_, at) => imageAt(at)?.bytes);
  const read = async (position: number): Promise<Bytes> => new Uint8Array(imageAt(position)?.bytes ?? []);
  return {
    length: table.numRows,
    rows: async (positions) => positions.map(rowAt),
    images: hasBytes ? { read, missingBytes: async () => 0 } : undefined,
  };
}

/** With `namesClasses`, a ClassLabel gives its name and not its number. */
export async function arrowTable(source: SourceFile, namesClasses: boolean): Promise<Table> {
  function refuse(error: unknown): never {
    if (isInputError(error)) throw error;
    throw new InputError(`${source.label}: this is not readable Arrow (${messageOf(error)}). Save the data set again.`);
  }
  const table = await tableOf(source, namesClasses).catch(refuse);
  return { ...table, rows: (positions) => table.rows(positions).catch(refuse) };
}
