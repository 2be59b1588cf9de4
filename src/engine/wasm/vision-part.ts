/** A tower or a connector on our own kernels. */
import type { Precision } from '../../requests/engine';
import type { VisionPart } from '../../models/architectures/net';
import { notANumber } from '../faults';
import type { LoadedVisionPart } from '../loaded';
import type { Weights } from '../../models/weights/weights';
import { allFinite } from '../../models/weights/widen';
import type { Machine } from './machine';
import { VisionKernelNet } from './vision-net';

export async function loadKernelVisionPart(
  machine: Machine,
  part: VisionPart,
  weights: Weights,
  precision: Precision,
): Promise<LoadedVisionPart> {
  const net = new VisionKernelNet(machine, precision);
  part.describe(net);
  await net.load(weights);
  return {
    async run(vectors) {
      const emitted = net.run(vectors);
      if (!allFinite(emitted)) throw notANumber('a vector for an image');
      return emitted;
    },
    close: async () => net.free(),
  };
}
