<script lang="ts">
  import type { ResultSummary } from '../../store/database';
  import type { DraftSummary } from '../../worker/earlier-drafts';
  import { resultAddress } from '../state/address';
  import { earlier } from '../state/draft.svelte';
  import { reopenEarlier } from '../state/editing';
  import { formatDate, formatSize } from '../wording';
</script>

{#snippet list(heading: string, noun: string, entries: (ResultSummary | DraftSummary)[])}
  <section class="stack" aria-labelledby="earlier-{noun}">
    <h2 id="earlier-{noun}">{heading}</h2>
    <ul class="card">
      {#each entries as entry ('id' in entry ? entry.id : entry.key)}
        {const { title, savedAt, stages, tasks } = $derived(entry)}
        <li class="row">
          <span class="name">
            {#if 'id' in entry}
              <a href={resultAddress(entry.id)}>{title}</a>
            {:else}
              <button class="link" onclick={() => reopenEarlier(entry.key)}>{title}</button>
            {/if}
          </span>
          <span class="quiet">
            {'id' in entry && !entry.isComplete ? 'Unfinished · ' : ''}{formatSize(stages, tasks)} · {formatDate(
              savedAt,
            )}
          </span>
          <button
            class="plain"
            aria-label="Delete {title}"
            title="Delete"
            onclick={() => confirm(`Delete the ${noun} “${title}”?`) && earlier.delete(entry)}
          >
            ✕
          </button>
        </li>
      {/each}
    </ul>
  </section>
{/snippet}

{#if earlier.results.length > 0}{@render list('Earlier results', 'result', earlier.results)}{/if}
{#if earlier.studies?.length}{@render list('Studies set aside', 'study', earlier.studies)}{/if}

<style>
  ul {
    margin: 0;
    padding: 0.4rem 0.6rem 0.4rem 1rem;
  }
  li {
    row-gap: 0;
  }
  .name {
    flex: 1 1 14rem;
    overflow-wrap: anywhere;
  }
</style>
