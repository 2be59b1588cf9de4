import * as Plot from '@observablehq/plot';
import type { TradeOffPath, TradeOffPoint } from './trade-off-paths';
import { signed } from '../wording';
import { frameOf, shorten, widest, type PlotOptions } from './style';

const HEIGHT = 340;
const MARGIN = { left: 48, top: 28, bottom: 42 };
const LINE_HEIGHT = 13;
const LABEL_OFFSETS = [11, -11];

function domainOf(values: readonly number[]): [number, number] {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = (high - low || 1) / 12;
  return [low - room, high + room];
}

/** The last stages are labelled first. A label goes below its point, or else above; with no room, the tip alone is left. */
function labelled<T extends TradeOffPoint & { isEnd: boolean }>(
  points: readonly T[],
  xUnit: number,
  yUnit: number,
): (T & { dy: number })[] {
  const kept: (T & { dy: number })[] = [];
  for (const point of points.toReversed().sort((a, b) => Number(b.isEnd) - Number(a.isEnd))) {
    const dy = LABEL_OFFSETS.find((own) =>
      kept.every(
        (other) =>
          Math.abs((point.learning - other.learning) * yUnit + other.dy - own) >= LINE_HEIGHT ||
          Math.abs(other.forgetting - point.forgetting) * xUnit >= widest([shorten(other.name), shorten(point.name)]),
      ),
    );
    if (dy !== undefined) kept.push({ ...point, dy });
  }
  return kept;
}

export function tradeOffPlot(
  paths: readonly TradeOffPath[],
  [xLabel, yLabel]: readonly string[],
  options: PlotOptions,
): Element {
  const { width, palette, isLive } = options;
  const steps = paths.flatMap(({ points, isSweep }, path) =>
    points.map((point) => ({ ...point, path, isSweep, isEnd: point === points.at(-1) })),
  );
  const points = steps.filter(({ stage }, index) => steps.findIndex((step) => step.stage === stage) === index);
  const [x, y] = [
    domainOf(points.map(({ forgetting }) => forgetting)),
    domainOf(points.map(({ learning }) => learning)),
  ];
  const marginRight = Math.min(width / 4, widest(points.map(({ name }) => shorten(name))));
  const xUnit = (width - MARGIN.left - marginRight) / (x[1] - x[0]);
  const yUnit = (HEIGHT - MARGIN.top - MARGIN.bottom) / (y[1] - y[0]);
  const labels = labelled(points, xUnit, yUnit);
  const at = { x: 'forgetting', y: 'learning' };
  const line = (isSweep: boolean): Plot.Markish =>
    Plot.line(
      steps.filter((step) => step.isSweep === isSweep),
      { ...at, z: 'path', stroke: 'path', strokeWidth: 2, strokeDasharray: isSweep ? '5 4' : undefined },
    );

  return Plot.plot({
    ...frameOf(options),
    height: HEIGHT,
    marginLeft: MARGIN.left,
    marginTop: MARGIN.top,
    marginBottom: MARGIN.bottom,
    marginRight,
    grid: true,
    x: {
      domain: x,
      tickSize: 0,
      labelAnchor: 'center',
      labelOffset: 36,
      label: xLabel,
    },
    y: { domain: y, tickSize: 0, ticks: 6, label: yLabel },
    color: { type: 'ordinal', range: palette.colours },
    marks: [
      Plot.ruleX(
        [0].filter((zero) => x[0] < zero && zero < x[1]),
        { strokeOpacity: 0.4 },
      ),
      Plot.ruleY(
        [0].filter((zero) => y[0] < zero && zero < y[1]),
        { strokeOpacity: 0.4 },
      ),
      line(false),
      line(true),
      Plot.dot(
        points.filter(({ isEnd }) => isEnd),
        { ...at, stroke: 'path', r: 8 },
      ),
      Plot.dot(points, {
        ...at,
        fill: 'path',
        r: 4.5,
        tip: isLive,
        title: ({ name, forgetting, learning }: TradeOffPoint) =>
          `${name}\nforgetting ${signed(forgetting, 1)}\nlearning ${signed(learning, 1)}`,
      }),
      ...LABEL_OFFSETS.map((dy) =>
        Plot.text(
          labels.filter((label) => label.dy === dy),
          {
            ...at,
            text: ({ name }: TradeOffPoint) => shorten(name),
            fill: 'path',
            stroke: palette.card,
            fontWeight: 600,
            textAnchor: 'start',
            dx: 8,
            dy,
          },
        ),
      ),
    ],
  });
}
