/** Loads an export's graphs into onnxruntime, and releases them together. */
import type { InferenceSession } from 'onnxruntime-web';
import { CHUNK_BYTES, type Bytes } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { sum } from '../../common/numbers';
import type { ExportGraph } from '../../models/checkpoint';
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

  constructor(
    readonly runtime: OrtRuntime,
    readonly read: ReadFile,
    private readonly onShare?: (share: number) => void,
  ) {}

  async load(
    part: ExportGraph,
    options: { showsProgress?: boolean; keepsOutputsOnGpu?: boolean; isHashed?: boolean } = {},
  ): Promise<{ session: InferenceSession; isDynamic: boolean; hash?: string }> {
    const [graph, ...data] = (await this.readAll([part.graph, ...part.data], options.showsProgress)) as [
      Bytes,
      ...Bytes[],
    ];
    const hash = options.isHashed ? (await Promise.all([graph, ...data].map(sha256))).join() : undefined;
    keepActivationsExact(graph);
    const isDynamic = isDynamicallyQuantized(graph);
    const isGpu = this.runtime.device.kind === 'webgpu';
    // Every matrix product would fall back to one CPU core, which is slower than WASM on all cores.
    if (isGpu && isDynamic) throw new Error('it has no kernels for an int8 export');

    const externalData = data.map((bytes, index) => ({ path: part.data[index]!.name, data: bytes }));
    const session = await this.runtime.ort.InferenceSession.create(graph, {
      ...this.runtime.sessionOptions,
      // Without this option, int8 products saturate on x86 processors that lack VNNI.
      // Replacing `extra` also lifts our ban on CPU nodes under WebGPU, which an export needs to compute shapes.
      extra: { session: { x64quantprecision: '1' } },
      externalData,
      logSeverityLevel: 4,
      enableMemPattern: false,
      ...(isGpu && options.keepsOutputsOnGpu && { preferredOutputLocation: 'gpu-buffer' }),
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

  private async readAll(files: readonly FileHandle[], showsProgress = false): Promise<Bytes[]> {
    const total = sum(files.map(({ size }) => size));
    const contents = files.map(({ size }) => new Uint8Array(size));
    let done = 0;
    for (const [index, { file, size }] of files.entries()) {
      for (let start = 0; start < size; start += CHUNK_BYTES) {
        const chunk = await this.read(file, start, Math.min(size, start + CHUNK_BYTES));
        contents[index]!.set(chunk, start);
        if (showsProgress) this.onShare?.((done += chunk.length) / total);
      }
    }
    return contents;
  }
}
