/** Learning against forgetting: a point for each stage, and a path for each sequence and each sweep of a merge. */
import * as Plot from '@observablehq/plot';
import { languageName } from '../../common/words';
import { lossMeasureOf, tasksIn } from '../../metrics/transfer';
import { isSameMix, partsOf, sequencesOf } from '../../study/sequences';
import { DEFAULT_MERGE_WEIGHT, type Stage } from '../../study/study';
import { furtherMetrics } from '../further';
import { trainedOn } from '../learned';
import type { Report } from '../report';
import { directionOf } from '../verdicts/finding';
import { formatValue, signed } from '../wording';
import { annotated, type Axes } from './annotated';
import { butHidden, frameOf, labelStyle, most, type Figure, type PlotOptions } from './figure';
import { BOLD, shorten, widest } from './text';

interface Point {
  stage: number;
  name: string;
  forgetting: number;
  learning: number;
}

type Label = Point & { text: string; dy: number };

interface Path {
  isSweep: boolean;
  points: Point[];
}

const HEIGHT = 310;
const MARGIN = { left: 48, top: 10, bottom: 22 };
const LINE_HEIGHT = 13;
const LABEL_OFFSETS = [11, -11];

export function tradeOff(report: Report): Figure[] {
  const paths = tradeOffPaths(report);
  const { study } = report;
  const hasLearning = study.transfer || study.stages.some((_, stage) => trainedOn(study, stage).length > 0);
  if (paths.length === 0 || !hasLearning) return [];
  const points = paths.flatMap((path) => path.points);
  const branches = branchesOf(report.study.stages, []);
  const hidden = butHidden(
    report,
    (stage) => points.find((point) => point.stage === stage)?.forgetting ?? (branches.includes(stage) ? Infinity : 0),
  );
  const sweep = paths.some(({ isSweep }) => isSweep) ? ' A dashed path is a sweep of merge weights.' : '';
  const figure: Figure = {
    name: 'learning-against-forgetting',
    title: 'Learning against forgetting',
    finding: findingOf(report, paths) + hidden,
    hint: `Up and to the left is better. A ring marks where a sequence ends.${sweep}`,
    isWide: true,
    draw: (options) => tradeOffPlot(paths, axesOf(report), options),
  };
  return [figure];
}

/** A sweep runs from one parent to the other, through the merges of the two that differ only in their weight. */
function sweepsOf(stages: readonly Stage[]): number[][] {
  const weightOf = (stage: number): number => stages[stage]!.merge!.weight ?? DEFAULT_MERGE_WEIGHT;
  return stages.flatMap(({ merge }, position) => {
    const alike = stages.flatMap((other, at) => (isSameMix(merge, other.merge) && !other.adapters?.length ? at : []));
    if (alike.length < 2 || alike[0] !== position) return [];
    const [from, to] = partsOf(stages, position);
    return [[from!, ...alike.toSorted((a, b) => weightOf(a) - weightOf(b)), to!]];
  });
}

/** A sequence of several merges is Branch-and-Merge. Its branches are steps on its way and not rivals, so they get no path. */
function branchesOf(stages: readonly Stage[], swept: readonly number[]): number[] {
  return sequencesOf(stages)
    .map((path) => path.filter((stage) => stages[stage]!.merge && !swept.includes(stage)))
    .filter((merges) => merges.length > 1)
    .flatMap((merges) => merges.flatMap((stage) => partsOf(stages, stage)))
    .filter((part) => !stages[part]?.merge);
}

/** Outside a language transfer, learning is the mean score of the tasks at the stages that learned them. */
function placeOf(report: Report, stage: number): { forgetting?: number | null; learning?: number | null } {
  if (report.transfer) return stage === 0 ? { forgetting: 0, learning: 0 } : report.transfer[stage]!;
  return { forgetting: report.forgetting[stage], learning: furtherMetrics(report, stage).meanWhenLearned };
}

export function tradeOffPaths(report: Report): Path[] {
  const { stages } = report.study;
  const pointsOf = (path: readonly number[]): Point[] =>
    path.flatMap((stage) => {
      const { forgetting, learning } = placeOf(report, stage);
      if (typeof forgetting !== 'number' || typeof learning !== 'number') return [];
      return { stage, name: stages[stage]!.name, forgetting, learning };
    });
  const sweeps = sweepsOf(stages);
  const swept = sweeps.flatMap((path) => path.slice(1, -1));
  const noEnds = new Set([...swept, ...branchesOf(stages, swept)]);
  const sequences = sequencesOf(stages).filter((path) => !noEnds.has(path.at(-1)!));
  return [...sequences, ...sweeps]
    .map((path) => ({ isSweep: sweeps.includes(path), points: pointsOf(path) }))
    .filter(({ points }) => points.length > 1);
}

/** The tasks that a base already knew count with their scores there. */
const whenLearned = ({ study }: Report): string =>
  trainedOn(study, 0).length < study.stages[0]!.learned.length ? 'at first or when learned' : 'when learned';

/** Outside a language transfer, a high score need not be a gain, so the sentence does not speak of learning. */
function findingOf(report: Report, paths: readonly Path[]): string {
  const ends = paths.flatMap(({ points, isSweep }) => points.slice(isSweep ? 1 : -1));
  const [eager, steady] = [most(ends, ({ learning }) => learning), most(ends, ({ forgetting }) => -forgetting)];
  const [gain, fall] = [formatValue(eager.learning), formatValue(steady.forgetting)];
  if (!report.study.transfer) {
    if (ends.length === 1)
      return `The tasks scored ${gain} ${whenLearned(report)}, and Fₜ is ${fall} at ${steady.name}`;
    const lowest = `${steady.name} has the lowest Fₜ (${fall})`;
    if (ends.every(({ learning }) => learning === eager.learning)) return lowest;
    return `The tasks scored highest ${whenLearned(report)} on the way to ${eager.name} (${gain}), and ${lowest}`;
  }
  if (ends.length === 1) return `At ${eager.name}, learning is ${gain}% and forgetting ${fall}%`;
  const { texts } = tasksIn(report.study, report.study.transfer.target);
  const hasGain = report.evidence?.findings.some(
    (one) => texts.includes(one.task) && directionOf(report, one) === 'gain',
  );
  if (!hasGain || eager.learning <= 0) return `No stage clearly learns, and ${steady.name} forgets least (${fall}%)`;
  return `${eager.name} learns most (${gain}%), and ${eager === steady ? '' : `${steady.name} `}forgets least (${fall}%)`;
}

function axesOf(report: Report): Axes {
  const { study, transfer } = report;
  if (!transfer) return { x: 'Forgetting: Fₜ, points', y: `Learning: mean score ${whenLearned(report)}` };
  const { source, target } = study.transfer!;
  const measureIn = (code: string): string => `${languageName(code)} ${lossMeasureOf(transfer[0]!.languages[code]!)}`;
  return { x: `Forgetting: rise in ${measureIn(source)}, %`, y: `Learning: fall in ${measureIn(target)}, %` };
}

function domainOf(values: readonly number[]): [number, number] {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = (high - low || 1) / 12;
  return [low - room, high + room];
}

/** The ends are labelled first. A label goes below its point, or else above it, or is dropped if there is no room. */
function labelled(
  points: readonly (Point & { isEnd: boolean; text: string })[],
  xUnit: number,
  yUnit: number,
): Label[] {
  const kept: Label[] = [];
  for (const point of points.toReversed().sort((a, b) => Number(b.isEnd) - Number(a.isEnd))) {
    const dy = LABEL_OFFSETS.find((own) =>
      kept.every(
        (other) =>
          Math.abs((point.learning - other.learning) * yUnit + other.dy - own) >= LINE_HEIGHT ||
          Math.abs(other.forgetting - point.forgetting) * xUnit >= BOLD * widest([other.text, point.text]),
      ),
    );
    if (dy !== undefined) kept.push({ ...point, dy });
  }
  return kept;
}

function tradeOffPlot(paths: readonly Path[], axes: Axes, options: PlotOptions): Element {
  const { width, palette, isLive } = options;
  const steps = paths.flatMap(({ points, isSweep }, path) =>
    points.map((point) => ({
      ...point,
      text: shorten(point.name, 0.5 * width),
      path,
      isSweep,
      isEnd: point === points.at(-1),
    })),
  );
  const points = steps.filter(({ stage }, index) => steps.findIndex((step) => step.stage === stage) === index);
  const x = domainOf(points.map(({ forgetting }) => forgetting));
  const y = domainOf(points.map(({ learning }) => learning));
  // Each label starts at its point, and must end within the figure.
  const span = Math.min(
    width - MARGIN.left - 16,
    ...points.map(
      ({ forgetting, text }) =>
        (width - MARGIN.left - 10 - BOLD * widest([text])) * ((x[1] - x[0]) / (forgetting - x[0])),
    ),
  );
  const marginRight = width - MARGIN.left - span;
  const xUnit = span / (x[1] - x[0]);
  const yUnit = (HEIGHT - MARGIN.top - MARGIN.bottom) / (y[1] - y[0]);
  const labels = labelled(points, xUnit, yUnit);
  const at = { x: 'forgetting', y: 'learning' };
  const ends = points.filter(({ isEnd }) => isEnd);
  const zeroIn = ([low, high]: readonly [number, number]): number[] => (low < 0 && 0 < high ? [0] : []);
  const line = (isSweep: boolean, strokeDasharray?: string): Plot.Markish => {
    const own = steps.filter((step) => step.isSweep === isSweep);
    return Plot.line(own, { ...at, z: 'path', stroke: 'path', strokeWidth: 2, strokeDasharray });
  };
  const names = (dy: number): Plot.Markish => {
    const own = labels.filter((label) => label.dy === dy);
    return Plot.text(own, { ...at, ...labelStyle(options), text: 'text', fill: 'path', dx: 8, dy });
  };
  const title = ({ name, forgetting, learning }: Point): string =>
    `${name}\nforgetting ${signed(forgetting, 1)}\nlearning ${signed(learning, 1)}`;

  const plot = Plot.plot({
    ...frameOf(options),
    height: HEIGHT,
    marginLeft: MARGIN.left,
    marginTop: MARGIN.top,
    marginBottom: MARGIN.bottom,
    marginRight,
    grid: true,
    x: { domain: x, tickSize: 0, ticks: Math.max(3, span / 60), label: null },
    y: { domain: y, tickSize: 0, ticks: 6, label: null },
    color: { type: 'ordinal', range: palette.colours },
    marks: [
      Plot.ruleX(zeroIn(x), { strokeOpacity: 0.4 }),
      Plot.ruleY(zeroIn(y), { strokeOpacity: 0.4 }),
      line(false),
      line(true, '5 4'),
      Plot.dot(ends, { ...at, stroke: 'path', r: 8 }),
      Plot.dot(points, { ...at, fill: 'path', r: 4.5, tip: isLive, title }),
      ...LABEL_OFFSETS.map(names),
    ],
  });
  return annotated(plot, axes, options);
}
