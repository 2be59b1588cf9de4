/** Draws a series as lines, each labelled at its end. */
import * as Plot from '@observablehq/plot';
import { frameOf, labelStyle, shorten, widest, type PlotOptions } from './figure';
import type { Series } from './series';

const HEIGHT = 250;
/** The width that a slanted tick needs. */
const TICK_ROOM = 26;

/** Moves labels up, no further than it takes to keep `gap` between them. */
function spread<T extends { at: number }>(labels: readonly T[], gap: number): T[] {
  let floor = -Infinity;
  return labels
    .toSorted((a, b) => a.at - b.at)
    .map((label) => ({ ...label, at: (floor = Math.max(label.at, floor + gap)) }));
}

export function linePlot(series: Series, options: PlotOptions): Element {
  const { lines, steps, format, reference, isLowerBetter } = series;
  const { width, palette, isLive } = options;
  const points = lines.flatMap(({ points, group, label }, line) =>
    points.map((point, index) => ({ ...point, group, label, line, stretch: `${line} ${point.step - index}` })),
  );
  type Point = (typeof points)[number];
  const values = [...points.flatMap(({ value, interval = [] }) => [value, ...interval]), ...(isLowerBetter ? [] : [0])];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  // On a linear scale, one diverged stage would flatten the others.
  const isLog = isLowerBetter && high / low > 5;
  const [scale, unscale] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const span = scale(high) - scale(low) || Math.abs(scale(high)) / 10 || 1;

  const ends = lines.map(({ label, group, points }) => {
    const { step, value } = points.at(-1)!;
    return { step, group, at: scale(value), text: `${format(value)}  ${shorten(label)}`.trim() };
  });
  const labels = spread(ends, span / 10).map((label) => ({ ...label, y: unscale(label.at) }));
  const ticks = steps.map(shorten);
  const marginRight = Math.min(width * 0.45, Math.max(widest(labels.map(({ text }) => text)), widest(ticks) / 2));
  const isCrowded = widest(ticks) > (width - marginRight - 44) / steps.length - 4;
  const tickEvery = Math.ceil((steps.length * TICK_ROOM) / Math.max(TICK_ROOM, width - marginRight - 44));
  const top = Math.max(scale(high), ...labels.map(({ at }) => at));
  const at = { x: 'step', y: 'value', stroke: 'group' };
  const bars = points.flatMap(({ interval: ends, ...point }) => (ends ? { ...point, y1: ends[0], y2: ends[1] } : []));
  const learned = points.filter(({ isLearned }) => isLearned);
  const title = ({ name, label, value }: Point): string => `${name}: ${format(value)}\n${label}`.trim();

  return Plot.plot({
    ...frameOf(options),
    height: HEIGHT + (isCrowded ? widest(ticks) / 2 : 0),
    marginLeft: isCrowded ? Math.max(44, widest(ticks.slice(0, 1)) * 0.75) : 44,
    marginRight: marginRight + 10,
    marginTop: 14,
    marginBottom: isCrowded ? 24 + widest(ticks) * 0.6 : 28,
    x: {
      type: 'point',
      domain: steps.keys(),
      padding: 0.3,
      label: null,
      tickSize: 0,
      tickPadding: 8,
      tickFormat: (step: number) => ((steps.length - 1 - step) % tickEvery === 0 ? ticks[step]! : ''),
      tickRotate: isCrowded ? -35 : 0,
    },
    y: {
      type: isLog ? 'log' : 'linear',
      domain: [low === 0 ? 0 : unscale(scale(low) - span / 10), unscale(top + span / 20)],
      nice: !isLog,
      grid: true,
      ticks: 5,
      tickSize: 0,
      label: null,
    },
    color: { type: 'ordinal', domain: new Set(lines.map(({ group }) => group)), range: palette.colours },
    marks: [
      isLowerBetter ? null : Plot.ruleY([0], { strokeOpacity: 0.4 }),
      reference === undefined ? null : Plot.ruleY([reference], { strokeDasharray: '4 4', strokeOpacity: 0.6 }),
      Plot.ruleX(bars, { x: 'step', y1: 'y1', y2: 'y2', stroke: 'group', strokeOpacity: 0.35, strokeWidth: 3 }),
      Plot.dot(learned, { ...at, r: 8 }),
      // Only a faint line bridges a stage that was not measured.
      Plot.line(points, { ...at, z: 'line', strokeOpacity: 0.3, strokeDasharray: '2 3' }),
      Plot.line(points, { ...at, z: 'stretch', strokeWidth: 2 }),
      Plot.dot(points, { x: 'step', y: 'value', fill: 'group', r: steps.length > 12 ? 2 : 4, tip: isLive, title }),
      Plot.text(labels, { ...labelStyle(options), x: 'step', y: 'y', text: 'text', fill: 'group', dx: 12 }),
    ],
  });
}
