import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { IS_WHOLE, REFERENCE } from './paths';
import { portable, readJson, write } from './studies';

/** The stages of the first study have different BOS tokens, and the harness was told to use the base's for both. */
export const harnessResults = (name: string) =>
  readJson(join(REFERENCE, `${name === 'first' ? 'first.one-prefix' : name}.expected.json`));

/** A reference study cut to its first stages and rows, with the harness's results for those. WHOLE_STUDIES cuts nothing. */
export function referenceStudy(name: string, cut: { rows: number[]; stages?: number }) {
  const { rows = [], stages = undefined } = IS_WHOLE ? {} : cut;
  const study = portable(join(REFERENCE, `${name}.study.json`));
  study.stages = study.stages.slice(0, stages);
  study.tasks.forEach((task, index) => {
    task.data = write(
      basename(task.data),
      readFileSync(task.data, 'utf8').split('\n').slice(0, rows[index]).join('\n'),
    );
  });
  const { items } = harnessResults(name);
  return {
    path: write('study.json', study),
    expected: items.slice(0, stages).map((row) => row.map((cell, task) => cell.slice(0, rows[task]))),
  };
}
