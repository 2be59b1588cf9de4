/** Results of the shapes that tables and figures must cope with. */
import { range } from '../../../src/common/numbers';
import { cutOf, CUTS } from '../../../src/lessons/cuts';
import { readFiles } from '../../../src/library';
import { recorded } from '../lessons';
import { checkupResult, replies } from './checkups';

export const pasted = (text: string) => readFiles([{ name: 'table.csv', text }]);

/** By "lesson/cut". */
export function lessonCuts() {
  return Object.fromEntries(
    Object.entries(CUTS).flatMap(([lesson, cuts]) => {
      const recording = recorded(lesson);
      return Object.entries(cuts).map(([name, cut]) => [`${lesson}/${name}`, cutOf(recording, cut)]);
    }),
  );
}

export const smallCheckup = () =>
  checkupResult({
    facts: [30, 30, 29].map((right) => replies(right)),
    reading: [36, 20, 4].map((right) => replies(right)),
    German: [4, 4, 0].map((right) => replies(right)),
    stopping: [20, 40, 40].map((right) => replies(right)),
    eval: [0, 30, 38].map((right) => replies(right)),
    'eval loss': [2, 1, 0.5].map((loss) => range(40).map((item) => loss + item / 100)),
  });

/** One training run, with names as long as real logs have them. Each step takes 0 to 4 points from a task. */
export function longNames(stages: number, tasks: number) {
  const names = range(tasks).map((task) => `exam_high_school_government_and_politics_${task}`);
  const rows = range(stages).map((stage) => [
    `meta-llama/Llama-3.2-1B-Instruct-finance/checkpoint-${stage}`,
    ...range(tasks).map((task) => Math.max(2, 90 - stage * (task % 5))),
  ]);
  return pasted([['model', ...names], ...rows].join('\n'));
}
