/** What all plots share. */
import type * as Plot from '@observablehq/plot';

export interface PlotOptions {
  width: number;
  description: string;
  palette: Palette;
  document: Document;
  /** Whether points answer the pointer. */
  isLive?: boolean;
}

/** The colours are apart for colour-blind readers too. Labels name the lines, so colour is never the only sign. */
interface Palette {
  card: string;
  ink: string;
  /** The first is for a gain, and the second for a loss. */
  colours: string[];
}

const CHARACTER_WIDTH = 6.8;
const LONGEST_NAME = 24;

export const PAPER: Palette = {
  card: '#ffffff',
  ink: '#1c2427',
  colours: ['#0d6a7a', '#a5440f', '#6b4fa3', '#587a12', '#5b676c', '#a8326e', '#1f5fbf', '#8a6a00'],
};

const ON_DARK = ['#62c3d3', '#f0a172', '#b9a2ec', '#a9cc62', '#9ba8ad', '#ee9cc4', '#8db8f5', '#d3b552'];

export const SCREEN: Palette = {
  card: 'var(--card)',
  ink: 'var(--ink)',
  colours: PAPER.colours.map((light, index) => `light-dark(${light}, ${ON_DARK[index]})`),
};

export function frameOf({ width, description, document }: PlotOptions): Plot.PlotOptions {
  return { width, document, ariaLabel: description, style: { fontFamily: 'inherit', fontSize: '12px' } };
}

export function shorten(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, 9)}…${name.slice(10 - LONGEST_NAME)}` : name;
}

export const wholeWithin = (pixels: number, name: string): string => (widest([name]) <= pixels ? name : shorten(name));

/** In pixels. */
export function widest(texts: readonly string[]): number {
  return CHARACTER_WIDTH * Math.max(...texts.map(({ length }) => length));
}
