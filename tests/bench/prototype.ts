/** How long the prototype beside the reference studies takes to load a checkpoint. */
import { execFile } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT, scratch, SHARED } from '../support/paths';

/** Seconds of reading, rounding and making the session: natively, and on WASM in Chromium. */
export async function prototypeLoading(model: string, precision: string) {
  // It builds its page where it lies.
  const copy = scratch();
  cpSync(join(SHARED, 'probe'), copy, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const settings = {
    model,
    on: 'node,wasm',
    quant: precision,
    threads: availableParallelism(),
    gpu: 'none',
    tokens: 8,
    reps: 1,
    decode: 0,
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const { stdout } = await promisify(execFile)(process.execPath, [join(copy, 'run.js'), 'bench', ...flags]);
  const [cli, chromium] = stdout
    .trim()
    .split('\n')
    .map((line) => {
      const { readMs, quantizeMs, sessionMs } = JSON.parse(line);
      return (readMs + quantizeMs + sessionMs) / 1000;
    });
  return { loading: { cli, chromium } };
}
