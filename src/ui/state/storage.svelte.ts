/** What this browser stores for Ebbline, as the storage page lists and frees it. */
import { isControlled } from '../../site/control';
import { bytesToKeep, freeOfflineItem, keepOffline, offlineItems } from '../../site/offline';
import type { StoredItem } from '../../store/inventory';
import { whileSoleRun } from '../../worker/locks';
import { attempt } from './messages.svelte';
import { api } from './worker.svelte';

export type Item = StoredItem | (Omit<StoredItem, 'kind'> & { kind: 'offline' });

export class BrowserStorage {
  items = $state.raw<Item[]>();
  space = $state.raw<StorageEstimate>();
  persistence = $state<'granted' | 'refused' | 'unasked'>('unasked');
  /** What keeping the whole app offline would still fetch. It is undefined where the app cannot be kept. */
  bytesToKeep = $state<number>();
  isBusy = $state(false);

  load(): Promise<void> {
    return this.listAfter(Promise.resolve());
  }

  free(items: Item[]): Promise<void> {
    return this.listAfter(free(items));
  }

  keepOffline(): Promise<void> {
    return this.listAfter(keepOffline());
  }

  /** A worker may not ask for this, so the page does. Some browsers ask the user in turn. */
  async persist(): Promise<void> {
    this.persistence = (await navigator.storage?.persist().catch(() => false)) ? 'granted' : 'refused';
  }

  private async listAfter(work: Promise<void>): Promise<void> {
    this.isBusy = true;
    await attempt(() => work.finally(() => this.list()));
    this.isBusy = false;
  }

  private async list(): Promise<void> {
    if (await navigator.storage?.persisted().catch(() => false)) this.persistence = 'granted';
    this.space = await navigator.storage?.estimate().catch(() => undefined);
    const [stored, offline] = await Promise.all([api.stored(), offlineItems()]);
    const copies = offline.map(({ id, label, bytes }): Item => ({ kind: 'offline', id, name: label, bytes }));
    this.items = [...stored, ...copies];
    this.bytesToKeep = isControlled() ? await bytesToKeep().catch(() => undefined) : undefined;
  }
}

async function free(items: Item[]): Promise<void> {
  const stored = items.filter((item) => item.kind !== 'offline');
  if (stored.length > 0) await api.free(stored);
  for (const { kind, id } of items) if (kind === 'offline') await whileSoleRun(() => freeOfflineItem(id));
}
