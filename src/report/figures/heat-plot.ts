/** Draws cells of the matrix as shaded boxes, with the scale of their shades. */
import * as Plot from '@observablehq/plot';
import { isLearnedAt } from '../learned';
import type { Report } from '../report';
import { annotated, SAMPLES, type KeyEntry } from './annotated';
import { frameOf, type PlotOptions } from './figure';
import { folded, shorten, widest } from './text';

export interface Shade {
  text: string;
  /** How dark it is, in points or per cent. */
  depth: number;
  isLoss: boolean;
}

export type HeatCell = Shade & { stage: number; task: number };

export interface HeatMap {
  tasks: readonly number[];
  cells: readonly HeatCell[];
  /** The title of the scale, and its steps. The deepest of them has the darkest shade that there is. */
  measure: string;
  scale: readonly Shade[];
}

/** More tasks than this become the rows, where their names have room, unless there are still more stages. */
const MOST_COLUMNS = 8;
const ROW_HEIGHT = 28;
const TICK_ROOM = 18;
const WIDEST_COLUMN_NAME = 160;
/** The share of a slanted name's width that it takes in each direction. */
const SLANT = 0.72;

export function heatPlot({ study }: Report, { tasks, cells, measure, scale }: HeatMap, options: PlotOptions): Element {
  const { width, palette, isLive } = options;
  const byTask = { title: 'Task', field: 'task', domain: tasks, names: tasks.map((task) => study.tasks[task]!.name) };
  const stageNames = study.stages.map(({ name }) => name);
  const byStage = { title: 'Stage', field: 'stage', domain: [...stageNames.keys()], names: stageNames };
  const [across, down] =
    tasks.length > Math.max(MOST_COLUMNS, stageNames.length / 4) ? [byStage, byTask] : [byTask, byStage];

  const rows = down.names.map((name) => folded(name, 0.43 * width));
  const marginLeft = widest(rows) + 8;
  const room = (width - marginLeft) / across.names.length - 6;
  const isSlanted = widest(across.names) > room && room < WIDEST_COLUMN_NAME;
  const columns = across.names.map((name) => shorten(name, isSlanted ? Math.min(WIDEST_COLUMN_NAME, width / 3) : room));
  const marginTop = isSlanted ? 16 + SLANT * widest(columns) : 22;
  const cellWidth = (width - marginLeft - 2) / columns.length;
  // Slanted names lean to the left, over the names of the rows.
  const leaning = isSlanted
    ? Math.max(...columns.map((name, at) => SLANT * widest([name]) + 8 - (at + 0.5) * cellWidth))
    : 0;
  const deepest = Math.max(...scale.map(({ depth }) => depth));
  const fill = ({ isLoss }: Shade): string => palette.colours[Number(isLoss)]!;
  // A cell stays light enough for its number to be read.
  const fillOpacity = ({ depth }: Shade): number => 0.04 + 0.46 * Math.max(0, Math.min(1, depth / deepest));
  const learned = cells.filter(({ stage, task }) => isLearnedAt(study, stage, task));
  const at = { x: across.field, y: down.field };
  const axis = { type: 'band', label: null, tickSize: 0 } as const;
  const tickEvery = Math.ceil(TICK_ROOM / cellWidth);
  const plot = Plot.plot({
    ...frameOf(options),
    height: marginTop + 4 + ROW_HEIGHT * rows.length,
    marginLeft: Math.max(marginLeft, leaning),
    marginTop,
    marginRight: isSlanted ? 6 : 2,
    marginBottom: 4,
    padding: 0.06,
    round: false,
    x: {
      ...axis,
      axis: 'top',
      domain: across.domain,
      tickRotate: isSlanted ? 45 : 0,
      tickFormat: (_, column) => ((columns.length - 1 - column) % tickEvery === 0 ? columns[column]! : ''),
    },
    y: { ...axis, domain: down.domain, tickFormat: (_, row) => rows[row]! },
    color: { type: 'identity' },
    opacity: { type: 'identity' },
    marks: [
      Plot.cell(cells, {
        ...at,
        fill,
        fillOpacity,
        rx: 3,
        tip: isLive,
        title: ({ stage, task, text }: HeatCell) => `${stageNames[stage]} on ${study.tasks[task]!.name}: ${text}`,
      }),
      Plot.cell(learned, { ...at, stroke: 'currentColor', fill: 'none', rx: 3 }),
      cells.every(({ text }) => widest([text]) <= cellWidth) ? Plot.text(cells, { ...at, text: 'text' }) : null,
    ],
  });
  const steps = scale.map((step): KeyEntry => {
    return { text: step.text, sample: { d: SAMPLES.box, fill: fill(step), 'fill-opacity': fillOpacity(step) } };
  });
  const frame =
    learned.length > 0 ? [{ text: 'learned there', sample: { d: SAMPLES.box, stroke: 'currentColor' } }] : [];
  const key = [[{ text: measure }], [...steps, ...frame]];
  return annotated(plot, { x: across.title, y: down.title, isXOnTop: true, key }, options);
}
