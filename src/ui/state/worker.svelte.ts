/** Starts the page's worker, and holds what the worker says about itself. */
import { proxy, wrap } from 'comlink';
import { SvelteSet } from 'svelte/reactivity';
import { messageOf } from '../../common/errors';
import { SERVED_MARK } from '../../data/served';
import type { DeviceKind } from '../../requests/engine';
import { takeControl } from '../../site/control';
import type { WorkerApi, Opening } from '../../worker/api';
import { lifelineCut } from '../../worker/locks';
import type { HubSetting } from '../../worker/hub-access';
import type { StorageTrouble } from '../../worker/stores';

const DRAFT_KEY = 'ebbline-draft';

// A first visit to a static host reloads the page, so nothing may start before that is settled.
await takeControl();

const thread = new Worker(new URL('../../../workers/run.worker.ts', import.meta.url), { type: 'module' });
thread.addEventListener('error', ({ message }) =>
  worker.fail(message ? `Its worker crashed (${message}).` : 'Its worker could not be loaded. Check the connection.'),
);

export const api = wrap<WorkerApi>(thread);

/** Returns undefined where the browser denies the site its storage. */
function tabStorage(): Storage | undefined {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

class WorkerState {
  device = $state<DeviceKind>('wasm');
  /** It is undefined until the worker has started. */
  hub = $state.raw<HubSetting>();
  readonly storageTroubles = new SvelteSet<StorageTrouble>();
  /** Why the worker is gone. No call is answered after that, so only a reload helps. */
  failure = $state<string>();

  async start(): Promise<Opening | undefined> {
    if (!isSecureContext) return void this.fail('It needs an https address, or localhost.');
    const options = {
      isServed: document.querySelector(`meta[name="${SERVED_MARK}"]`) !== null,
      site: document.baseURI,
      device: new URLSearchParams(location.search).get('device'),
      slot: tabStorage()?.getItem(DRAFT_KEY) ?? undefined,
    };
    const onTrouble = proxy((trouble: StorageTrouble, isPresent: boolean) => {
      if (isPresent) this.storageTroubles.add(trouble);
      else this.storageTroubles.delete(trouble);
    });
    const onDevice = proxy((device: DeviceKind) => void (this.device = device));
    try {
      const opening = await api.start(options, onTrouble, onDevice);
      tabStorage()?.setItem(DRAFT_KEY, opening.slot);
      // The worker holds its draft's lock for as long as it lives.
      void lifelineCut(opening.slot).then(() => this.fail('The browser ended its worker.'));
      this.hub = opening.hub;
      return opening;
    } catch (error) {
      return void this.fail(`It could not start: ${messageOf(error)}`);
    }
  }

  fail(cause: string): void {
    this.failure ??= cause;
    thread.terminate();
  }
}

export const worker = new WorkerState();
