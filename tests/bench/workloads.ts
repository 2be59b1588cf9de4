/** The reference studies that are timed, and the rows of the table that each one gives. */
import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { mean, sum } from '../../src/common/numbers';
import { REFERENCE } from '../support/paths';
import { harnessResults } from '../support/reference';
import { portable, write } from '../support/studies';

const STUDIES = {
  first: { file: 'first' },
  generation: { file: 'benchmarks', task: 'gsm8k-en' },
  images: { file: 'vision' },
};

export const STUDY_NAMES = Object.keys(STUDIES);

/** By task: the peer's best batch size, as the part `batches` finds it. */
export const BATCHES = {
  'arc-de': 2,
  'arc-easy-en': 8,
  'news-en': 1,
  'news-de': 1,
  'gsm8k-en': 4,
  questions: 3,
  captions: 8,
};

/** A row without `tasks` times the whole process. */
export const WORKLOADS = [
  { name: 'choice, 5 shots', study: 'first', tasks: ['arc-de'] },
  { name: 'choice, no shots', study: 'first', tasks: ['arc-easy-en'] },
  { name: 'perplexity', study: 'first', tasks: ['news-en', 'news-de'] },
  { name: 'generation, 8 shots', study: 'generation', tasks: ['gsm8k-en'] },
  { name: 'images, 4 requests each', study: 'images', tasks: ['questions', 'captions'] },
  { name: 'first.study.json, whole process', study: 'first' },
];

/** The task on a copy of its first rows. */
export function cutTask(task, rows?: number) {
  if (rows === undefined) return task;
  const lines = readFileSync(task.data, 'utf8')
    .trim()
    .split('\n')
    .slice(0, rows)
    .map((line) => {
      const row = JSON.parse(line);
      return JSON.stringify({ ...row, image: row.image && resolve(dirname(task.data), row.image) });
    });
  return { ...task, data: write(basename(task.data), lines.join('\n')) };
}

/** A study of `STUDY_NAMES`, with the items that the Python tools return for it. Both may be cut to their first stages and rows. */
export function referenceStudy(name: string, { stages, rows }: { stages?: number; rows?: number } = {}) {
  const { file, task: only } = STUDIES[name];
  const whole = portable(join(REFERENCE, `${file}.study.json`));
  const kept = [...whole.tasks.keys()].filter((task) => !only || whole.tasks[task].name === only);
  const { items } = harnessResults(file);
  return {
    study: {
      ...whole,
      stages: whole.stages.slice(0, stages),
      tasks: kept.map((task) => cutTask(whole.tasks[task], rows)),
    },
    expected: items.slice(0, stages).map((row) => kept.map((task) => row[task].slice(0, rows))),
  };
}

/** What a run took for a workload. Tasks count for one stage. */
export function secondsOf({ tasks }, run) {
  if (!tasks) return run.whole;
  return mean(run.seconds.map((row) => sum(tasks.map((task) => row[run.tasks.indexOf(task)]))));
}
