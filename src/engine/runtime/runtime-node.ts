import { once } from 'node:events';
import { availableParallelism, totalmem } from 'node:os';
import { Worker } from 'node:worker_threads';
import { optionalDependencies } from '../../../package.json';
import type { DeviceKind } from '../../requests/engine';
import { count } from '../../common/words';
import { help, type HelperOrder } from '../wasm/helper';
import { fastestMachine, type Machine } from '../wasm/machine';
import { WASM_BYTES, type Capacity } from './capacity';
import { ortRuntime, wasmRuntime, type OrtModule, type Runtime } from './runtime';
import { nativeGpuRuntime } from './webgpu-node';

const NATIVE_PACKAGE = `onnxruntime-node@${optionalDependencies['onnxruntime-node']}`;
/** Weights may take this share of the machine's memory as float32, which leaves room for the KV cache and other programs. */
const DEQUANTIZED_SHARE = 0.4;

/** The machine's or its container's whole memory. What is free now may have changed by the time a model loads. */
const machineBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

export async function nativeOrt(): Promise<OrtModule> {
  // Otherwise onnxruntime stores an id for the device, and reports each session to its makers.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return (await import('onnxruntime-node').catch(() => {
    throw new Error(`onnxruntime-node is missing; "npm install --ignore-scripts ${NATIVE_PACKAGE}" adds it`);
  })) as OrtModule;
}

export async function nodeCapacity(kind: DeviceKind): Promise<Capacity> {
  if (kind === 'wasm') return { bytes: Math.min(machineBytes(), WASM_BYTES) };
  // A GPU's memory is not reported. But all weights are held in the machine's before they are uploaded.
  await nativeOrt();
  return { bytes: machineBytes() };
}

async function nativeRuntime(threads: number): Promise<Runtime> {
  const ort = await nativeOrt();
  return ortRuntime({
    ort,
    device: { kind: 'native', detail: count(threads, 'thread'), runtime: `onnxruntime-node ${ort.env.versions.node}` },
    sessionOptions: { executionProviders: ['cpu'], intraOpNumThreads: threads },
    passTokens: 256,
    answersAtOnce: 16,
    extraCacheBytes: 512e6,
    dequantizedBytes: DEQUANTIZED_SHARE * machineBytes(),
  });
}

async function startHelper(workerData: HelperOrder): Promise<void> {
  const script = `(${help})(require('node:worker_threads').workerData)`;
  const worker = new Worker(script, { eval: true, execArgv: [], workerData });
  await once(worker, 'online');
  // From here on, `Machine.run` reports a thread's failure.
  worker.on('error', () => {}).unref();
}

/** The process has one, so that each stage reuses the memory and the threads of the one before. */
let machine: Promise<Machine> | undefined;

export const nodeMachine = (): Promise<Machine> =>
  (machine ??= fastestMachine().withThreads(availableParallelism(), startHelper));

async function newRuntime(kind: DeviceKind): Promise<Runtime> {
  if (kind === 'native') return nativeRuntime(availableParallelism());
  if (kind === 'webgpu') return nativeGpuRuntime(await nativeOrt());
  return wasmRuntime(await nodeMachine(), () => import('onnxruntime-web'));
}

/** The process has one of each kind, so that a stage finds what the one before left loaded. */
const runtimes: Partial<Record<DeviceKind, Promise<Runtime>>> = {};

export const nodeRuntime = (kind: DeviceKind): Promise<Runtime> => (runtimes[kind] ??= newRuntime(kind));
