import { availableParallelism, totalmem } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { DeviceKind } from '../requests/engine';
import { count } from '../words';
import { help, type HelperOrder } from './cpu/helper';
import { Machine } from './cpu/machine';
import { wasmRuntime, type OrtModule, type Runtime } from './runtime';

async function nativeRuntime(threads: number): Promise<Runtime> {
  const ort = (await import('onnxruntime-node').catch(() => {
    throw new Error('onnxruntime-node is not installed; "npm install --ignore-scripts onnxruntime-node" adds it');
  })) as OrtModule;
  return {
    ort,
    device: { kind: 'native', detail: count(threads, 'thread'), runtime: `onnxruntime-node ${ort.env.versions.node}` },
    sessionOptions: { executionProviders: ['cpu'], intraOpNumThreads: threads },
    passTokens: 256,
    answersAtOnce: 16,
    extraCacheBytes: 512e6,
    // Loading holds three copies for a moment: ours, onnxruntime's and its repacked one.
    expandableBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity) / 6,
  };
}

function startHelper(workerData: HelperOrder): void {
  const script = `(${help})(require('node:worker_threads').workerData)`;
  // The machine reports a helper's failure.
  new Worker(script, { eval: true, execArgv: [], workerData }).on('error', () => {}).unref();
}

/** One for the process, so that each stage takes the memory and the threads of the one before. */
let machine: Machine | undefined;

export async function nodeRuntime(kind: DeviceKind): Promise<Runtime> {
  const threads = availableParallelism();
  if (kind === 'native') return nativeRuntime(threads);
  machine ??= new Machine(threads, startHelper);
  return wasmRuntime(machine, () => import('onnxruntime-web'));
}
