/** The command line's platform: the disk, the standard Hugging Face cache, and onnxruntime in this process. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { diskFiles, lessonsOnDisk } from '../data/disk-node';
import { DEFAULT_HUB, hubFolder } from '../data/hub';
import { combineSources } from '../data/sources';
import { startEngine } from '../engine/start';
import { nodeRuntime } from '../engine/runtime-node';
import type { DeviceKind, Engine, Step } from '../requests/engine';
import type { Platform } from '../run/platform';
import { downloadFolders } from '../store/downloads-node';
import { openResponseFolder } from '../store/responses-node';
import type { Lendable } from './server/files-api';

/** Fixed, since the browser's storage belongs to the port. */
export const DEFAULT_PORT = 7311;

/** This code runs from lib/, beside the built page. */
export const SITE = fileURLToPath(new URL('../dist', import.meta.url));

export const lessonFiles = lessonsOnDisk(join(SITE, 'lessons'));

const userCache = (): string => process.env.XDG_CACHE_HOME || join(homedir(), '.cache');

export const defaultCache = (): string => join(userCache(), 'ebbline');

/** `root` is the folder that paths are relative to. */
export function nodeFiles(root: string, cache: string): Omit<Lendable, 'study'> {
  const { HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE = '' } = process.env;
  const home = HF_HOME || join(userCache(), 'huggingface');
  const login = join(home, 'token');
  const ownToken = HF_TOKEN || (existsSync(login) ? readFileSync(login, 'utf8').trim() : undefined);
  const access = {
    endpoint: (HF_ENDPOINT || DEFAULT_HUB).replace(/\/+$/, ''),
    token: ownToken,
    isOffline: /^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE),
    downloads: downloadFolders(HF_HUB_CACHE || join(home, 'hub'), cache),
  };
  const hub: Lendable['hub'] = (reference) => hubFolder(reference, access);
  return {
    hub,
    sources: combineSources(diskFiles(root), lessonFiles, hub, access.downloads),
    useToken: (token) => void (access.token = token ?? ownToken),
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
