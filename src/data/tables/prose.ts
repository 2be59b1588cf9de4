import type { TableRow } from './columns';
import { withPlainLineEnds } from './lines';

/** A document is one request. A whole book as one could not be sampled, and a stop would lose all work on it. */
const LONGEST_DOCUMENT = 20_000;

/** Where to cut, the best first: after a paragraph, a line or a word. */
const BREAKS = ['\n\n', '\n', ' '];

function endOfDocument(text: string, start: number): number {
  if (text.length - start <= LONGEST_DOCUMENT) return text.length;
  const room = text.slice(start, start + LONGEST_DOCUMENT);
  const mark = BREAKS.find((candidate) => room.lastIndexOf(candidate) > LONGEST_DOCUMENT / 2);
  return start + (mark ? room.lastIndexOf(mark) + mark.length : room.replace(/[\uD800-\uDBFF]$/, '').length);
}

export function proseRows(source: string): TableRow[] {
  const text = withPlainLineEnds(source);
  const rows: TableRow[] = [];
  for (let start = 0, line = 1; start < text.length;) {
    const document = text.slice(start, endOfDocument(text, start));
    if (document.trim() !== '') rows.push({ place: `line ${line}`, cells: new Map([['text', document]]) });
    start += document.length;
    line += document.split('\n').length - 1;
  }
  return rows;
}
