/** Makes onnxruntime-node's sessions on a GPU behave as onnxruntime-web's do, so that one backend serves both. */
import type { InferenceSession } from 'onnxruntime-web';
import { messageOf } from '../../common/errors';
import type { OrtModule } from './runtime';

type Options = InferenceSession.SessionOptions;

/**
 * The binding cannot download an output, so the summary must come back with the run. And a session that leaves any
 * new output on the GPU ignores the tensors that it is given to write into. Fused attention needs those, so the few
 * rows that a convolution beside it holds go through the CPU.
 */
function withLocations(graph: Uint8Array, { preferredOutputLocation: wanted, ...options }: Options): Options {
  if (!wanted || Buffer.from(graph).includes('GroupQueryAttention')) return options;
  return { ...options, preferredOutputLocation: typeof wanted === 'string' ? wanted : { ...wanted, summary: 'cpu' } };
}

/** A buffer that could not be allocated is only logged, and then fails the first run that uses it. */
function explained(error: unknown): never {
  if (/Invalid Buffer/.test(messageOf(error))) throw new Error('the GPU is out of memory', { cause: error });
  throw error;
}

export function asOnTheWeb({ InferenceSession, Tensor, env }: OrtModule): OrtModule {
  async function create(graph: Uint8Array, options: Options): Promise<InferenceSession> {
    const session = await InferenceSession.create(graph, withLocations(graph, options)).catch(explained);
    const run = session.run.bind(session);
    session.run = (async (feeds, fetches: InferenceSession.NullableOnnxValueMapType = {}) => {
      const results = { ...(await run(feeds, fetches).catch(explained)) };
      for (const [name, given] of Object.entries(fetches)) {
        if (!given) continue;
        // This is a second handle on the given tensor, which no garbage collector frees.
        results[name]!.dispose();
        results[name] = given;
      }
      return results;
    }) as InferenceSession['run'];
    return session;
  }
  return { InferenceSession: { create } as OrtModule['InferenceSession'], Tensor, env };
}
