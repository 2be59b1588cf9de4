/** A report as lines over its stages: what the figures draw. */
import { isSwept, sequencesOf } from '../../study/sequences';
import { isLowerBetter, type Stage } from '../../study/study';
import type { Report } from '../report';
import { sequenceLabels } from './sequence-labels';
import type { Interval } from '../../metrics/statistics/inference';
import { lenientTasks } from '../verdicts/story';
import { finalValueAt, formatDistance, formatValue, intervalAt, lenientAt, measureOf, type Measure } from '../wording';

export interface Line {
  /** Empty where the figure's title says it all. */
  label: string;
  /** Lines of one group share a colour. */
  group: string;
  /** `step` counts along the line's sequence, so that rivals stand above one another. */
  points: Point[];
}

export interface Point {
  step: number;
  /** Of its stage, or of its layer. */
  name: string;
  value: number;
  /** Where its items are. */
  stage?: number;
  task?: number;
  interval?: Interval;
  isLearned?: boolean;
}

export interface Series {
  format(value: number): string;
  /** A name for each step: its stage, or its number where rivals differ. */
  steps: string[];
  lines: Line[];
  reference?: { label: string; value: number };
}

interface Track {
  label: string;
  group?: string;
  task?: number;
  valueOf(stage: number): number | null;
}

const finalValuesOf =
  (report: Report, task: number): Track['valueOf'] =>
  (stage) =>
    finalValueAt(report, stage, task);

/** A sweep is no sequence of training, and would bury those that are. */
function drawnSequences(stages: readonly Stage[]): number[][] {
  const all = sequencesOf(stages);
  const trained = all.filter((path) => !isSwept(stages, stages[path.at(-1)!]!.merge));
  return trained.length > 0 ? trained : all;
}

function seriesOf(report: Report, measure: Measure, tracks: readonly Track[]): Series {
  const { stages, tasks } = report.study;
  const sequences = drawnSequences(stages);
  const { rivals, steps } = sequenceLabels(sequences.map((path) => path.map((stage) => stages[stage]!.name)));
  const lines = tracks.flatMap(({ label, group, task, valueOf }) =>
    sequences.map((path, sequence): Line => {
      const rival = rivals[sequence]!;
      const points = path.flatMap((stage, step) => {
        const value = valueOf(stage);
        const { name, learned } = stages[stage]!;
        const own = task !== undefined && {
          task,
          interval: tracks.length === 1 ? intervalAt(report, stage, task) : undefined,
          isLearned: stage > 0 && learned.includes(tasks[task]!.name),
        };
        return value === null ? [] : { step, name, stage, value, ...own };
      });
      return { label: [label, rival].filter(Boolean).join(', '), group: group ?? rival, points };
    }),
  );
  return {
    format: (value) => formatValue(value, measure),
    steps,
    lines: lines.filter(({ points }) => points.length > 0),
  };
}

export function metricSeries(report: Report, metric: 'average' | 'forgetting'): Series {
  return seriesOf(report, 'accuracy', [{ label: '', valueOf: (stage) => report[metric][stage] ?? null }]);
}

/** A line for each task but parts and those that are better when low, and a second where a verdict rests on its lenient score. */
export function scoreSeries(report: Report): Series {
  const forgiven = lenientTasks(report);
  const tracks = report.study.tasks.flatMap((entry, task): Track[] => {
    const own = { label: entry.name, group: entry.name, task, valueOf: finalValuesOf(report, task) };
    const valueOf = (stage: number): number | null => lenientAt(report, stage, task);
    if (forgiven.includes(task)) return [own, { ...own, label: `${entry.name} (lenient)`, valueOf }];
    return isLowerBetter(entry) || report.tasks[task]!.isPart ? [] : [own];
  });
  return seriesOf(report, report.study.transfer ? 'normalized accuracy' : 'accuracy', tracks);
}

export function taskSeries(report: Report, task: number): Series {
  const { stages, tasks } = report.study;
  const valueOf = finalValuesOf(report, task);
  const label = stages[0]!.learned.includes(tasks[task]!.name) ? 'the first stage' : 'zero-shot';
  const value = valueOf(0);
  return {
    ...seriesOf(report, measureOf(report, task), [{ label: '', task, valueOf }]),
    reference: value === null ? undefined : { label, value },
  };
}

/** A line for each perplexity task that is read in this measure, coloured by language. */
export function perplexitySeries(report: Report, measure: 'perplexity' | 'bits per byte'): Series {
  const tracks = report.study.tasks.flatMap(({ name, language }, task): Track[] => {
    if (measureOf(report, task) !== measure) return [];
    const isNamed =
      !language ||
      name
        .toLowerCase()
        .split(/[^a-z]+/)
        .includes(language);
    return [
      {
        task,
        valueOf: finalValuesOf(report, task),
        label: isNamed ? name : `${name} (${language})`,
        group: language ?? name,
      },
    ];
  });
  return seriesOf(report, measure, tracks);
}

/** A line for each stage over the layers that moved, where its weights were compared with the first stage's. */
export function distanceSeries({ study, stages }: Report): Series {
  const measured = stages.flatMap(({ distance }, stage) =>
    distance?.total && !isSwept(study.stages, study.stages[stage]!.merge)
      ? { name: study.stages[stage]!.name, layers: distance.byLayer.filter((layer) => layer.distance > 0) }
      : [],
  );
  const steps = [...new Set(measured.flatMap(({ layers }) => layers.map(({ name }) => name)))];
  const lines = measured.map(({ name, layers }) => ({
    label: name,
    group: name,
    points: layers.map((layer) => ({ step: steps.indexOf(layer.name), name: layer.name, value: layer.distance })),
  }));
  return { format: formatDistance, steps, lines };
}
