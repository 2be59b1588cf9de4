import * as Plot from '@observablehq/plot';
import type { Series } from './series';
import { frameOf, shorten, widest, type PlotOptions } from './style';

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

export function linePlot(
  { lines, steps, format, reference }: Series,
  fromZero: boolean,
  options: PlotOptions,
): Element {
  const { width, palette, isLive } = options;
  const points = lines.flatMap(({ points, group, label }, line) =>
    points.map((point, index) => ({ ...point, group, label, line, stretch: `${line} ${point.step - index}` })),
  );
  type Point = (typeof points)[number];
  const values = points.flatMap(({ value, interval = [] }) => [value, ...interval]);
  const [low, high] = [Math.min(...values, ...(fromZero ? [0] : [])), Math.max(...values, ...(fromZero ? [0] : []))];
  // A change is a ratio, and one diverged stage must not flatten the others.
  const isLog = !fromZero && high / low > 5;
  const [scale, unscale] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const span = scale(high) - scale(low) || Math.abs(scale(high)) / 10 || 1;

  const ends = lines.map(({ label, group, points }) => {
    const { step, value } = points.at(-1)!;
    return { step, group, at: scale(value), text: `${format(value)}  ${shorten(label)}`.trim() };
  });
  const labels = spread(ends, span / 10);
  const ticks = steps.map(shorten);
  const marginRight = Math.min(width * 0.45, Math.max(widest(labels.map(({ text }) => text)), widest(ticks) / 2));
  const isCrowded = widest(ticks) > (width - marginRight - 44) / steps.length - 4;
  const tickEvery = Math.ceil((steps.length * TICK_ROOM) / Math.max(TICK_ROOM, width - marginRight - 44));
  const top = Math.max(scale(high), ...labels.map(({ at }) => at));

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
      fromZero ? Plot.ruleY([0], { strokeOpacity: 0.4 }) : null,
      reference ? Plot.ruleY([reference.value], { strokeDasharray: '4 4', strokeOpacity: 0.6 }) : null,
      Plot.ruleX(
        points.filter(({ interval }) => interval),
        {
          x: 'step',
          y1: ({ interval }: Point) => interval![0],
          y2: ({ interval }: Point) => interval![1],
          stroke: 'group',
          strokeOpacity: 0.35,
          strokeWidth: 3,
        },
      ),
      Plot.dot(
        points.filter(({ isLearned }) => isLearned),
        { x: 'step', y: 'value', stroke: 'group', r: 8 },
      ),
      // Only a faint line bridges a stage that was not measured.
      Plot.line(points, {
        x: 'step',
        y: 'value',
        z: 'line',
        stroke: 'group',
        strokeOpacity: 0.3,
        strokeDasharray: '2 3',
      }),
      Plot.line(points, { x: 'step', y: 'value', z: 'stretch', stroke: 'group', strokeWidth: 2 }),
      Plot.dot(points, {
        x: 'step',
        y: 'value',
        fill: 'group',
        r: steps.length > 12 ? 2 : 4,
        tip: isLive,
        title: ({ name, label, value }: Point) => `${name}: ${format(value)}\n${label}`.trim(),
      }),
      Plot.text(labels, {
        x: 'step',
        y: ({ at }: (typeof labels)[number]) => unscale(at),
        text: 'text',
        fill: 'group',
        stroke: palette.card,
        fontWeight: 600,
        textAnchor: 'start',
        dx: 12,
      }),
    ],
  });
}
