/** Our own WASM kernels in Chromium: one matrix product alone, and where the time of a perplexity pass goes. */
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { once } from '../../../src/data/files';
import { sum } from '../../../src/common/numbers';
import { ROOT, scratch } from '../../support/paths';
import { printRows, withSpread } from '../figures';
import { inIsolatedPage } from '../isolated-page';

const CORES = availableParallelism();
const SHAPE = { rows: 256, columns: 576, width: 1536 };
const BITS = { f32: undefined, q8: 8, q4: 4 };
const SMOLLM2_135M = {
  ...{ model_type: 'llama', vocab_size: 49152, hidden_size: 576, intermediate_size: 1536, num_hidden_layers: 30 },
  ...{ num_attention_heads: 9, num_key_value_heads: 3 },
};

const bundled = once(async () => {
  const lib = { entry: join(ROOT, 'tests/bench/pages/kernels-worker.js'), formats: ['es'], fileName: 'kernels-worker' };
  const outDir = scratch();
  await build({ configFile: false, logLevel: 'error', publicDir: false, build: { lib, outDir } });
  return outDir;
});

const inWorker = async (order: object) => inIsolatedPage('kernels.js', { threads: CORES, ...order }, await bundled());

async function gigaflops(change: object) {
  const order = { ...SHAPE, ...change };
  return ((await inWorker(order)) * 2 * order.rows * order.columns * order.width) / 1e9;
}

/** In GFLOP/s, with all cores. */
export const wasmPeak = (precision = 'q8') => gigaflops({ bits: BITS[precision] });

export async function kernelsBench(rounds: number) {
  const layouts = { 'all threads': {}, 'one thread': { threads: 1 }, 'all threads, 16 rows': { rows: 16 } };
  const rows = [];
  for (const [name, layout] of Object.entries(layouts)) {
    const rates = Object.values(BITS).map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [column, bits] of Object.values(BITS).entries())
        rates[column].push(await gigaflops({ ...layout, bits }));
    }
    rows.push([name, ...rates.map(withSpread)]);
  }
  console.log(
    `GFLOP/s of a ${Object.values(SHAPE).join('×')} product: the median of ${rounds}, then lowest to highest.\n`,
  );
  printRows(['our kernels', ...Object.keys(BITS)], rows);

  const { seconds, total } = await inWorker({ config: SMOLLM2_135M, precision: 'q8', documents: 3, tokens: 512 });
  console.log(`\nThree documents of 512 tokens through SmolLM2-135M's shape at q8 take ${total.toFixed(2)} s.\n`);
  printRows(
    ['kernel', 'share'],
    Object.entries({ ...seconds, 'outside the kernels': total - sum(Object.values(seconds)) })
      .sort(([, a], [, b]) => b - a)
      .map(([name, own]) => [name, `${((100 * own) / total).toFixed(1)}%`]),
  );
}
