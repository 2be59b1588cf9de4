/** Draws a series as lines, each labelled at its end. */
import * as Plot from '@observablehq/plot';
import { annotated, SAMPLES, type Axes } from './annotated';
import { frameOf, labelStyle, type PlotOptions } from './figure';
import type { Series } from './series';
import { BOLD, shorten, widest } from './text';

const HEIGHT = 250;
/** The width that a slanted tick needs. */
const TICK_ROOM = 26;
const WIDEST_TICK = 160;

/** Moves labels up, no further than it takes to keep `gap` between them. */
function spread<T extends { at: number }>(labels: readonly T[], gap: number): T[] {
  let floor = -Infinity;
  return labels
    .toSorted((a, b) => a.at - b.at)
    .map((label) => ({ ...label, at: (floor = Math.max(label.at, floor + gap)) }));
}

export function linePlot(series: Series, axes: Axes, options: PlotOptions): Element {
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

  const named = lines.map(({ label, group, points }) => {
    const { step, value } = points.at(-1)!;
    return { step, group, at: scale(value), value: format(value), text: `${format(value)}  ${label}`.trim() };
  });
  // Where the names have no room beside the lines, they go into a key. Their last values tie the two together.
  const hasKey = BOLD * widest(named.map(({ text }) => text)) > 0.36 * width;
  const ends = named.map((end) => (hasKey ? { ...end, text: end.value } : end));
  const labels = spread(ends, span / 10).map((label) => ({ ...label, y: unscale(label.at) }));
  const ticks = steps.map((step) => shorten(step, Math.min(WIDEST_TICK, 0.48 * width)));
  const marginRight = BOLD * widest(labels.map(({ text }) => text)) + 14;
  const axisRoom = Math.max(36, widest([low, high].map(format)) + 6);
  const isCrowded = widest(ticks) > (width - marginRight - axisRoom) / steps.length - 4;
  const marginLeft = isCrowded
    ? Math.max(axisRoom, ...ticks.slice(0, 3).map((tick, step) => 0.85 * widest([tick]) - step * TICK_ROOM))
    : axisRoom;
  const tickEvery = Math.ceil((steps.length * TICK_ROOM) / Math.max(TICK_ROOM, width - marginRight - marginLeft));
  const groups = [...new Set(lines.map(({ group }) => group))];
  const top = Math.max(scale(high), ...labels.map(({ at }) => at));
  const at = { x: 'step', y: 'value', stroke: 'group' };
  const bars = points.flatMap(({ interval: ends, ...point }) => (ends ? { ...point, y1: ends[0], y2: ends[1] } : []));
  const learned = points.filter(({ isLearned }) => isLearned);
  const title = ({ name, label, value }: Point): string => `${name}: ${format(value)}\n${label}`.trim();

  const plot = Plot.plot({
    ...frameOf(options),
    height: HEIGHT + (isCrowded ? widest(ticks) / 2 : 0),
    marginLeft,
    marginRight,
    marginTop: 14,
    marginBottom: isCrowded ? 18 + widest(ticks) * 0.58 : 28,
    x: {
      type: 'point',
      domain: steps.keys(),
      padding: isCrowded ? 0.3 : 0.5,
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
      tickFormat: isLog ? '~g' : undefined,
      tickSize: 0,
      label: null,
    },
    color: { type: 'ordinal', domain: groups, range: palette.colours },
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
  const key = (hasKey ? named : [])
    .toSorted((a, b) => b.at - a.at)
    .map(({ text, group }) => {
      const stroke = palette.colours[groups.indexOf(group) % palette.colours.length]!;
      return { text, sample: { d: SAMPLES.line, stroke, 'stroke-width': 3 } };
    });
  return annotated(plot, { ...axes, key: [key] }, options);
}
