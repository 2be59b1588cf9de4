/** The command line's platform: the disk, the standard Hugging Face cache, and onnxruntime in this process. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { diskFiles, lessonsOnDisk } from '../data/disk-node';
import { hubFolder } from '../data/remote/hub';
import { combineSources } from '../data/sources';
import { nodeCapacity } from '../engine/runtime/capacity-node';
import { startEngine } from '../engine/start';
import { nodeRuntime } from '../engine/runtime/runtime-node';
import type { DeviceKind, Engine, Step } from '../requests/engine';
import type { Platform } from '../run/platform';
import { downloadFolders } from '../store/downloads-node';
import { openResponseFolder } from '../store/responses-node';
import { hubSettings, userCache } from './hub-settings';
import type { Lendable } from './server/files-api';

/** Fixed, since the browser's storage belongs to the port. */
export const DEFAULT_PORT = 7311;

/** This code runs from lib/, beside the built page. */
export const SITE = fileURLToPath(new URL('../dist', import.meta.url));

export const lessonFiles = lessonsOnDisk(join(SITE, 'lessons'));

export const defaultCache = (): string => join(userCache(), 'ebbline');

/** `root` is the folder that paths are relative to. */
export function nodeFiles(root: string, cache: string): Omit<Lendable, 'study'> {
  const settings = hubSettings();
  const pageToken = new AsyncLocalStorage<string | undefined>();
  const access = {
    ...settings,
    get token() {
      return pageToken.getStore() ?? settings.token;
    },
    downloads: downloadFolders(settings.cache, cache),
  };
  const hub: Lendable['hub'] = (reference) => hubFolder(reference, access);
  return {
    hub,
    endpoint: settings.endpoint,
    sources: combineSources(diskFiles(root), lessonFiles, hub, access.downloads),
    withToken: (token, work) => pageToken.run(token, work),
  };
}

/** A pass on WASM holds this thread, so Ctrl+C and downloads get their turn after each. */
function takingTurns(engine: Engine): Engine {
  return {
    device: engine.device,
    answer: (requests, onStep, images) =>
      engine.answer(requests, (step: Step) => setImmediate(step).then(onStep), images),
    close: () => engine.close(),
  };
}

export async function nodePlatform(root: string, cache: string, device?: DeviceKind): Promise<Platform> {
  return {
    sources: nodeFiles(root, cache).sources,
    responses: await openResponseFolder(cache),
    devices: device ? [device] : ['native', 'wasm'],
    capacityOf: nodeCapacity,
    async openEngine({ device, checkpoint, precision, passedChecks, onShare, signal }) {
      const engine = await startEngine(
        { ...(await nodeRuntime(device)), passedChecks },
        checkpoint.blueprint,
        checkpoint.read,
        precision,
        (share) => {
          signal.throwIfAborted();
          onShare(share);
        },
      );
      return takingTurns(engine);
    },
  };
}
