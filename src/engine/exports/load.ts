/** Loads an export's graph on a device, and refuses one that is not a decoder with a cache. */
import type { InferenceSession } from 'onnxruntime-web';
import { CHUNK_BYTES, type Bytes } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { sum } from '../../common/numbers';
import { quotedList } from '../../common/words';
import { isOutOfMemory } from '../faults';
import type { OrtRuntime } from '../runtime/runtime';
import type { ReadFile } from '../../models/weights/weights';
import type { ExportBlueprint, ExportFile, ExportGraph } from '../../models/onnx-export/export';
import { keepActivationsExact, roundsActivations } from '../../models/onnx-export/graph-file';

export interface LoadedGraph {
  session: InferenceSession;
  roundsActivations: boolean;
}

const CACHE_INPUT = /^past_key_values\.\d+\.(key|value)$/;
const OTHER_INPUTS = ['input_ids', 'attention_mask', 'position_ids', 'num_logits_to_keep', 'use_cache_branch'];

export const presentOf = (past: string): string => past.replace('past_key_values', 'present');

export const cacheInputs = ({ inputNames }: InferenceSession): string[] =>
  inputNames.filter((name) => CACHE_INPUT.test(name));

async function readAll(
  files: readonly ExportFile[],
  read: ReadFile,
  onShare?: (share: number) => void,
): Promise<Bytes[]> {
  const total = sum(files.map(({ size }) => size));
  const contents: Bytes[] = [];
  let done = 0;
  for (const { file, size } of files) {
    const bytes = new Uint8Array(size);
    for (let start = 0; start < size; start += CHUNK_BYTES) {
      const chunk = await read(file, start, Math.min(size, start + CHUNK_BYTES));
      bytes.set(chunk, start);
      onShare?.((done += chunk.length) / total);
    }
    contents.push(bytes);
  }
  return contents;
}

/** onnxruntime has only words for what went wrong. Any other error is the device's, and the next device is tried. */
function loadFault(error: unknown, { label, graph }: ExportGraph): unknown {
  // Such as "Failed to allocate external initializer buffer".
  if (isOutOfMemory(error)) return error;
  const message = messageOf(error);
  if (/external (data|initializer)/i.test(message)) {
    return new InputError(
      `${label}: the file with its weights is missing or cut off. Copy ${graph.name}_data, and any numbered parts ` +
        'of it, into the same folder.',
    );
  }
  if (!/protobuf|invalid (model|graph)|registered/i.test(message)) return error;
  return new InputError(
    `${label}: onnxruntime cannot read this graph (${message.split('\n')[0]!.slice(-160)}). ` +
      'Copy or export it again.',
  );
}

function signatureFault(session: InferenceSession): string | undefined {
  if (!session.outputNames.includes('logits')) return 'it has no output "logits"';
  if (session.outputMetadata.some((output) => output.isTensor && output.type === 'float16')) {
    return 'it computes in float16, which can overflow unnoticed';
  }
  const unknown = session.inputNames.filter((name) => !CACHE_INPUT.test(name) && !OTHER_INPUTS.includes(name));
  if (unknown.length > 0) return `it needs ${quotedList(unknown.slice(0, 3))}, which Ebbline does not supply`;
  const cache = cacheInputs(session);
  const hasCache = cache.length > 0 && cache.every((name) => session.outputNames.includes(presentOf(name)));
  return hasCache ? undefined : 'it keeps no key-value cache';
}

interface Loading {
  onShare?(share: number): void;
  keepsOutputsOnGpu?: boolean;
  isHashed?: boolean;
}

export async function loadSession(
  runtime: OrtRuntime,
  blueprint: ExportGraph,
  read: ReadFile,
  { onShare, keepsOutputsOnGpu, isHashed }: Loading = {},
): Promise<LoadedGraph & { hash?: string }> {
  const [graph, ...data] = (await readAll([blueprint.graph, ...blueprint.data], read, onShare)) as [Bytes, ...Bytes[]];
  const hash = isHashed ? (await Promise.all([graph, ...data].map(sha256))).join() : undefined;
  keepActivationsExact(graph);
  const isDynamic = roundsActivations(graph);
  const isGpu = runtime.device.kind === 'webgpu';
  // Each product would travel to one core and back, which is slower than WASM on all cores.
  if (isGpu && isDynamic) throw new Error('it has no kernels for an int8 export');

  const externalData = data.map((bytes, index) => ({ path: blueprint.data[index]!.name, data: bytes }));
  const session = await runtime.ort.InferenceSession.create(graph, {
    ...runtime.sessionOptions,
    // This also lifts WebGPU's ban on CPU nodes, which an export needs for its arithmetic on shapes.
    // Without the option, int8 products saturate on x86 processors that lack VNNI.
    extra: { session: { x64quantprecision: '1' } },
    externalData,
    logSeverityLevel: 4,
    enableMemPattern: false,
    ...(isGpu && keepsOutputsOnGpu && { preferredOutputLocation: 'gpu-buffer' }),
  }).catch((error: unknown) => {
    throw loadFault(error, blueprint);
  });
  // The session has its own copy, and onnxruntime may hold on to the options.
  externalData.length = 0;
  return { session, roundsActivations: isDynamic, hash };
}

export async function loadGraph(
  runtime: OrtRuntime,
  blueprint: ExportBlueprint,
  read: ReadFile,
  onShare?: (share: number) => void,
): Promise<LoadedGraph> {
  const loaded = await loadSession(runtime, blueprint, read, { onShare, keepsOutputsOnGpu: true });
  const fault = signatureFault(loaded.session);
  if (!fault) return loaded;
  await loaded.session.release();
  throw new InputError(
    `${blueprint.label}: ${fault}. Export the model in float32 for the task text-generation-with-past, or use its ` +
      'safetensors checkpoint.',
  );
}
