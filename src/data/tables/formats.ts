/** What a file's name says of its format. */
import { InputError } from '../../common/errors';
import { baseName, isUrl } from '../references';

/** Gives the file ending in lower case. In a URL, a query such as `?download=true` may follow it. */
export function endingOf(label: string): string {
  return /\.(\w+)$/.exec(baseName(isUrl(label) ? new URL(label).pathname : label))?.[1]!.toLowerCase() ?? '';
}

function endsIn(...endings: string[]): (label: string) => boolean {
  return (label) => endings.includes(endingOf(label));
}

export const isJson = endsIn('json', 'jsonl', 'ndjson');
export const isJsonLines = endsIn('jsonl', 'ndjson');
export const isDelimited = endsIn('csv', 'tsv');
export const isProse = endsIn('txt', 'md');
export const isParquet = endsIn('parquet');
export const isWorkbook = endsIn('xlsx', 'xlsm', 'xlsb', 'xls', 'ods', 'numbers');
export const isArrow = endsIn('arrow');
const isPacked = endsIn('gz', 'zip');

export const isTextTable = (label: string): boolean => isJson(label) || isDelimited(label);

/** This includes formats that cannot be decoded, so that such a file gets a message and is not ignored. */
export const isImageFile = (path: string): boolean => /\.(jpe?g|png|webp|gif|bmp|tiff?|avif|heic)$/i.test(path);

/** Whether it is one of the copies and lock files that macOS, Office and Jupyter leave in a folder. */
export const isLeftover = (path: string): boolean => /(^|[\\/])(\._|~\$|\.ipynb_checkpoints[\\/])/.test(path);

export function checkFormat(label: string): void {
  if (isWorkbook(label)) {
    throw new InputError(
      `${label}: this is a workbook. Save its sheet as "CSV UTF-8", or, if it is a matrix, copy its cells and paste them on the page.`,
    );
  }
  if (isPacked(label)) {
    throw new InputError(`${label}: this format is not read. Unpack the file, and give what it holds.`);
  }
}
