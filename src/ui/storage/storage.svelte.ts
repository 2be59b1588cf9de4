/** The storage panel's state. */
import { bytesToKeepApp, freeOfflineItem, isOfflinePossible, keepAppOffline, offlineItems } from '../../site/offline';
import type { StoredItem } from '../../store/inventory';
import { whileSoleRun } from '../../worker/locks';
import type { Workbench } from '../workbench.svelte';
import type { Kind } from './kinds';

export interface Item extends Omit<StoredItem, 'kind'> {
  kind: Kind;
}

export class StoragePanel {
  /** Undefined until they are listed. */
  items = $state.raw<Item[]>();
  /** Undefined where the browser does not tell. */
  space = $state.raw<StorageEstimate>();
  persistence = $state<'granted' | 'refused' | 'unasked'>('unasked');
  /** What keeping the whole app offline would still fetch. Undefined where it cannot be kept. */
  bytesToKeep = $state<number>();
  isBusy = $state(false);

  constructor(private readonly bench: Pick<Workbench, 'backend' | 'attempt'>) {}

  load(): Promise<void> {
    return this.after(async () => {});
  }

  free(items: Item[]): Promise<void> {
    const stored = items.filter((item): item is StoredItem => item.kind !== 'offline');
    return this.after(async () => {
      if (stored.length > 0) await this.bench.backend.free(stored);
      for (const { kind, id } of items) if (kind === 'offline') await whileSoleRun(() => freeOfflineItem(id));
    });
  }

  keepOffline(): Promise<void> {
    return this.after(keepAppOffline);
  }

  /** Only a window may ask, and some browsers ask the user in turn. */
  async persist(): Promise<void> {
    this.persistence = (await navigator.storage.persist().catch(() => false)) ? 'granted' : 'refused';
  }

  private async after(work: () => Promise<void>): Promise<void> {
    this.isBusy = true;
    await this.bench.attempt(() => work().finally(() => this.list()));
    this.isBusy = false;
  }

  private async list(): Promise<void> {
    if (await navigator.storage.persisted().catch(() => false)) this.persistence = 'granted';
    this.space = await navigator.storage.estimate().catch(() => undefined);
    const [stored, offline] = await Promise.all([this.bench.backend.stored(), offlineItems()]);
    this.items = [
      ...stored,
      ...offline.map(({ id, label, bytes }): Item => ({ kind: 'offline', id, name: label, bytes })),
    ];
    this.bytesToKeep = isOfflinePossible() ? await bytesToKeepApp().catch(() => undefined) : undefined;
  }
}
