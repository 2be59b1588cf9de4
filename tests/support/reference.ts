import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { REFERENCE } from './paths';
import { portable, readJson, write } from './studies';

/** A reference study cut to the first rows of each task, with the harness's results for those. */
export function shortReference(name: string, rowsOfTask: number[]) {
  const study = portable(join(REFERENCE, `${name}.study.json`));
  study.tasks.forEach((task, index) => {
    task.data = write(
      basename(task.data),
      readFileSync(task.data, 'utf8').split('\n').slice(0, rowsOfTask[index]).join('\n'),
    );
  });
  const { items } = readJson(join(REFERENCE, `${name}.expected.json`));
  return {
    path: write('study.json', study),
    expected: items.map((row) => row.map((cell, task) => cell.slice(0, rowsOfTask[task]))),
  };
}
