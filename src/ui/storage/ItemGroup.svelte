<script lang="ts">
  import { sum } from '../../common/numbers';
  import { size } from '../../common/words';
  import { KINDS, type Kind } from './kinds';
  import type { Item, StoragePanel } from './storage.svelte';

  const { panel, kind, items }: { panel: StoragePanel; kind: Kind; items: Item[] } = $props();

  const { title, cost, warning } = $derived(KINDS[kind]);

  /** One lesson leaves dozens, which would bury the groups below. */
  const SHOWN_AT_FIRST = 6;
  let isUnfolded = $state(false);
  const shown = $derived(isUnfolded ? items : items.slice(0, SHOWN_AT_FIRST));

  function free(chosen: Item[], what: string): void {
    if (!warning || confirm(`Free ${what}? ${warning}`)) void panel.free(chosen);
  }
</script>

<section class="stack" aria-label={title}>
  <div>
    <div class="row ends">
      <h2>{title} <span class="quiet">{size(sum(items.map(({ bytes }) => bytes)))}</span></h2>
      {#if items.length > 1}
        <button class="link" disabled={panel.isBusy} onclick={() => free(items, `all ${title.toLowerCase()}`)}>
          Free all
        </button>
      {/if}
    </div>
    <p class="quiet">{cost}</p>
  </div>
  <ul class="card">
    {#each shown as item (item.id)}
      <li>
        <p>{item.name} <span class="quiet">{item.detail}</span></p>
        <span class="size">{size(item.bytes)}</span>
        <button aria-label="Free {item.name}" disabled={panel.isBusy} onclick={() => free([item], `“${item.name}”`)}>
          Free
        </button>
      </li>
    {/each}
    {#if shown.length < items.length}
      <li><button class="link" onclick={() => (isUnfolded = true)}>Show all {items.length}</button></li>
    {/if}
  </ul>
</section>

<style>
  section {
    gap: 0.5rem;
  }
  h2 span,
  li .quiet {
    margin-left: 0.35rem;
    font-weight: 400;
    white-space: nowrap;
  }
  .row {
    flex-wrap: nowrap;
    align-items: baseline;
    font-size: 0.875rem;
  }
  ul {
    margin: 0;
    padding-block: 0.1rem;
  }
  li {
    display: flex;
    align-items: center;
    gap: 0.9rem;
    padding-block: 0.45rem;
  }
  li + li {
    border-top: 1px solid var(--rule);
  }
  li p {
    flex: 1;
  }
  li button {
    height: 1.9rem;
  }
  .size {
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
</style>
