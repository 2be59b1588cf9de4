/** A decoder on our own kernels. */
import type { DecoderPlan, LoadedDecoder, Series } from '../loaded';
import { Cache, slotBytesOf } from './cache';
import { DecoderNet } from './decoder-net';
import type { Machine } from './machine';

export async function loadKernelDecoder(
  machine: Machine,
  { model, headModule, precision, weights }: DecoderPlan,
  onShare?: (share: number) => void,
): Promise<LoadedDecoder> {
  const net = new DecoderNet(machine, precision);
  model.describe(net, headModule);
  await net.load(weights, onShare);

  function begin(vectors: readonly Float32Array[] = []): Series {
    const cache = new Cache(machine.heap, net.cacheShape);
    return {
      async run(pass) {
        cache.add(pass.tokens.length);
        const { predicted, states = new Float32Array() } = net.run(pass, cache.places, vectors);
        cache.keep(pass.kept);
        return { logProbs: [], chosen: [], ...predicted, states };
      },
      end: () => cache.free(),
    };
  }

  return { width: net.width, slotBytes: slotBytesOf(net.cacheShape), begin, close: async () => net.free() };
}
