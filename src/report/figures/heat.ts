import * as Plot from '@observablehq/plot';
import type { HeatCell, HeatMap } from './heat-map';
import { frameOf, shorten, wholeWithin, widest, type PlotOptions } from './style';

const ROW_HEIGHT = 26;
/** A cell narrower than this has no room for its number. */
const LABELLED_WIDTH = 38;
const TICK_ROOM = 14;

export function heatPlot({ stages, tasks, cells }: HeatMap, options: PlotOptions): Element {
  const { width, palette } = options;
  const [rows, columns] = [stages.map((name) => wholeWithin(width / 3 - 12, name)), tasks.map(shorten)];
  const marginLeft = Math.min(width / 3, widest(rows) + 12);
  const isCrowded = widest(columns) > (width - marginLeft) / tasks.length - 4;
  const [marginTop, marginRight] = isCrowded
    ? [16 + widest(columns) * 0.72, Math.min(80, widest(columns) * 0.6)]
    : [26, 4];
  const cellWidth = (width - marginLeft - marginRight) / tasks.length;
  const at = { x: 'task', y: 'stage' };
  return Plot.plot({
    ...frameOf(options),
    height: marginTop + 4 + ROW_HEIGHT * stages.length,
    marginLeft,
    marginTop,
    marginRight,
    marginBottom: 4,
    padding: 0.06,
    x: {
      type: 'band',
      axis: 'top',
      domain: tasks.keys(),
      label: null,
      tickSize: 0,
      tickRotate: isCrowded ? -45 : 0,
      tickFormat: (task: number) => (task % Math.ceil(TICK_ROOM / cellWidth) === 0 ? columns[task]! : ''),
    },
    y: { type: 'band', domain: stages.keys(), label: null, tickSize: 0, tickFormat: (stage: number) => rows[stage]! },
    marks: [
      Plot.cell(cells, {
        ...at,
        fill: ({ isLoss }: HeatCell) => palette.colours[Number(isLoss)],
        // Never so dark that its number is hard to read.
        fillOpacity: ({ depth }: HeatCell) => 0.04 + 0.46 * depth,
        rx: 3,
        tip: options.isLive,
        title: ({ stage, task, text }: HeatCell) => `${stages[stage]} on ${tasks[task]}: ${text}`,
      }),
      Plot.cell(
        cells.filter(({ isLearned }) => isLearned),
        { ...at, stroke: 'currentColor', fill: 'none', rx: 3 },
      ),
      cellWidth >= LABELLED_WIDTH ? Plot.text(cells, { ...at, text: 'text' }) : null,
    ],
  });
}
