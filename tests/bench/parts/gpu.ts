/** What an item costs on WebGPU. Every adapter gives counts, and only a hardware one gives times. */
import { join } from 'node:path';
import { median } from '../../../src/common/numbers';
import { nodeRuntime } from '../../../src/engine/runtime/runtime-node';
import { ROOT } from '../../support/paths';
import { withWebGpu } from '../../support/browser/webgpu-script';
import { printRows, withSpread } from '../figures';
import { answersOn } from './gpu-page';

const ROUNDS = 5;
/** A batch lasts as long as its longest changed answer, so a small one gains least. The suite's have 256 items or more. */
const STAGE_ITEMS = [32, 256];

function agreement({ answers, generates }, expected: number[][]) {
  if (generates)
    return `${expected.filter((tokens, at) => `${tokens}` === `${answers[at]}`).length} of ${expected.length} answers alike`;
  const found = answers.flat();
  const gap = Math.max(...expected.flat().map((logProb, at) => Math.abs(logProb - found[at])));
  return `${gap.toExponential(0)} nats a token`;
}

async function print(precision: string, { adapter, isHardware, coldMilliseconds, works }) {
  const model = isHardware ? "SmolLM2-135M's shape" : 'a toy model, since the adapter is software';
  console.log(`${adapter}, ${precision}, random weights of ${model}. For each item:\n`);
  if (!isHardware) console.log('Passes are not sized by time here. They take up to 1,024 tokens, as on a fast GPU.\n');
  // The tests' models are tiny, and large matrices take other shaders.
  const expected = isHardware ? await answersOn(await nodeRuntime('native'), precision) : [];
  const rows = works.map((work, index) => {
    const { name, items, first, runs } = work;
    const each = (count: string) => runs.map((run) => run[count] / items);
    const [dispatches, uploaded, readbacks] = ['dispatches', 'uploaded', 'readbacks'].map((count) =>
      median(each(count)),
    );
    const counts = [name, items, dispatches.toFixed(1), (uploaded / 1000).toFixed(1), readbacks.toFixed(3)];
    if (!isHardware) return counts;
    const longestStep = Math.max(...[first, ...runs].map((run) => run.longestStep));
    return [...counts, withSpread(each('milliseconds')), longestStep.toFixed(0), agreement(work, expected[index])];
  });
  const ofHardware = isHardware ? ['ms', 'longest step, ms', 'against native'] : [];
  printRows(['work', 'items', 'dispatches', 'kB uploaded', 'readbacks', ...ofHardware], rows);
  if (isHardware)
    console.log(
      `\nThe compared items ran first, in ${(coldMilliseconds / 1000).toFixed(1)} s with the shaders' compiling.`,
    );
  console.log();
}

function printStages(measured) {
  console.log('Replies of 32 tokens, at a first stage and at a LoRA on it that checks its answers. For each item:\n');
  const rows = measured.map(({ items, unchanged, first, later }) => [
    items,
    unchanged,
    ...['dispatches', 'readbacks'].flatMap((count) => [
      (first[count] / items).toFixed(2),
      (later[count] / items).toFixed(2),
      (first[count] / later[count]).toFixed(1),
    ]),
  ]);
  const columns = ['dispatches', 'readbacks'].flatMap((count) => [`${count}, first`, 'later', 'ratio']);
  printRows(['items', 'unchanged', ...columns], rows);
  console.log();
}

export async function gpuBench(precisions: string[]) {
  const browser = await withWebGpu(join(ROOT, 'tests/bench/parts/gpu-page.ts'));
  try {
    for (const precision of precisions) {
      await print(precision, await browser.call('measure', precision, ROUNDS));
      const measured = [];
      for (const items of STAGE_ITEMS) measured.push(await browser.call('measureStages', precision, items));
      printStages(measured);
    }
  } finally {
    await browser.close();
  }
}
