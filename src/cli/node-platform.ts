/** The platform of the command line and the library: the disk, the Hugging Face cache, and an engine in this process. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { availableParallelism, cpus, hostname } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { diskFiles, lessonsOnDisk } from '../data/disk-node';
import { hubFolder } from '../data/remote/hub';
import { combineSources } from '../data/sources';
import { openEngine } from '../engine/engine';
import { openTrainer } from '../engine/gradients/trainer';
import { nodeCapacity, nodeRuntime } from '../engine/runtime/runtime-node';
import { withDrawnFiles } from '../playground/world/files';
import type { DeviceKind, Engine } from '../requests/engine';
import type { Expectation, Gradient, Trainer } from '../requests/trainer';
import type { EngineOrder, Platform, TrainerOrder } from '../run/platform';
import { rankingKey } from '../run/timing/ranking';
import { downloadFolders } from '../store/downloads-node';
import { openResponseFolder } from '../store/responses-node';
import { hubSettings, userCache } from './hub-settings';
import { serverAccess, type ServerOptions } from './server-access';
import type { ServerFiles } from './server/files-api';

/** The port is fixed, since the browser keeps separate storage for each port. */
export const DEFAULT_PORT = 7311;

/** This code runs from lib/, beside the built page. */
export const SITE = fileURLToPath(new URL('../dist', import.meta.url));

export const lessonFiles = withDrawnFiles(lessonsOnDisk(join(SITE, 'lessons')));

export const defaultCache = (): string => join(userCache(), 'ebbline');

/** A run takes these until `ebbline bench` has ranked the devices, so that it starts no GPU driver unasked. */
export const CPU_DEVICES: readonly DeviceKind[] = ['native', 'wasm'];

/** The nodes of a cluster may share a cache, and have other GPUs. */
export const machineKey = (): Promise<string> => rankingKey(hostname(), cpus()[0]?.model, availableParallelism());

/** `root` is the folder that paths are relative to. */
export function nodeFiles(root: string, cache: string): Omit<ServerFiles, 'study'> {
  const settings = hubSettings();
  const pageToken = new AsyncLocalStorage<string | undefined>();
  const access = {
    ...settings,
    get token() {
      return pageToken.getStore() ?? settings.token;
    },
    downloads: downloadFolders(settings.cache, cache),
  };
  const hub: ServerFiles['hub'] = (reference) => hubFolder(reference, access);
  return {
    hub,
    endpoint: settings.endpoint,
    sources: combineSources(diskFiles(root), lessonFiles, hub, access.downloads),
    withToken: (token, work) => pageToken.run(token, work),
  };
}

async function openInProcess(order: EngineOrder): Promise<Engine> {
  const { device, checkpoint, precision, passedChecks, signal } = order;
  const runtime = { ...(await nodeRuntime(device)), passedChecks };
  const engine = await openEngine(runtime, checkpoint.blueprint, checkpoint.read, precision, (share) => {
    signal.throwIfAborted();
    order.onShare(share);
  });
  return {
    device: engine.device,
    // A forward pass on WASM blocks this thread, so Ctrl+C and the downloads get a turn after each.
    answer: (requests, onStep, images) => engine.answer(requests, (step) => setImmediate(step).then(onStep), images),
    close: () => engine.close(),
  };
}

async function openTrainerInProcess(order: TrainerOrder): Promise<Trainer> {
  const { device, checkpoint, precision, passedChecks, isOnTop } = order;
  const runtime = { ...(await nodeRuntime(device)), passedChecks };
  const trainer = await openTrainer(runtime, checkpoint.blueprint, checkpoint.read, precision, isOnTop);
  return {
    ...trainer,
    expectations: (requests) => trainer.expectations(requests).then(setImmediate<Expectation[][]>),
    gradient: (factors, examples) => trainer.gradient(factors, examples).then(setImmediate<Gradient>),
  };
}

/** A GPU that the user did not name must not end a run: it may be gone since it was ranked, and it takes no export. */
async function openUnnamed(order: EngineOrder): Promise<Engine> {
  if (order.device !== 'webgpu') return openInProcess(order);
  if (order.checkpoint.blueprint.kind === 'export') return openInProcess({ ...order, device: 'native' });
  await nodeRuntime(order.device).catch((cause: unknown) => {
    throw new Error('it no longer starts, and "ebbline bench" says why', { cause });
  });
  return openInProcess(order);
}

export interface NodeOptions extends ServerOptions {
  /** The folder that a study's paths are relative to. By default it is the working directory. */
  folder?: string;
  /** Use only this device. By default it is the fastest that `ebbline bench` found, or else the native runtime. */
  device?: DeviceKind;
  /** The folder that keeps responses. By default it is the one that `ebbline run` uses. */
  cache?: string;
}

export async function nodePlatform(options: NodeOptions = {}): Promise<Platform> {
  const { folder = process.cwd(), device, cache = defaultCache() } = options;
  const responses = await openResponseFolder(cache);
  // A missing driver should show now, and not after a download.
  if (device === 'webgpu') await nodeRuntime(device);
  return {
    sources: nodeFiles(folder, cache).sources,
    responses,
    devices: device ? [device] : ((await responses.getRanking(await machineKey())) ?? CPU_DEVICES),
    capacityOf: nodeCapacity,
    accessTo: serverAccess(options),
    openEngine: device ? openInProcess : openUnnamed,
    openTrainer: openTrainerInProcess,
  };
}
