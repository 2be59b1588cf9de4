/** The storage panel's state. */
import type { StoredItem } from '../../store/inventory';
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
  isBusy = $state(false);

  constructor(private readonly bench: Pick<Workbench, 'backend' | 'attempt'>) {}

  load(): Promise<void> {
    return this.after(async () => {});
  }

  free(items: Item[]): Promise<void> {
    return this.after(() =>
      this.bench.backend.free(items.filter((item): item is StoredItem => item.kind !== 'offline')),
    );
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
    this.items = await this.bench.backend.stored();
  }
}
