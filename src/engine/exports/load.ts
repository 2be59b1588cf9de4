/** Loads an export's graphs into onnxruntime, and releases them together. */
import type { InferenceSession } from 'onnxruntime-web';
import { CHUNK_BYTES, type Bytes } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { bytesOfExport, type ExportBlueprint, type ExportGraph } from '../../models/checkpoint';
import type { FileHandle } from '../../models/files';
import { isDynamicallyQuantized, keepActivationsExact } from '../../models/onnx-export/graph-file';
import type { ReadFile } from '../../models/weights/weights';
import type { Images } from '../../requests/engine';
import type { Request, Response } from '../../requests/requests';
import { isOutOfMemory } from '../faults';
import type { OrtRuntime } from '../runtime/runtime';

/** What a loaded export does. `onShare` reports the progress within one request. */
export type Respond = (
  request: Request,
  images: Images,
  onShare: (share: number) => Promise<void>,
) => Promise<Response>;

/** Only its message shows whether onnxruntime blames the files. Any other error is the device's, so the next is tried. */
function loadFault(error: unknown, { label, graph }: ExportGraph): unknown {
  // "Failed to allocate external initializer buffer" is not about a missing file.
  if (isOutOfMemory(error)) return error;
  const message = messageOf(error);
  if (/external (data|initializer)/i.test(message)) {
    return new InputError(
      `${label}: the file with its weights is missing or cut off. Copy ${graph.name}_data, and any numbered parts ` +
        'of it, into the same folder.',
    );
  }
  if (!/protobuf|invalid (model|graph)|registered/i.test(message)) return error;
  const cause = message.split('\n')[0]!.slice(-160);
  return new InputError(`${label}: onnxruntime cannot read this graph (${cause}). Copy or export it again.`);
}

export class GraphLoader {
  private readonly sessions: InferenceSession[] = [];
  private bytesRead = 0;

  constructor(
    readonly runtime: OrtRuntime,
    readonly blueprint: ExportBlueprint,
    readonly read: ReadFile,
    private readonly onShare?: (share: number) => void,
  ) {}

  /** The vision tower comes with a hash, since it is part of the key of each image's cached encoding. */
  async load(part: ExportGraph): Promise<{ session: InferenceSession; isDynamic: boolean; hash: string }> {
    const { vision } = this.blueprint;
    const graph = await this.readWhole(part.graph);
    const externalData: { path: string; data: Bytes }[] = [];
    for (const file of part.data) externalData.push({ path: file.name, data: await this.readWhole(file) });
    const hashed = part === vision?.tower ? [graph, ...externalData.map(({ data }) => data)] : [];
    const hash = (await Promise.all(hashed.map(sha256))).join();
    keepActivationsExact(graph);
    const isDynamic = isDynamicallyQuantized(graph);
    const isGpu = this.runtime.device.kind === 'webgpu';
    // Every matrix product would fall back to one CPU core, which is slower than WASM on all cores.
    if (isGpu && isDynamic) throw new Error('it has no kernels for an int8 export');

    const session = await this.runtime.ort.InferenceSession.create(graph, {
      ...this.runtime.sessionOptions,
      // Without this option, int8 products saturate on x86 processors that lack VNNI.
      // Replacing `extra` also lifts our ban on CPU nodes under WebGPU, which an export needs to compute shapes.
      extra: { session: { x64quantprecision: '1' } },
      externalData,
      logSeverityLevel: 4,
      enableMemPattern: false,
      // Our own decoding loop can keep the KV cache on the GPU between passes.
      ...(isGpu && !vision && { preferredOutputLocation: 'gpu-buffer' }),
    }).catch((error: unknown) => {
      throw loadFault(error, part);
    });
    // The session has its own copy of the weights, and onnxruntime may keep the options alive.
    externalData.length = 0;
    this.sessions.push(session);
    return { session, isDynamic, hash };
  }

  async release(): Promise<void> {
    for (const session of this.sessions) await session.release();
  }

  private async readWhole({ file, size }: FileHandle): Promise<Bytes> {
    const bytes = new Uint8Array(size);
    for (let start = 0; start < size; start += CHUNK_BYTES) {
      const chunk = await this.read(file, start, Math.min(size, start + CHUNK_BYTES));
      bytes.set(chunk, start);
      this.bytesRead += chunk.length;
      this.onShare?.(this.bytesRead / bytesOfExport(this.blueprint));
    }
    return bytes;
  }
}
