/** Compresses onnxruntime's WebGPU build, which as it comes is larger than some hosts allow a file to be. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Plugin } from 'vite';

const SOURCE = 'onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm';
/** It does not end in `.gz`, because some hosts would then have the browser unpack it and others would not. */
const BUILT = 'build/ort-webgpu.wasm.gzip';

export const gpuRuntime = (): Plugin => ({
  name: 'gpu-runtime',
  buildStart(): void {
    mkdirSync(dirname(BUILT), { recursive: true });
    writeFileSync(BUILT, gzipSync(readFileSync(createRequire(import.meta.url).resolve(SOURCE))));
  },
});
