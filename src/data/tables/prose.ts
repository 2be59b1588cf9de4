/** Plain text as rows with the one column `text`. */
import type { TableRow } from './columns';

/** Each document is one request. A whole book could not be sampled, and stopping would lose all work on it. */
const LONGEST_DOCUMENT = 20_000;

/** A document ends after a paragraph if it can, or else after a line or a word. */
const BREAKS = ['\n\n', '\n', ' '];

function endOfDocument(text: string, start: number): number {
  if (text.length - start <= LONGEST_DOCUMENT) return text.length;
  const longest = text.slice(start, start + LONGEST_DOCUMENT);
  const mark = BREAKS.find((candidate) => longest.lastIndexOf(candidate) > LONGEST_DOCUMENT / 2);
  return start + (mark ? longest.lastIndexOf(mark) + mark.length : longest.replace(/[\uD800-\uDBFF]$/, '').length);
}

export function proseRows(text: string): TableRow[] {
  const rows: TableRow[] = [];
  for (let start = 0, line = 1; start < text.length;) {
    const document = text.slice(start, endOfDocument(text, start));
    if (document.trim() !== '') rows.push({ place: `line ${line}`, cells: new Map([['text', document]]) });
    start += document.length;
    line += document.split('\n').length - 1;
  }
  return rows;
}
