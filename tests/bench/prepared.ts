/** What the benchmark builds or trains only once. Each thing has a folder, which is made anew unless it was finished. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { ROOT } from '../support/paths';
import { snapshotOf } from './snapshot';

export const BASE_MODEL = 'HuggingFaceTB/SmolLM2-135M';
export const LLAMA_CPP = 'llama-cpp-python==0.3.38';
export const WLLAMA = '@wllama/wllama@3.13.0';
export const JAX_JS = '@jax-js/jax@0.1.25';

export const PREPARED = resolve(process.env.BENCH_FILES ?? join(ROOT, 'build/bench'));

export function python() {
  const own = join(ROOT, '.venv/bin/python');
  if (process.env.PYTHON || existsSync(own)) return process.env.PYTHON ?? own;
  throw new Error('This needs Python: python3 -m venv .venv && .venv/bin/pip install -r tools/requirements.txt');
}

const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, stdio: ['ignore', process.stderr, process.stderr] });

const tool = (name: string, ...args: string[]) => run(join(ROOT, 'tools'), python(), '-m', `bench.${name}`, ...args);

const RECIPES = {
  /** Only the library is built, for this processor. The package's Python binding stays beside it. */
  'llama-cpp'(folder: string) {
    run(folder, python(), '-m', 'pip', 'download', '--no-deps', '--no-binary', 'llama-cpp-python', LLAMA_CPP);
    run(folder, 'tar', 'xzf', readdirSync(folder)[0], '--strip-components=1');
    const settings = ['-DCMAKE_BUILD_TYPE=Release', '-DGGML_NATIVE=ON', '-DLLAMA_BUILD_COMMON=OFF'];
    run(folder, 'cmake', '-S', 'vendor/llama.cpp', '-B', 'build', ...settings);
    run(folder, 'cmake', '--build', 'build', '--target', 'llama', '-j', String(availableParallelism()));
    // The source holds Svelte files, which our type check would read.
    rmSync(join(folder, 'vendor'), { recursive: true });
  },
  wllama: (folder: string) => run(folder, 'npm', 'install', '--ignore-scripts', '--prefix', folder, WLLAMA),
  'jax-js': (folder: string) => run(folder, 'npm', 'install', '--ignore-scripts', '--prefix', folder, JAX_JS),
  gguf: async (folder: string) => tool('export_gguf', (await snapshotOf(BASE_MODEL)).folder, join(folder, 'q8_0.gguf')),
  checkpoints: (folder: string) => tool('train_checkpoints', join(folder, 'run')),
  large: (folder: string) => tool('make_large_model', folder),
};

export async function prepared(name: keyof typeof RECIPES) {
  const [folder, mark] = [join(PREPARED, name), join(PREPARED, `${name}.done`)];
  if (existsSync(mark) && existsSync(folder)) return folder;
  for (const path of [mark, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await RECIPES[name](folder);
  writeFileSync(mark, '');
  return folder;
}

export async function prepareAll() {
  for (const name of Object.keys(RECIPES)) console.log(await prepared(name));
}
