<script lang="ts" generics="Entry extends { title: string; savedAt: string; stages: number; tasks: number }">
  import type { Snippet } from 'svelte';
  import { count } from '../../common/words';
  import { formatDate } from '../dates';

  interface Props {
    heading: string;
    noun: string;
    entries: readonly Entry[];
    /** What opens an entry. */
    opener: Snippet<[Entry]>;
    markOf?: (entry: Entry) => string;
    ondelete: (entry: Entry) => void;
  }
  const { heading, noun, entries, opener, markOf, ondelete }: Props = $props();
</script>

{#if entries.length > 0}
  <section class="stack" aria-labelledby="earlier-{noun}">
    <h2 id="earlier-{noun}">{heading}</h2>
    <ul class="card stack">
      {#each entries as entry (entry)}
        {const { title, savedAt, stages, tasks } = $derived(entry)}
        <li>
          <span class="name">{@render opener(entry)}</span>
          <span class="quiet">
            {markOf?.(entry)}{count(stages, 'stage')}, {count(tasks, 'task')} · {formatDate(savedAt)}
          </span>
          <button
            class="plain"
            aria-label="Delete {title}"
            title="Delete"
            onclick={() => confirm(`Delete the ${noun} “${title}”?`) && ondelete(entry)}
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
  .name {
    flex: 1 1 14rem;
    overflow-wrap: anywhere;
  }
</style>
