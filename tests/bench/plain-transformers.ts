/** Plain transformers.js in Chromium, on an ONNX export of a study's first stage. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../support/paths';
import { inspect } from './arithmetic';
import { inIsolatedPage } from './isolated-page';

/** By task. All items would take a quarter of an hour, so the time of the first ones is scaled by tokens. */
const LEADING_ITEMS = { 'arc-de': 1, 'arc-easy-en': 8 };

function exportOf(model: string, python: () => string) {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ebbline-bench', model);
  if (existsSync(join(folder, 'config.json'))) return folder;
  execFileSync(python(), [join(ROOT, 'tools/bench_export.py'), model, folder], { stdio: 'pipe', maxBuffer: 1e8 });
  return folder;
}

/** Its `q8` is its own default on WASM, dynamic int8. */
export async function inPlainTransformers(study, python: () => string) {
  const { requests } = await inspect(study);
  const order = {
    dtype: study.precision === 'f32' ? 'fp32' : study.precision,
    threads: availableParallelism(),
    tasks: Object.entries(LEADING_ITEMS).map(([task, items]) => ({ requests: requests[task], items })),
  };
  const subsets = await inIsolatedPage('plain-transformers.js', order, exportOf(study.stages[0].model, python));
  return {
    tasks: Object.keys(LEADING_ITEMS),
    seconds: [subsets.map(({ seconds, tokens, allTokens }) => (seconds * allTokens) / tokens)],
    subsets,
  };
}
