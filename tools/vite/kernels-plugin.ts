/** Compiles src/engine/wasm/kernels to build/kernels.js, which the source imports as "#kernels". */
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Transform } from 'assemblyscript/transform';
import type { Plugin } from 'vite';

const SOURCES = 'src/engine/wasm/kernels';
const BUILT = 'build/kernels.js';

const PAGES_IN_4_GB = '65536';
/** Every thread writes the module's constants anew as it starts, so they lie beyond a job's arguments. */
const FIRST_CONSTANT = '4096';
/** It is about vectors that pass to JavaScript, and none does. */
const VECTOR_WARNING = '112';
/** In binaryen's nodes. A call saves every vector register, so no inner loop may hold one. */
const LARGEST_INLINED = 300;

const OPTIONS = [
  ...[`${SOURCES}/threads.ts`, '--outFile', 'kernels.wasm', '--disableWarning', VECTOR_WARNING, '--runtime', 'stub'],
  ...['--importMemory', '--sharedMemory', '--initialMemory', '1', '--maximumMemory', PAGES_IN_4_GB],
  ...['--memoryBase', FIRST_CONSTANT],
];

/** As base64. */
async function compile(features: string): Promise<string> {
  const { default: asc } = await import('assemblyscript/asc');
  const { default: binaryen } = await import('assemblyscript/binaryen');
  // Loops keep functions of their own, in which the browser has all registers to give them.
  const afterCompile: Transform['afterCompile'] = (module) => {
    binaryen.setOptimizeLevel(3);
    binaryen.setFlexibleInlineMaxSize(LARGEST_INLINED);
    binaryen.setAlwaysInlineMaxSize(LARGEST_INLINED / 4);
    binaryen.setOneCallerInlineMaxSize(0);
    module.optimize();
  };
  let binary = '';
  const { error } = await asc.main([...OPTIONS, '--enable', features], {
    stderr: process.stderr,
    transforms: [{ afterCompile } as Transform],
    writeFile: (_, contents) => void (binary = Buffer.from(contents).toString('base64')),
  });
  if (error) throw error;
  return binary;
}

const changedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export const kernels = (): Plugin => ({
  name: 'kernels',
  async buildStart(): Promise<void> {
    const inputs = [import.meta.filename, ...readdirSync(SOURCES).map((name) => join(SOURCES, name))];
    if (inputs.every((path) => changedAt(path) < changedAt(BUILT))) return;
    const [relaxed, plain] = [await compile('threads,simd,relaxed-simd'), await compile('threads,simd')];
    mkdirSync(dirname(BUILT), { recursive: true });
    writeFileSync(BUILT, `export const relaxed = '${relaxed}';\nexport const plain = '${plain}';\n`);
  },
});
