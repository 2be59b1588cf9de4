/** A repair's candidates, as the share of the learning that each keeps against the share of the forgetting that it undoes. */
import * as Plot from '@observablehq/plot';
import { percent } from '../../repair/words';
import { annotated, SAMPLES } from '../../report/figures/annotated';
import { frameOf, labelStyle, type PlotOptions } from '../../report/figures/figure';
import { BOLD, shorten, widthOf } from '../../report/figures/text';
import type { Trial } from '../../worker/repairs';
import { drawInto } from '../result/drawing';

interface Search {
  trials: readonly Trial[];
  base: string;
  tuned: string;
}

/** Its shares are cut to the figure's range. */
type Point = Omit<Trial, 'kind'> & { colour: string };
type Box = Record<'left' | 'right' | 'top' | 'bottom', number>;

const HEIGHT = 280;
const MARGIN = { left: 42, right: 18, top: 26, bottom: 24 };
/** One candidate that went wrong must not squeeze all others into a corner. */
const [LEAST, MOST] = [-0.5, 1.5];
const [DOT_ROOM, LINE_HEIGHT] = [5, 13];
/** The places for a label, the clearest first. `before` is the share of it that lies left of its point. */
const PLACES = (['middle', 'start', 'end'] as const).flatMap((textAnchor) =>
  [-16, 16].map((dy) => ({ textAnchor, dy, before: { start: 0, middle: 0.5, end: 1 }[textAnchor] })),
);

const KINDS: Record<Trial['kind'], { text: string; colour: number; dashes?: string }> = {
  earlier: { text: 'earlier checkpoints', colour: 2, dashes: '2 3' },
  scaled: { text: 'mixes with the base', colour: 1, dashes: '5 4' },
  fitted: { text: 'rounds of the fit', colour: 0 },
};

const cut = (share: number): number => Math.min(MOST, Math.max(LEAST, share));

const overlaps = (a: Box, b: Box): boolean =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** A point gets a label only if there is a free place beside it. Earlier points choose first. */
function labelsOf(points: readonly Point[], pixelsOf: (point: Point) => number[], options: PlotOptions): Plot.Markish {
  const taken = points.map((point): Box => {
    const [x, y] = pixelsOf(point) as [number, number];
    return { left: x - DOT_ROOM, right: x + DOT_ROOM, top: y - DOT_ROOM, bottom: y + DOT_ROOM };
  });
  return points.map((point) => {
    const [x, y] = pixelsOf(point) as [number, number];
    const text = shorten(point.name, 0.45 * options.width);
    for (const { textAnchor, dy, before } of PLACES) {
      const length = BOLD * widthOf(text);
      const [left, top] = [x - before * length, y + dy - LINE_HEIGHT / 2];
      const box = { left, right: left + length, top, bottom: top + LINE_HEIGHT };
      const isInside =
        left >= MARGIN.left && box.right <= options.width && top >= 0 && box.bottom <= HEIGHT - MARGIN.bottom;
      if (!isInside || taken.some((other) => overlaps(box, other))) continue;
      taken.push(box);
      const style = { ...labelStyle(options), textAnchor, dy };
      return Plot.text([point], { ...style, x: 'undone', y: 'kept', text: () => text, fill: point.colour });
    }
    return null;
  });
}

function trialsPlot({ trials, base, tuned }: Search, options: PlotOptions): Element {
  const { width, palette } = options;
  const colourOf = (kind: Trial['kind']): string => palette.colours[KINDS[kind].colour]!;
  const corner = (name: string, kept: number): Point => ({
    name,
    kept,
    undone: 1 - kept,
    isBest: false,
    colour: palette.ink,
  });
  const [start, end] = [corner(tuned, 1), corner(base, 0)];
  const tried = trials.map((one) => ({
    ...one,
    kept: cut(one.kept),
    undone: cut(one.undone),
    colour: colourOf(one.kind),
  }));
  const best = tried.filter(({ isBest }) => isBest);
  const points = [start, end, ...best, ...tried.filter(({ isBest }) => !isBest)];

  const [x, y] = (['undone', 'kept'] as const).map((share) =>
    [Math.min, Math.max].map((extreme) => extreme(...points.map((point) => point[share]))),
  ) as [[number, number], [number, number]];
  const pixelsOf = ({ undone, kept }: Point): number[] => [
    MARGIN.left + ((undone - x[0]) / (x[1] - x[0])) * (width - MARGIN.left - MARGIN.right),
    MARGIN.top + ((y[1] - kept) / (y[1] - y[0])) * (HEIGHT - MARGIN.top - MARGIN.bottom),
  ];
  const at = { x: 'undone', y: 'kept' };
  const kinds = [...new Set(trials.map(({ kind }) => kind))];
  function pathOf(kind: Trial['kind']): Plot.Markish {
    const own = tried.filter((one) => one.kind === kind);
    const path = { earlier: [end, ...own, start], scaled: [start, ...own, end], fitted: [start, ...own] }[kind];
    return Plot.line(path, { ...at, stroke: colourOf(kind), strokeWidth: 1.5, strokeDasharray: KINDS[kind].dashes });
  }
  const axis = { tickSize: 0, tickPadding: 8, ticks: 5, tickFormat: percent, label: null };

  const plot = Plot.plot({
    ...frameOf(options),
    height: HEIGHT,
    marginLeft: MARGIN.left,
    marginRight: MARGIN.right,
    marginTop: MARGIN.top,
    marginBottom: MARGIN.bottom,
    grid: true,
    x: { ...axis, domain: x },
    y: { ...axis, domain: y },
    marks: [
      kinds.map(pathOf),
      best.map((point) => Plot.dot([point], { ...at, stroke: point.colour, r: 8 })),
      points.map((point) => Plot.dot([point], { ...at, fill: point.colour, r: 4 })),
      labelsOf(points, pixelsOf, options),
    ],
  });
  const key = kinds.map((kind) => ({
    text: KINDS[kind].text,
    sample: {
      d: SAMPLES.line,
      stroke: colourOf(kind),
      'stroke-width': 2,
      'stroke-dasharray': KINDS[kind].dashes ?? 'none',
    },
  }));
  return annotated(plot, { x: 'Forgetting undone', y: 'Learning kept', key: [key] }, options);
}

export function drawTrials(node: HTMLElement, search: Search, width: number): void {
  const best = search.trials.find(({ isBest }) => isBest);
  const finding = best
    ? `On the items for choosing, the best candidate is "${best.name}", with ${percent(best.kept)} of the learning kept and ${percent(best.undone)} of the forgetting undone.`
    : 'No candidate is scored yet.';
  drawInto(node, { finding, draw: (options) => trialsPlot(search, options) }, width);
}
