/** The page's line to its worker, and what goes wrong behind it. */
import { proxy, wrap, type Remote } from 'comlink';
import { SERVED_MARK } from '../data/served';
import { messageOf } from '../common/errors';
import { deviceInAddress } from './address';
import type { Backend, Opening } from '../worker/api';
import { lifelineCut } from '../worker/engine/lifeline';
import type { StorageTrouble } from '../worker/stores';

const SLOT_KEY = 'ebbline-draft';

/** Undefined where the browser denies the site its storage. */
function tabStorage(): Storage | undefined {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

export class WorkerLink {
  readonly backend: Remote<Backend>;
  /** Why the worker is gone. No call is answered after that, so only a reload helps. */
  failure = $state<string>();
  trouble = $state<StorageTrouble>();

  constructor(private readonly worker: Worker) {
    this.backend = wrap<Backend>(worker);
    worker.addEventListener('error', ({ message }) =>
      this.fail(message ? `Its worker crashed (${message}).` : 'Its worker could not be loaded. Check the connection.'),
    );
  }

  /** Undefined where it fails. */
  async start(): Promise<Opening | undefined> {
    if (!isSecureContext) return void this.fail('It needs an https address, or localhost.');
    const options = {
      isServed: document.querySelector(`meta[name="${SERVED_MARK}"]`) !== null,
      site: document.baseURI,
      device: deviceInAddress(),
      slot: tabStorage()?.getItem(SLOT_KEY) ?? undefined,
    };
    const onTrouble = proxy((trouble: StorageTrouble | undefined) => void (this.trouble = trouble));
    try {
      const opening = await this.backend.start(options, onTrouble);
      tabStorage()?.setItem(SLOT_KEY, opening.slot);
      // The worker holds its draft's lock for life.
      void lifelineCut(opening.slot).then(() => this.fail('The browser ended its worker.'));
      return opening;
    } catch (error) {
      return void this.fail(`It could not start: ${messageOf(error)}`);
    }
  }

  private fail(cause: string): void {
    this.failure ??= cause;
    this.worker.terminate();
  }
}
