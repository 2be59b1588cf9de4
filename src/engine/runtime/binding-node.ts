/**
 * Makes onnxruntime-node's sessions on a GPU safe to trust. It reports a GPU's errors only within a run, and merely logs
 * the others. So an upload outside a run can fail, and leave a buffer of zeros.
 */
import { crc32 } from 'node:zlib';
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { messageOf } from '../../common/errors';
import { floatsIn } from '../../models/onnx-export/graph-file';
import { bytesOf, withOutputs, type OnnxGraph } from '../onnx/onnx';
import type { OrtModule } from './runtime';

type Fetches = Record<string, Tensor | null>;

function explained(cause: unknown): never {
  // onnxruntime keeps a lost device until the process ends, so this is no crash that a second try would mend.
  if (messageOf(cause).includes('is lost')) throw new Error('the GPU was lost', { cause });
  if (messageOf(cause).includes('Invalid Buffer'))
    throw new Error('a buffer could not be made: out of memory', { cause });
  throw cause;
}

function checksumsOf(graph: Uint8Array, { externalData = [] }: InferenceSession.SessionOptions): Map<string, number> {
  const outside = (externalData as OnnxGraph['externalData']).map(({ path, data }) => [path, data] as const);
  return new Map([...floatsIn(graph), ...outside].map(([name, bytes]) => [name, crc32(bytes)]));
}

export function checkedOrt({ InferenceSession, Tensor, env }: OrtModule): OrtModule {
  async function create(graph: Uint8Array, options: InferenceSession.SessionOptions): Promise<InferenceSession> {
    // A session that leaves its outputs on the GPU uploads its inputs before the run, and ignores any tensors that it
    // is given to write into. Only the graph that allocates a tensor may be one.
    const { preferredOutputLocation, ...others } = options;
    const isAllocator = preferredOutputLocation === 'gpu-buffer';
    // The weights are uploaded as the session is made. So its first run reads them back.
    const unchecked = isAllocator ? new Map<string, number>() : checksumsOf(graph, options);
    const model = withOutputs(graph, [...unchecked.keys()]);
    const session = await InferenceSession.create(model, isAllocator ? options : others).catch(explained);
    const nulls = (names: readonly string[]): Fetches => Object.fromEntries(names.map((name) => [name, null]));
    const everything = nulls(session.outputNames.filter((name) => !unchecked.has(name)));
    const run = session.run.bind(session);

    session.run = (async (feeds, fetches: Fetches = everything) => {
      const results = { ...(await run(feeds, { ...fetches, ...nulls([...unchecked.keys()]) }).catch(explained)) };
      for (const [name, given] of Object.entries(fetches)) {
        if (!given) continue;
        // This is a second handle on the given tensor, which no garbage collector frees.
        results[name]!.dispose();
        results[name] = given;
      }
      for (const [name, checksum] of unchecked) {
        const isWhole = crc32(bytesOf(results[name]!.data as ArrayBufferView)) === checksum;
        if (!isWhole) throw new Error('a weight did not reach the GPU: out of memory');
        unchecked.delete(name);
        delete results[name];
      }
      return results;
    }) as InferenceSession['run'];
    return session;
  }
  return { InferenceSession: { create } as OrtModule['InferenceSession'], Tensor, env };
}
