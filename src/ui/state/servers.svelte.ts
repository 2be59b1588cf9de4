/** The draft's servers, and those that the user has connected to. Their keys are in the worker alone. */
import { SvelteSet } from 'svelte/reactivity';
import { list } from '../../common/words';
import { endpointsOf, hostOf } from '../../study/endpoints';
import { draft } from './draft.svelte';
import { run } from './run.svelte';
import { api } from './worker.svelte';

class Servers {
  readonly endpoints = $derived(endpointsOf(draft.study));
  readonly connected = new SvelteSet<string>();
  /** What the page promises about the user's data. */
  readonly uploads = $derived(
    this.endpoints.length > 0
      ? `Your study sends its prompts and images to ${list(this.endpoints.map(hostOf))}. Nothing else is uploaded.`
      : 'Nothing is uploaded.',
  );

  connect(endpoint: string, key: string): Promise<void> {
    return run.checkAfter(() => api.setServer(endpoint, key).then(() => this.connected.add(endpoint)));
  }

  disconnect(endpoint: string): Promise<void> {
    return run.checkAfter(() => api.setServer(endpoint).then(() => this.connected.delete(endpoint)));
  }
}

export const servers = new Servers();
