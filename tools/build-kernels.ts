/** Compiles src/engine/cpu/kernels to build/kernels.js, which the source imports as "#kernels". */
import { mkdirSync, writeFileSync } from 'node:fs';
import asc from 'assemblyscript/asc';
import binaryen from 'assemblyscript/binaryen';
import type { Transform } from 'assemblyscript/transform';

const PAGES_IN_4_GB = '65536';
/** It is about vectors that pass to JavaScript, and none does. */
const VECTOR_WARNING = '112';
/** In binaryen's nodes. A call saves every vector register, so no inner loop may hold one. */
const LARGEST_INLINED = 300;

const OPTIONS = [
  ...['src/engine/cpu/kernels/threads.ts', '--outFile', 'kernels.wasm', '--disableWarning', VECTOR_WARNING],
  ...[
    '--runtime',
    'stub',
    '--importMemory',
    '--sharedMemory',
    '--initialMemory',
    '1',
    '--maximumMemory',
    PAGES_IN_4_GB,
  ],
];

/** Loops keep functions of their own, in which the browser has all registers to give them. */
function optimise(module: binaryen.Module): void {
  binaryen.setOptimizeLevel(3);
  binaryen.setFlexibleInlineMaxSize(LARGEST_INLINED);
  binaryen.setAlwaysInlineMaxSize(LARGEST_INLINED / 4);
  binaryen.setOneCallerInlineMaxSize(0);
  module.optimize();
}

async function compile(features: string): Promise<string> {
  let binary = '';
  const { error } = await asc.main([...OPTIONS, '--enable', features], {
    stderr: process.stderr,
    transforms: [{ afterCompile: optimise } as Transform],
    writeFile: (_, contents) => void (binary = Buffer.from(contents).toString('base64')),
  });
  if (error) throw error;
  return binary;
}

const [relaxed, plain] = [await compile('threads,simd,relaxed-simd'), await compile('threads,simd')];
mkdirSync('build', { recursive: true });
writeFileSync('build/kernels.js', `export const relaxed = '${relaxed}';\nexport const plain = '${plain}';\n`);
