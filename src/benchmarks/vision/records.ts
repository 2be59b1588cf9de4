/** What the official files and their copies share, though each spells it its own way. */
import * as v from 'valibot';
import { fieldOf } from '../../common/spelling';
import type { Row } from '../row';

const List = v.custom<unknown[]>(Array.isArray);
const IMAGE_COLUMNS = [
  'image',
  'image_path',
  'image_file',
  'file_name',
  'filename',
  'image_name',
  'image_id',
  'imageId',
];

export function imageOf(row: Row): string | undefined {
  return row.firstOf(...IMAGE_COLUMNS) ?? (row.storedImage === undefined ? undefined : `row ${row.storedImage + 1}`);
}

/** One text, or a list of texts, or of records that hold theirs in `field`. A schema for it would cost more than scoring. */
export function textsIn(row: Row, column: string, field?: string): string[] {
  if (!row.isList(column)) return [row.text(column)];
  const example = 'a list of texts, such as ["red", "dark red"]';
  const entries = row.nested(column, List, example);
  if (entries.length === 0) row.fail(`"${column}" is an empty list. Fill it in, or remove the row.`);
  return entries.map((entry) => {
    const text = field && entry instanceof Object ? fieldOf(entry, field) : entry;
    const isText = text !== undefined && typeof text !== 'object';
    return isText ? String(text) : row.fail(`"${column}" cannot be read. Write it as ${example}.`);
  });
}

/** A bare id stands for a JPEG file, unless the benchmark knows better. */
export function filesOfId(names: (id: string) => string[] = (id) => [`${id}.jpg`]): (image: string) => string[] {
  return (image) => (/[./\\]/.test(image) ? [image] : names(image));
}

/** Annotations give COCO's images by number, and its archives name the files after their split. */
export function cocoFiles(id: string): string[] {
  if (!/^\d+$/.test(id)) return [`${id}.jpg`];
  const padded = `${id.padStart(12, '0')}.jpg`;
  return [...new Set([`COCO_val2014_${padded}`, `COCO_train2014_${padded}`, padded, `${id}.jpg`])];
}
