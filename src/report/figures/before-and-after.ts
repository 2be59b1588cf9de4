/** An arrow for each task, from its first score to its last. It stays readable with any number of tasks. */
import * as Plot from '@observablehq/plot';
import { count } from '../../common/words';
import { isAbility, isCheckup, isLowerBetter, isTaught } from '../../study/study';
import { isComparable, isLacking, scoredStages, stageName, type Report } from '../report';
import { differenceBetween } from '../verdicts/change';
import { finalValueAt, formatAt, formatValue, onScale } from '../wording';
import { annotated, SAMPLES, type KeyEntry } from './annotated';
import { butHidden, frameOf, scoreTitle, type Figure, type PlotOptions } from './figure';
import { folded, widest } from './text';

interface Row {
  task: number;
  name: string;
  from: number;
  /** The last stage. A click on the row in the page opens its items. */
  stage: number;
  difference: number;
  /** Absent if the change was not tested. */
  isReal?: boolean;
  /** Only a checkup sets it. */
  isTaught: boolean;
}

const ROW_HEIGHT = 26;
const MARGIN_TOP = 20;

/** It spans the same stages as the verdict on the ends of a sequence. */
function rowOf(report: Report, task: number): Row[] {
  const [{ study, evidence }, scored] = [report, scoredStages(report, task)];
  const [entry, stage] = [study.tasks[task]!, scored.at(-1)];
  const from = scored.find((one) => one !== stage && isComparable(report, one, stage!, task));
  if (from === undefined || stage === undefined || isLacking(report, task)) return [];
  const test = evidence?.findings.find((one) => one.task === task && one.from === from && one.to === stage)?.test;
  const [difference, taught] = [differenceBetween(report, from, stage, task), isTaught(study, entry)];
  const isOwn = taught && isCheckup(study) && !isAbility(entry);
  return [{ task, name: entry.name, from, stage, difference, isReal: test?.isReal, isTaught: isOwn }];
}

const kindOf = ({ difference, isReal }: Row): 'worse' | 'better' | 'same' =>
  isReal === false || difference === 0 ? 'same' : difference < 0 ? 'worse' : 'better';

const scoresOf = (report: Report, { task, from, stage }: Row): string[] =>
  [from, stage].map((one) => formatAt(report, one, task));

/** Counts the falls among rows that are sorted by their change, and names the largest. */
function fallsAmong(report: Report, rows: readonly Row[]): string {
  const fallen = rows.filter((row) => kindOf(row) === 'worse');
  const isTested = (fallen.length > 0 ? fallen : rows).some(({ isReal }) => isReal !== undefined);
  const isClear = isTested && fallen.every(({ isReal }) => isReal);
  const all = rows.every(({ task }) => isAbility(report.study.tasks[task]!))
    ? count(rows.length, 'everyday ability').replace(/ys$/, 'ies')
    : count(rows.length, 'task');
  const counted = `${fallen.length} of ${all} ${isClear ? 'clearly ' : ''}fell`;
  if (fallen.length === 0) {
    const overall = report.checkup?.overallLoss;
    return counted + (overall ? `, but all everyday items together fell by ${formatValue(overall)}` : '');
  }
  return `${counted}${fallen.length > 1 ? ', most of all' : ':'} ${fallen[0]!.name}, from ${scoresOf(report, fallen[0]!).join(' to ')}`;
}

/** `taught` may hold a loss, which is named if no count of right answers has moved. */
function findingOf(report: Report, taught: readonly Row[], others: readonly Row[]): string {
  const ranked = taught.toSorted((a, b) => Number(isLowerRow(report, a)) - Number(isLowerRow(report, b)));
  const lead = ranked.find((row) => kindOf(row) !== 'same') ?? ranked[0];
  const clauses = [
    lead && `${lead.name} went from ${scoresOf(report, lead).join(' to ')}`,
    others.length > 0 && fallsAmong(report, others),
  ];
  const falls = [...taught, ...others].filter((row) => kindOf(row) === 'worse' && !isLowerRow(report, row));
  const shown = Math.max(0, ...falls.map(({ difference }) => -difference));
  return clauses.filter(Boolean).join(', and ') + butHidden(report, () => shown);
}

const isLowerRow = ({ study }: Report, { task }: Row): boolean => isLowerBetter(study.tasks[task]!);

export function beforeAndAfter(report: Report, tasks: readonly number[]): Figure[] {
  const all = tasks.flatMap((task) => rowOf(report, task));
  const taught = all.filter((row) => row.isTaught);
  const others = all
    .filter((row) => !row.isTaught && !isLowerRow(report, row))
    .sort((a, b) => a.difference - b.difference);
  const rows = [...taught.filter((row) => !isLowerRow(report, row)), ...others];
  if (rows.length === 0) return [];
  const nameOf = (end: 'from' | 'stage', otherwise: string): string =>
    rows.every((row) => row[end] === rows[0]![end]) ? stageName(report, rows[0]![end]) : otherwise;
  const [first, last] = [nameOf('from', 'its first score'), nameOf('stage', 'its last score')];
  const figure: Figure = {
    name: 'before-and-after',
    title: 'Before and after',
    finding: findingOf(report, taught, others),
    hint: `Each task’s arrow runs from ${first} to ${last}. Higher is better.`,
    isWide: true,
    draw: (options) => arrowPlot(report, rows, first, options),
  };
  return [figure];
}

function arrowPlot(report: Report, rows: readonly Row[], first: string, options: PlotOptions): Element {
  const { width, palette, isLive } = options;
  const looks = {
    worse: { text: 'worse', d: SAMPLES.left, stroke: palette.colours[1]!, width: 2.5, dashes: 'none' },
    better: { text: 'better', d: SAMPLES.right, stroke: palette.colours[0]!, width: 2.5, dashes: 'none' },
    same: { text: 'no clear change', d: SAMPLES.line, stroke: palette.colours[4]!, width: 1.2, dashes: '2 2' },
  };
  const points = rows.map((row, y) => {
    const [x1, x2] = [row.from, row.stage].map((stage) => finalValueAt(report, stage, row.task)!);
    const label = folded(row.isTaught ? `${row.name} (taught)` : row.name, 0.38 * width);
    return { ...row, y, x1: x1!, x2: x2!, label, scores: scoresOf(report, row).join(' → ') };
  });
  type Point = (typeof points)[number];
  const kinds = (['worse', 'better', 'same'] as const).filter((kind) => rows.some((row) => kindOf(row) === kind));
  const values = points.flatMap(({ x1, x2 }) => [x1, x2]);
  const marginRight = widest(points.map(({ scores }) => scores)) + 12;
  const plot = Plot.plot({
    ...frameOf(options),
    height: MARGIN_TOP + ROW_HEIGHT * rows.length,
    marginTop: MARGIN_TOP,
    marginBottom: 0,
    marginLeft: widest(points.map(({ label }) => label)) + 12,
    marginRight,
    x: {
      axis: 'top',
      domain: [Math.min(0, ...values), Math.max(onScale(report, rows[0]!.task, 100), ...values)],
      ticks: width < 500 ? 2 : 5,
      grid: true,
      tickSize: 0,
      label: null,
    },
    y: { type: 'point', domain: rows.keys(), padding: 0.5, axis: null },
    marks: [
      Plot.ruleY(points, { y: 'y', strokeOpacity: 0.07 }),
      Plot.text(points, { y: 'y', text: 'label', frameAnchor: 'left', textAnchor: 'end', dx: -10 }),
      Plot.text(points, { y: 'y', text: 'scores', frameAnchor: 'right', textAnchor: 'end', dx: marginRight - 1 }),
      kinds.map((kind) => {
        const { stroke, width: strokeWidth, dashes: strokeDasharray } = looks[kind];
        const own = points.filter((row) => kindOf(row) === kind);
        return Plot.arrow(own, { x1: 'x1', x2: 'x2', y: 'y', stroke, strokeWidth, strokeDasharray, headLength: 5 });
      }),
      Plot.dot(points, { x: 'x1', y: 'y', r: 4, stroke: 'currentColor', fill: palette.card }),
      Plot.dot(points, {
        x: 'x2',
        y: 'y',
        r: 1.5,
        fill: (row: Point) => looks[kindOf(row)].stroke,
        tip: isLive,
        title: ({ name, scores }: Point) => `${name}: ${scores}`,
      }),
    ],
    color: { type: 'identity' },
  });
  const key = kinds.map((kind): KeyEntry => {
    const { text, d, stroke, width, dashes } = looks[kind];
    return { text, sample: { d, stroke, 'stroke-width': width, 'stroke-dasharray': dashes } };
  });
  const start = { text: first, sample: { d: SAMPLES.ring, stroke: 'currentColor', 'stroke-width': 1.5 } };
  return annotated(plot, { x: scoreTitle(report), y: 'Task', isXOnTop: true, key: [[start, ...key]] }, options);
}
