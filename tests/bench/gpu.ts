/** What an item costs on WebGPU. Every adapter gives counts, and only a hardware one gives times. See docs/webgpu.md. */
import { join } from 'node:path';
import { ROOT } from '../support/paths';
import { withWebGpu } from '../support/webgpu-script';
import { median, printRows, withSpread } from './figures';

const ROUNDS = 5;

function print(precision: string, { adapter, isHardware, works }) {
  const model = isHardware ? "SmolLM2-135M's shape" : 'a toy model, since the adapter is software';
  console.log(`${adapter}, ${precision}, random weights of ${model}. For each item:\n`);
  const rows = works.map(({ name, items, runs }) => {
    const each = (count: string) => runs.map((run) => run[count] / items);
    const [dispatches, uploaded, readbacks] = ['dispatches', 'uploaded', 'readbacks'].map((count) =>
      median(each(count)),
    );
    const counts = [name, items, dispatches.toFixed(1), (uploaded / 1000).toFixed(1), readbacks.toFixed(3)];
    if (!isHardware) return counts;
    return [...counts, withSpread(each('milliseconds')), Math.max(...runs.map((run) => run.longestStep)).toFixed(0)];
  });
  const times = isHardware ? ['ms', 'longest step, ms'] : [];
  printRows(['work', 'items', 'dispatches', 'kB uploaded', 'readbacks', ...times], rows);
  console.log();
}

export async function gpuBench(precisions: string[]) {
  const browser = await withWebGpu(join(ROOT, 'tests/bench/gpu-page.ts'));
  try {
    for (const precision of precisions) print(precision, await browser.call('measure', precision, ROUNDS));
  } finally {
    await browser.close();
  }
}
