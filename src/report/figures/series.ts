/** Turns a report's values into lines over its stages, with one line for each rival sequence. */
import type { Interval } from '../../metrics/statistics/inference';
import { isSwept, sequencesOf } from '../../study/sequences';
import type { Stage } from '../../study/study';
import { isLearnedAt } from '../learned';
import type { Report } from '../report';
import { formatValue, intervalAt, type Measure } from '../wording';

export interface Line {
  /** It is empty if the figure's title names the line. */
  label: string;
  /** Lines of one group share a colour. */
  group: string;
  points: Point[];
}

export interface Point {
  /** The position along its own sequence, so that the stages of rivals line up. */
  step: number;
  /** The name of its stage or layer. */
  name: string;
  value: number;
  /** A click on the point in the page opens the items of this stage and task. */
  stage?: number;
  task?: number;
  interval?: Interval;
  isLearned?: boolean;
}

export interface Series {
  format(value: number): string;
  steps: string[];
  lines: Line[];
  /** Perplexities and losses change by ratios, so their axis does not start at zero. */
  isLowerBetter?: boolean;
  /** The value of a dashed line. */
  reference?: number;
}

/** One quantity to draw along every sequence. */
export interface Track {
  label: string;
  group?: string;
  task?: number;
  valueOf(stage: number): number | null;
}

/** The stages of rival tables are named "table: row". */
const SEPARATOR = ': ';

/** A sequence's label is the shortest prefix that its stages share and no rival ends on, or else its last stage's name. */
function labelOf(own: readonly string[], rivals: readonly string[][]): string {
  const last = own.at(-1)!;
  const isUnder = (heading: string, name: string): boolean => (name + SEPARATOR).startsWith(heading + SEPARATOR);
  const headings = last.split(SEPARATOR).map((_, index, parts) => parts.slice(0, index + 1).join(SEPARATOR));
  const namesItAlone = (heading: string): boolean =>
    own.filter((name) => isUnder(heading, name)).length > 1 && !rivals.some((rival) => isUnder(heading, rival.at(-1)!));
  return headings.find(namesItAlone) ?? last;
}

/** A lone sequence needs no label. A step keeps its name if all rivals agree on it, and is numbered otherwise. */
function sequenceLabels(sequences: readonly string[][]): { rivals: string[]; steps: string[] } {
  if (sequences.length === 1) return { rivals: [''], steps: [...sequences[0]!] };
  const rivals = sequences.map((own, index) => labelOf(own, sequences.toSpliced(index, 1)));
  const shortened = sequences.map((names, index) => {
    const heading = rivals[index] + SEPARATOR;
    return names.map((name) => (name.startsWith(heading) ? name.slice(heading.length) : name));
  });
  const longest = shortened.reduce((a, b) => (b.length > a.length ? b : a));
  const steps = longest.map((name, step) =>
    shortened.every((names) => (names[step] ?? name) === name) ? name : `step ${step}`,
  );
  return { rivals, steps };
}

/** A sweep of merge weights is left out, since its many lines would hide the trained sequences. */
function drawnSequences(stages: readonly Stage[]): number[][] {
  const all = sequencesOf(stages);
  const trained = all.filter((path) => !isSwept(stages, stages[path.at(-1)!]!.merge));
  return trained.length > 0 ? trained : all;
}

export function seriesOf(report: Report, measure: Measure, tracks: readonly Track[]): Series {
  const { stages } = report.study;
  const sequences = drawnSequences(stages);
  const { rivals, steps } = sequenceLabels(sequences.map((path) => path.map((stage) => stages[stage]!.name)));
  const lines = tracks.flatMap(({ label, group, task, valueOf }) =>
    sequences.map((path, sequence): Line => {
      const rival = rivals[sequence]!;
      const points = path.flatMap((stage, step) => {
        const value = valueOf(stage);
        const { name } = stages[stage]!;
        const own = task !== undefined && {
          task,
          interval: tracks.length === 1 ? intervalAt(report, stage, task) : undefined,
          isLearned: isLearnedAt(report.study, stage, task),
        };
        return value === null ? [] : { step, name, stage, value, ...own };
      });
      return { label: [label, rival].filter(Boolean).join(', '), group: group ?? rival, points };
    }),
  );
  const drawn = lines.filter(({ points }) => points.length > 0);
  return { format: (value) => formatValue(value, measure), steps, lines: drawn };
}

export const metricSeries = (report: Report, metric: 'average' | 'forgetting'): Series =>
  seriesOf(report, 'accuracy', [{ label: '', valueOf: (stage) => report[metric][stage] ?? null }]);
