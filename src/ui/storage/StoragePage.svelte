<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { size } from '../../common/words';
  import type { Workbench } from '../workbench.svelte';
  import HubSettings from './HubSettings.svelte';
  import ItemGroup from './ItemGroup.svelte';
  import { KINDS, type Kind } from './kinds';
  import { StoragePanel } from './storage.svelte';

  const { bench }: { bench: Workbench } = $props();

  const PERSISTENCE = {
    unasked: 'The browser may clear all this when the disk runs low.',
    granted: 'The browser keeps all this until you clear it.',
    refused:
      'The browser declined, so it may still clear all this. Some agree once the page is bookmarked. Save the results that matter as files.',
  };

  const panel = new StoragePanel(untrack(() => bench));
  onMount(() => void panel.load());
</script>

<div class="sections">
  <section class="stack">
    <h1>Storage and Hub</h1>
    {#if panel.space?.quota}
      {const { usage = 0, quota } = $derived(panel.space)}
      <div class="card stack">
        <p id="use"><strong>{size(usage)} used</strong> of the {size(quota!)} that this browser allows Ebbline.</p>
        <meter aria-labelledby="use" value={usage} max={quota}></meter>
        <div class="row ends">
          <p class="quiet" aria-live="polite">{PERSISTENCE[panel.persistence]}</p>
          {#if panel.persistence !== 'granted'}
            <button onclick={() => panel.persist()}>Ask the browser to keep it</button>
          {/if}
        </div>
      </div>
    {/if}
    {#if panel.items?.length === 0}<p>Nothing is stored yet.</p>{/if}
  </section>

  {#each Object.keys(KINDS) as Kind[] as kind (kind)}
    {const items = $derived(panel.items?.filter((item) => item.kind === kind) ?? [])}
    {#if items.length > 0}<ItemGroup {panel} {kind} {items} />{/if}
  {/each}

  {#if panel.bytesToKeep !== undefined}
    <div class="row ends card">
      {#if panel.bytesToKeep > 0}
        <p>What you have used works offline. The rest of the page and its runtimes take {size(panel.bytesToKeep)}.</p>
        <button disabled={panel.isBusy} onclick={() => panel.keepOffline()}>Keep it all for offline use</button>
      {:else}
        <p>The whole page and its runtimes are kept for offline use.</p>
      {/if}
    </div>
  {/if}

  <HubSettings {bench} />
</div>

<style>
  .sections {
    max-width: 48rem;
    gap: 1.75rem;
  }
  meter {
    width: 100%;
  }
  .row p {
    flex: 1 1 16rem;
  }
</style>
