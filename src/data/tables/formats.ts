/** What a file's name says of its format. */
import { InputError } from '../../common/errors';
import { baseName, isUrl } from '../references';

/** In lower case. An address may go on after it, as in `?download=true`. */
export function endingOf(label: string): string {
  return /\.(\w+)$/.exec(baseName(isUrl(label) ? new URL(label).pathname : label))?.[1]!.toLowerCase() ?? '';
}

const endsIn =
  (...endings: string[]) =>
  (label: string): boolean =>
    endings.includes(endingOf(label));

export const isJson = endsIn('json', 'jsonl', 'ndjson');
export const isJsonLines = endsIn('jsonl', 'ndjson');
export const isDelimited = endsIn('csv', 'tsv');
export const isProse = endsIn('txt', 'md');
export const isParquet = endsIn('parquet');
export const isWorkbook = endsIn('xlsx', 'xlsm', 'xlsb', 'xls', 'ods', 'numbers');
const isPacked = endsIn('arrow', 'gz', 'zip');

export const isTextTable = (label: string): boolean => isJson(label) || isDelimited(label);

/** Also the kinds that are not decoded, so that they get their message. */
export const isImageFile = (path: string): boolean => /\.(jpe?g|png|webp|gif|bmp|tiff?|avif|heic)$/i.test(path);

/** The copies and locks that macOS, Office and Jupyter leave in a folder. */
export const isLeftover = (path: string): boolean => /(^|[\\/])(\._|~\$|\.ipynb_checkpoints[\\/])/.test(path);

export function checkFormat(label: string): void {
  if (isWorkbook(label)) {
    throw new InputError(
      `${label}: this is a workbook. Save its sheet as "CSV UTF-8", or, if it is a matrix, copy its cells and paste them on the page.`,
    );
  }
  if (isPacked(label)) {
    throw new InputError(`${label}: this format is not read. Save the rows as JSON lines, CSV or parquet.`);
  }
}
