/** What all plots share. */

export interface PlotOptions {
  width: number;
  description: string;
}

const CHARACTER_WIDTH = 6.8;
const LONGEST_NAME = 24;

export const STYLE = {
  fontFamily: 'inherit',
  fontSize: '12px',
  '--plot-background': 'var(--card)',
} as Partial<CSSStyleDeclaration>;

/** Apart for colour-blind readers too, in light and dark. Labels name the lines, so colour is never the only sign. */
export const COLOURS = [
  'var(--accent)',
  'var(--loss)',
  'light-dark(#6b4fa3, #b9a2ec)',
  'light-dark(#587a12, #a9cc62)',
  'var(--quiet)',
];

export function shorten(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, 9)}…${name.slice(10 - LONGEST_NAME)}` : name;
}

/** In pixels. */
export function widest(texts: readonly string[]): number {
  return CHARACTER_WIDTH * Math.max(...texts.map(({ length }) => length));
}
