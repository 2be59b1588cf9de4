/** Adds the axes' titles and a key to a plot. They go into its own SVG, so that a saved file has them too. */
import type { PlotOptions } from './figure';
import { inLines, shorten, widthOf, wrapped } from './text';

type Attributes = Record<string, string | number>;

export interface KeyEntry {
  text: string;
  /** The attributes of a path that is 18 pixels wide, around the height 0. */
  sample?: Attributes;
}

export interface Axes {
  x: string;
  y: string;
}

interface Annotations extends Axes {
  isXOnTop?: boolean;
  /** Each group of entries starts a new line. */
  key?: KeyEntry[][];
}

const LINE_HEIGHT = 18;
const SAMPLE_ROOM = 22;
const GAP = 10;

export const SAMPLES = {
  line: 'M0,0h18',
  ring: 'M5,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0',
  box: 'M0,-6h18v12h-18z',
  left: 'M18,0H1m5,-4l-5,4l5,4',
  right: 'M0,0h17m-5,-4l5,4l-5,4',
};

const sizeOf = ({ text, sample }: KeyEntry): number => (sample ? SAMPLE_ROOM : 0) + widthOf(text) + GAP;

export function annotated(plot: Element, { x, y, isXOnTop, key = [] }: Annotations, options: PlotOptions): Element {
  const { width, document } = options;
  const add = (name: string, attributes: Attributes, text = ''): void => {
    const element = document.createElementNS('http://www.w3.org/2000/svg', name);
    for (const [attribute, value] of Object.entries(attributes)) element.setAttribute(attribute, String(value));
    plot.append(Object.assign(element, { textContent: text }));
  };
  const write = (text: string, left: number, middle: number, anchor = 'start'): void =>
    add('text', { x: left, y: middle + 4, 'text-anchor': anchor }, text);

  const fitted = (entry: KeyEntry): KeyEntry[] =>
    entry.sample
      ? [{ ...entry, text: shorten(entry.text, width - SAMPLE_ROOM) }]
      : wrapped(entry.text, width).map((text) => ({ text }));
  const keyLines = key.flatMap((entries) => inLines(entries.flatMap(fitted), sizeOf, width + GAP));
  const [xLines, yLines] = [isXOnTop ? [] : wrapped(x, width), wrapped(y, width)];
  // What stands above the plot has negative heights, so the plot's own coordinates stay as they are.
  const top = -LINE_HEIGHT * (keyLines.length + yLines.length) - (keyLines.length > 0 ? GAP : 0);
  const bottom = Number(plot.getAttribute('height'));
  keyLines.forEach((entries, line) => {
    const middle = top + LINE_HEIGHT * (line + 0.5);
    let left = 1;
    for (const entry of entries) {
      if (entry.sample) add('path', { fill: 'none', ...entry.sample, transform: `translate(${left},${middle})` });
      write(entry.text, left + (entry.sample ? SAMPLE_ROOM : 0), middle);
      left += sizeOf(entry);
    }
  });
  yLines.forEach((text, line) => write(text, 1, LINE_HEIGHT * (line + 0.5 - yLines.length)));
  xLines.forEach((text, line) => write(text, width / 2, bottom + LINE_HEIGHT * (line + 0.5), 'middle'));
  if (isXOnTop) write(x, 0.58 * width, -LINE_HEIGHT / 2, 'middle');

  const height = bottom + LINE_HEIGHT * xLines.length - top;
  plot.setAttribute('height', String(height));
  plot.setAttribute('viewBox', `0 ${top} ${width} ${height}`);
  return plot;
}
