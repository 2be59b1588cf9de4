<script lang="ts">
  interface Props {
    names: string[];
    /** It is given the present positions in their new order. Without it, the stages cannot be moved. */
    onorder?: (order: number[]) => void;
    onrename?: (from: string, input: HTMLInputElement) => void;
  }
  const { names, onorder, onrename }: Props = $props();

  const swap = (later: number): void => onorder!([...names.keys()].toSpliced(later - 1, 2, later, later - 1));
</script>

<ol class="stack tight" aria-label="Order of the stages">
  {#each names as name, position (name)}
    <li class="line">
      <span class="quiet" aria-hidden="true">{position + 1}</span>
      {#if onrename}
        <input
          class="fill"
          aria-label="Name of the stage {name}"
          value={name}
          spellcheck="false"
          onchange={({ currentTarget }) => onrename(name, currentTarget)}
        />
      {:else}
        <p class="fill">{name}</p>
      {/if}
      {#if onorder}
        {const isLast = $derived(position === names.length - 1)}
        <button class="plain" aria-label="Move {name} earlier" disabled={position === 0} onclick={() => swap(position)}>
          ↑
        </button>
        <button class="plain" aria-label="Move {name} later" disabled={isLast} onclick={() => swap(position + 1)}>
          ↓
        </button>
      {/if}
    </li>
  {/each}
</ol>

<style>
  ol {
    max-width: 22rem;
  }
  li {
    gap: 0.25rem;
  }
  span {
    min-width: 1.4rem;
  }
</style>
