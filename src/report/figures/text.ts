/** Fits text to a width. A figure is also drawn where no browser can measure it, so widths are estimated. */
import { sum } from '../../common/numbers';

/** Bold text is wider by this factor. */
export const BOLD = 1.15;
/** In pixels. Even a wide figure gives no name more room. */
const WIDEST_NAME = 260;

/** In pixels at a size of 12, in DejaVu Sans. The exports use that font, and a page's own is seldom wider. */
function widthOfSign(sign: string): number {
  if (/[ijlI.,:;'|!/ -]/.test(sign)) return 4.2;
  if (/[frt()]/.test(sign)) return 5;
  if (/[mwMW%…@\u2e80-\u{10ffff}]/u.test(sign)) return 12;
  return /[\p{Lu}\p{S}#&]/u.test(sign) ? 9.5 : 7.6;
}

export const widthOf = (text: string): number => sum(Array.from(text, widthOfSign));

export const widest = (texts: readonly string[]): number =>
  Math.max(0, ...texts.flatMap((text) => text.split('\n')).map(widthOf));

/** Cuts out the middle, since names often differ only at their ends. */
export function shorten(name: string, room: number): string {
  const [signs, width] = [[...name], Math.min(room, WIDEST_NAME)];
  let shown = name;
  for (let kept = Math.min(signs.length - 1, 60); kept > 1 && widthOf(shown) > width; kept--) {
    const head = Math.round(0.4 * kept);
    shown = [...signs.slice(0, head), '…', ...signs.slice(head - kept)].join('');
  }
  return shown;
}

/** Fills lines of the length `room` with the entries, in their order. */
export function inLines<T>(entries: readonly T[], sizeOf: (entry: T) => number, room: number): T[][] {
  const lines: T[][] = [];
  let used = 0;
  for (const entry of entries) {
    if (lines.length === 0 || used + sizeOf(entry) > room) {
      lines.push([]);
      used = 0;
    }
    used += sizeOf(entry);
    lines.at(-1)!.push(entry);
  }
  return lines;
}

export function wrapped(text: string, room: number): string[] {
  const words = text.match(/[^\s_/-]{1,40}[\s_/-]*|[_/-]+\s*/gu) ?? [];
  return inLines(words, widthOf, room).map((line) => line.join('').trim());
}

/** A name on one line or two. It is cut only if two are not enough. */
export function folded(name: string, room: number): string {
  const [first = '', ...rest] = wrapped(name, Math.min(room, WIDEST_NAME));
  const lines = rest.length > 0 ? [first, name.trim().slice(first.length).trim()] : [first];
  return lines.map((line) => shorten(line, room)).join('\n');
}
