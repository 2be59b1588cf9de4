<script lang="ts">
  import { count } from '../../words';
  import { addressOf } from '../address';
  import { formatDate } from '../dates';
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();
</script>

{#if bench.results.earlier.length > 0}
  <section class="stack" aria-labelledby="earlier">
    <h2 id="earlier">Earlier results</h2>
    <ul class="card stack">
      {#each bench.results.earlier as { id, title, savedAt, stages, tasks, isComplete } (id)}
        <li>
          <a href={addressOf(id)}>{title}</a>
          <span class="quiet">
            {isComplete ? '' : 'Unfinished · '}{count(stages, 'stage')}, {count(tasks, 'task')} · {formatDate(savedAt)}
          </span>
          <button
            class="plain"
            aria-label="Delete {title}"
            title="Delete"
            onclick={() => confirm(`Delete the result “${title}”?`) && bench.results.delete(id)}
          >
            ✕
          </button>
        </li>
      {/each}
    </ul>
  </section>
{/if}

<style>
  ul.card {
    padding: 0.4rem 0.6rem 0.4rem 1rem;
    gap: 0;
  }
  li {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0 0.75rem;
  }
  a {
    flex: 1 1 14rem;
    overflow-wrap: anywhere;
  }
</style>
