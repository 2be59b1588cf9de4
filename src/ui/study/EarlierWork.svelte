<script lang="ts">
  import type { ResultSummary } from '../../store/database';
  import type { DraftSummary } from '../../worker/stored-drafts';
  import { resultAddress } from '../state/address';
  import { earlier } from '../state/draft.svelte';
  import { reopenEarlier } from '../state/editing';
  import { formatDate, formatSize } from '../wording';

  function remove(entry: ResultSummary | DraftSummary): void {
    if (confirm(`Delete the ${'id' in entry ? 'result' : 'study'} “${entry.title}”?`)) void earlier.delete(entry);
  }
</script>

{#snippet list(heading: string, noun: string, entries: (ResultSummary | DraftSummary)[])}
  <section class="stack" aria-labelledby="earlier-{noun}">
    <h2 id="earlier-{noun}">{heading}</h2>
    <ul class="card">
      {#each entries as entry ('id' in entry ? entry.id : entry.key)}
        {const { title, savedAt, stages, tasks } = $derived(entry)}
        {const state = $derived('id' in entry && !entry.isComplete ? 'Unfinished · ' : '')}
        <li class="row">
          <p class="fill wide">
            {#if 'id' in entry}
              <a href={resultAddress(entry.id)}>{title}</a>
            {:else}
              <button class="link" onclick={() => reopenEarlier(entry.key)}>{title}</button>
            {/if}
          </p>
          <span class="quiet">{state}{formatSize(stages, tasks)} · {formatDate(savedAt)}</span>
          <button class="plain" aria-label="Delete {title}" title="Delete" onclick={() => remove(entry)}>✕</button>
        </li>
      {/each}
    </ul>
  </section>
{/snippet}

{#if earlier.results.length > 0}{@render list('Earlier results', 'result', earlier.results)}{/if}
{#if earlier.studies?.length}{@render list('Studies set aside', 'study', earlier.studies)}{/if}

<style>
  ul {
    padding: 0.4rem 0.6rem 0.4rem 1rem;
  }
  li {
    row-gap: 0;
  }
</style>
