/** `ebbline score` against the reference scorers, each as a whole process, on real files and on ten copies of them. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, range } from '../../../src/common/numbers';
import { promisify } from 'node:util';
import { ebbline } from '../../support/command';
import { ROOT, SHARED } from '../../support/paths';
import { readJson, write } from '../../support/studies';
import { timed } from '../contenders';
import { printRows } from '../figures';

const at = (path: string) => join(SHARED, 'data/multimodal', path);
const copies = (times: number, rows: object[]) =>
  range(times).flatMap((copy) => rows.map((row, index) => ({ row, id: copy * rows.length + index })));

const FILES = {
  textvqa(times: number) {
    const texts = readFileSync(at('textvqa/llava-v1.5-13b.answers.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return [
      {
        data: copies(times, readJson(at('textvqa/TextVQA_0.5.1_val.json')).data).map(({ row, id }) => ({
          ...row,
          question_id: id,
          image_id: `${row.image_id}-${Math.floor(id / 5000)}`,
        })),
      },
      copies(times, texts).map(({ row, id }) => ({ question_id: id, answer: row.text })),
    ];
  },
  caption(times: number) {
    const rows = copies(times, readJson(at('coco/magic.json')));
    return [
      rows.map(({ row, id }) => ({ image_id: id, captions: row.captions })),
      rows.map(({ row, id }) => ({ image_id: id, caption: row.prediction })),
    ];
  },
};

async function medianOfThree(work) {
  const runs = [await timed(work), await timed(work), await timed(work)];
  return { seconds: median(runs.map(({ total }) => total)).toFixed(2), stdout: runs[0].stdout };
}

export async function scoringBench(python: string) {
  const rows = [];
  for (const [benchmark, make] of Object.entries(FILES)) {
    const filesOf = (times: number) => make(times).map((content) => write('file.json', content));
    const [small, large] = [filesOf(1), filesOf(10)];
    const ours = (files) =>
      medianOfThree(() => ebbline(['score', '--json', '--benchmark', benchmark, '--annotations', ...files]));
    const [own, tenfold] = [await ours(small), await ours(large)];
    const peer = await medianOfThree(() =>
      promisify(execFile)(python, [join(ROOT, 'tools/bench/reference_scorers.py'), benchmark, ...small]),
    );
    const scores = [JSON.parse(own.stdout).scores[0][0], Number(peer.stdout.trim().split('\n').at(-1))];
    rows.push([
      benchmark,
      own.seconds,
      peer.seconds,
      tenfold.seconds,
      scores.map((score) => score.toFixed(4)).join(' and '),
    ]);
  }
  printRows(['seconds', 'Ebbline', 'reference', 'Ebbline, ten times the items', 'their scores'], rows);
}
