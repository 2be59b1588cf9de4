/** The ready-made WASM runtimes on one matrix product of SmolLM2-135M's, in Chromium. */
import { availableParallelism } from 'node:os';
import { scratch } from '../support/paths';
import { write } from '../support/studies';
import { printRows, withSpread } from './figures';
import { inIsolatedPage } from './isolated-page';
import { productGraph } from './product';

const SHAPE = { rows: 256, columns: 576, width: 1536 };
const CORES = availableParallelism();

const RUNTIMES = {
  'onnxruntime-web, shared threads': { workers: 1, threads: CORES },
  'onnxruntime-web, one worker a core': { workers: CORES, threads: 1 },
  'onnxruntime-web, one thread alone': { workers: 1, threads: 1 },
};

function writeGraph(precision: 'f32' | 'q8') {
  const [folder, { model, externalData }] = [scratch(), productGraph(SHAPE.columns, SHAPE.width, precision)];
  write('model.onnx', model, folder);
  for (const { path, data } of externalData) write(path, data, folder);
  return { folder, weights: externalData.map(({ path }) => path) };
}

export async function runtimesBench(rounds: number) {
  const graphs = [writeGraph('f32'), writeGraph('q8')];
  const rows = [
    ...Object.entries(RUNTIMES).map(([name, layout]) => ({
      name,
      cells: graphs.map(({ folder, weights }) => ({
        folder,
        order: { runtime: 'onnxruntime', ...layout, weights },
        rates: [],
      })),
    })),
    { name: 'jax-js, its own threads', cells: [{ folder: scratch(), order: { runtime: 'jax' }, rates: [] }] },
  ];
  for (let round = 0; round < rounds; round++) {
    for (const { folder, order, rates } of rows.flatMap(({ cells }) => cells)) {
      const productsASecond = await inIsolatedPage('products.js', { ...order, ...SHAPE }, folder);
      rates.push((productsASecond * 2 * SHAPE.rows * SHAPE.columns * SHAPE.width) / 1e9);
    }
  }
  console.log(
    `GFLOP/s of a ${Object.values(SHAPE).join('×')} product on WASM: the median of ${rounds}, then lowest to highest.`,
  );
  console.log('Each worker has a whole product and its own copy of the weights, and their rates are added.\n');
  printRows(
    ['runtime', 'float32', '8-bit MatMulNBits'],
    rows.map(({ name, cells }) => [name, ...graphs.map((_, graph) => withSpread(cells[graph]?.rates ?? []))]),
  );
}
