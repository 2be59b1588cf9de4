<script lang="ts">
  import { onMount } from 'svelte';
  import { sum } from '../../common/numbers';
  import { size } from '../../common/words';
  import { BrowserStorage, type Item } from '../state/storage.svelte';
  import HubSettings from './HubSettings.svelte';

  /** A group has a warning where freeing loses more than a download. The user is then asked first. */
  const GROUPS: Record<Item['kind'], { title: string; cost: string; warning?: string }> = {
    download: {
      title: 'Downloaded models and data sets',
      cost: 'Once freed, they are downloaded again when a run needs them.',
    },
    responses: {
      title: 'Responses',
      cost: 'Once freed, a run computes them again. Results keep their own copies. Sizes are estimates.',
      warning: 'A run that needs these responses must compute them again.',
    },
    result: {
      title: 'Results',
      cost: 'Once freed, they are lost, unless you saved them as files.',
      warning: 'The result is lost, unless you saved it as a file.',
    },
    data: {
      title: 'Data files',
      cost: 'Once freed, a study that needs one asks you for it again.',
      warning: 'You need your own copy to run on it again.',
    },
    images: {
      title: 'Images and encodings',
      cost: 'Once freed, a report needs its images dropped again, a run encodes them anew, and a repair fits anew.',
    },
    offline: { title: 'Offline copies', cost: 'Once freed, they are fetched again when you are online.' },
  };
  const PERSISTENCE = {
    unasked: 'The browser may clear all this when the disk runs low.',
    granted: 'The browser keeps all this until you clear it.',
    refused:
      'The browser declined, so it may still clear all this. Some agree once the page is bookmarked. Save the results that matter as files.',
  };
  /** One lesson leaves dozens of items, which would bury the groups below. */
  const SHOWN_AT_FIRST = 6;

  const storage = new BrowserStorage();
  const { space, persistence, bytesToKeep, isBusy } = $derived(storage);
  onMount(() => void storage.load());

  function free(items: Item[], what: string): void {
    const { warning } = GROUPS[items[0]!.kind];
    if (!warning || confirm(`Free ${what}? ${warning}`)) void storage.free(items);
  }
</script>

{#snippet group(title: string, cost: string, items: Item[])}
  {let length = $state(SHOWN_AT_FIRST)}
  <section class="stack snug" aria-label={title}>
    <div>
      <div class="line ends heading">
        <h2>{title} <span class="quiet">{size(sum(items.map(({ bytes }) => bytes)))}</span></h2>
        {#if items.length > 1}
          <button class="link" disabled={isBusy} onclick={() => free(items, `all ${title.toLowerCase()}`)}>
            Free all
          </button>
        {/if}
      </div>
      <p class="quiet">{cost}</p>
    </div>
    <ul class="card divided">
      {#each items.slice(0, length) as item (item.id)}
        <li class="line">
          <p class="fill">{item.name} <span class="quiet">{item.detail}</span></p>
          <span class="numbers">{size(item.bytes)}</span>
          <button aria-label="Free {item.name}" disabled={isBusy} onclick={() => free([item], `“${item.name}”`)}>
            Free
          </button>
        </li>
      {/each}
      {#if length < items.length}
        <li class="line"><button class="link" onclick={() => (length = Infinity)}>Show all {items.length}</button></li>
      {/if}
    </ul>
  </section>
{/snippet}

<div class="sections">
  <section class="stack">
    <h1>Storage and Hub</h1>
    {#if space?.quota}
      {const { usage = 0, quota } = $derived(space)}
      <div class="card stack">
        <p id="use"><strong>{size(usage)} used</strong> of the {size(quota!)} that this browser allows Ebbline.</p>
        <meter aria-labelledby="use" value={usage} max={quota}></meter>
        <div class="row ends">
          <p class="quiet fill wide" aria-live="polite">{PERSISTENCE[persistence]}</p>
          {#if persistence !== 'granted'}<button onclick={() => storage.persist()}>
              Ask the browser to keep it
            </button>{/if}
        </div>
      </div>
    {/if}
    {#if storage.items?.length === 0}<p>Nothing is stored yet.</p>{/if}
  </section>

  {#each Object.entries(GROUPS) as [kind, { title, cost }] (kind)}
    {const items = $derived(storage.items?.filter((item) => item.kind === kind) ?? [])}
    {#if items.length > 0}{@render group(title, cost, items)}{/if}
  {/each}

  {#if bytesToKeep !== undefined}
    <div class="row ends card">
      {#if bytesToKeep > 0}
        <p class="fill wide">
          What you have used works offline. The rest of the page and its runtimes take {size(bytesToKeep)}.
        </p>
        <button disabled={isBusy} onclick={() => storage.keepOffline()}>Keep it all for offline use</button>
      {:else}
        <p>The whole page and its runtimes are kept for offline use.</p>
      {/if}
    </div>
  {/if}

  <HubSettings />
</div>

<style>
  .sections {
    max-width: 48rem;
    gap: 1.75rem;
  }
  meter {
    width: 100%;
  }
  .heading {
    align-items: baseline;
    font-size: 0.875rem;
  }
  span {
    white-space: nowrap;
  }
  span.quiet {
    margin-left: 0.35rem;
    font-weight: 400;
  }
  ul {
    padding-block: 0.1rem;
  }
  li {
    gap: 0.9rem;
    padding-block: 0.45rem;
  }
  li button {
    height: 1.9rem;
  }
</style>
