import { availableParallelism, totalmem } from 'node:os';
import type { DeviceKind } from '../requests/engine';
import { count } from '../words';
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

export async function nodeRuntime(kind: DeviceKind, threads = availableParallelism()): Promise<Runtime> {
  return kind === 'native' ? nativeRuntime(threads) : wasmRuntime(await import('onnxruntime-web'), threads);
}
