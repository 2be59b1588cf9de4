import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { REFERENCE } from './paths';
import { portable, readJson, write } from './studies';

/** A reference study cut to its first stages and rows, with the harness's results for those. WHOLE_STUDIES cuts nothing. */
export function referenceStudy(name: string, cut: { rows: number[]; stages?: number }) {
  const { rows = [], stages = undefined } = process.env.WHOLE_STUDIES ? {} : cut;
  const study = portable(join(REFERENCE, `${name}.study.json`));
  study.stages = study.stages.slice(0, stages);
  study.tasks.forEach((task, index) => {
    task.data = write(
      basename(task.data),
      readFileSync(task.data, 'utf8').split('\n').slice(0, rows[index]).join('\n'),
    );
  });
  const { items } = readJson(join(REFERENCE, `${name}.expected.json`));
  return {
    path: write('study.json', study),
    expected: items.slice(0, stages).map((row) => row.map((cell, task) => cell.slice(0, rows[task]))),
  };
}
