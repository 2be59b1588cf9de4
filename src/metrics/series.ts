/** A report as lines over its stages: what the figures draw. */
import { isSwept } from '../study/edit';
import { sequencesOf } from '../study/sequences';
import { isDone } from './cell';
import type { Report } from './report';
import { formatDistance, formatValue, measureOf, valueAt, type Measure } from './wording';

export interface Line {
  /** Empty where the figure's title says it all. */
  label: string;
  /** Lines of one group share a colour. */
  group: string;
  /** `step` counts along the line's sequence, so that rivals stand above one another. */
  points: { step: number; stage: string; value: number }[];
}

export interface Series {
  format(value: number): string;
  /** A name for each step: its stage, or its number where rivals differ. */
  steps: string[];
  lines: Line[];
}

interface Track {
  label: string;
  group?: string;
  valueOf(stage: number): number | null;
}

function seriesOf({ study: { stages } }: Report, measure: Measure, tracks: readonly Track[]): Series {
  // A sweep is no sequence of training, and would bury those that are.
  const all = sequencesOf(stages);
  const isMix = (stage: number): boolean => isSwept(stages, stages[stage]!.merge);
  const trained = all.filter((path) => !isMix(path.at(-1)!));
  const sequences = trained.length > 0 ? trained : all;
  const longest = sequences.reduce((a, b) => (b.length > a.length ? b : a));
  const isShared = (stage: number, step: number): boolean => sequences.every((path) => (path[step] ?? stage) === stage);
  const lines = tracks.flatMap(({ label, group, valueOf }) =>
    sequences.map((path): Line => {
      const rival = sequences.length > 1 ? stages[path.at(-1)!]!.name : '';
      const points = path.flatMap((stage, step) => {
        const value = valueOf(stage);
        return value === null ? [] : { step, stage: stages[stage]!.name, value };
      });
      return { label: [label, rival].filter(Boolean).join(', '), group: group ?? rival, points };
    }),
  );
  return {
    format: (value) => formatValue(value, measure),
    steps: longest.map((stage, step) => (isShared(stage, step) ? stages[stage]!.name : `step ${step}`)),
    lines: lines.filter(({ points }) => points.length > 0),
  };
}

export function metricSeries(report: Report, metric: 'average' | 'forgetting'): Series {
  return seriesOf(report, 'accuracy', [{ label: '', valueOf: (stage) => report[metric][stage] ?? null }]);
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
    const valueOf = (stage: number): number | null =>
      isDone(report.cells[stage]![task]!) ? valueAt(report, stage, task) : null;
    return [{ label: isNamed ? name : `${name} (${language})`, group: language ?? name, valueOf }];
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
    points: layers.map((layer) => ({ step: steps.indexOf(layer.name), stage: layer.name, value: layer.distance })),
  }));
  return { format: formatDistance, steps, lines };
}
