<script lang="ts">
  import { size } from '../../common/words';
  import type { RepairEnding } from '../../worker/repairs';
  import PlainTable from '../parts/PlainTable.svelte';
  import { resultAddress } from '../state/address';
  import type { Repairing } from '../state/repair.svelte';
  import Lead from '../summary/Lead.svelte';

  const { repair, ending }: { repair: Repairing; ending: RepairEnding } = $props();

  const { summary, table, download } = $derived(ending);
</script>

<Lead sentences={summary} isCalm />
{#if download}
  <div class="stack snug">
    <div class="row">
      <button class="primary numbers" onclick={() => repair.download()}>
        {repair.packed === undefined ? 'Download the repair' : `Packing: ${Math.floor(100 * repair.packed)}%`}
      </button>
      <a class="button" href={resultAddress(download.id)}>Open its report</a>
    </div>
    <p class="quiet">
      A zip of {size(download.bytes)}, with
      {download.isAdapter ? `a PEFT adapter on ${download.base}` : 'a whole transformers model'}
      and a card that says how it was made.
    </p>
  </div>
{:else}
  <p class="quiet">So there is nothing to download.</p>
{/if}
{#if table}<PlainTable label="Side by side, on items that the repair never saw" {...table} isCompact />{/if}
