/** This folder runs ready-made ONNX exports, one request at a time, with the same text rules as the main engine. */
import type { ExportBlueprint } from '../../models/checkpoint';
import type { ReadFile } from '../../models/weights/weights';
import type { Engine } from '../../requests/engine';
import { checkDevice } from '../known-answer';
import { forgetKept } from '../onnx/load';
import type { OrtRuntime } from '../runtime/runtime';
import { openDecoder } from './decoder';
import { GraphLoader } from './load';
import { openVision } from './vision';

export async function openExportEngine(
  runtime: OrtRuntime,
  blueprint: ExportBlueprint,
  read: ReadFile,
  onShare?: (share: number) => void,
): Promise<Engine> {
  await checkDevice(runtime, blueprint.precision);
  await forgetKept();
  const loader = new GraphLoader(runtime, blueprint, read, onShare);
  const respond = await (blueprint.vision ? openVision : openDecoder)(loader).catch(async (error: unknown) => {
    await loader.release();
    throw error;
  });
  return {
    device: runtime.device,
    async answer(requests, onStep, images) {
      for (const [index, request] of requests.entries()) {
        const shareAt = (own: number): number => (index + own) / requests.length;
        const response = await respond(request, images!, (own) => onStep({ finished: [], share: shareAt(own) }));
        await onStep({ finished: [{ index, response }], share: shareAt(1) });
      }
    },
    close: () => loader.release(),
  };
}
