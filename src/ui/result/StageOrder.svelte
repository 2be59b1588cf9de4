<script lang="ts">
  interface Props {
    names: string[];
    /** Gets the present positions in their new order. Without it the stages stay where they are. */
    onorder?: (order: number[]) => void;
    onrename?: (from: string, input: HTMLInputElement) => void;
  }
  const { names, onorder, onrename }: Props = $props();

  const swap = (later: number): void => onorder!([...names.keys()].toSpliced(later - 1, 2, later, later - 1));
</script>

<ol class="stack" aria-label="Order of the stages">
  {#each names as name, position (name)}
    <li>
      <span class="quiet" aria-hidden="true">{position + 1}</span>
      {#if onrename}
        <input
          aria-label="Name of the stage {name}"
          value={name}
          spellcheck="false"
          onchange={({ currentTarget }) => onrename(name, currentTarget)}
        />
      {:else}
        <p>{name}</p>
      {/if}
      {#if onorder}
        <button class="plain" aria-label="Move {name} earlier" disabled={position === 0} onclick={() => swap(position)}>
          ↑
        </button>
        <button
          class="plain"
          aria-label="Move {name} later"
          disabled={position === names.length - 1}
          onclick={() => swap(position + 1)}
        >
          ↓
        </button>
      {/if}
    </li>
  {/each}
</ol>

<style>
  ol {
    max-width: 22rem;
    gap: 0.35rem;
  }
  li {
    display: flex;
    align-items: center;
    gap: 0.25rem;
  }
  span {
    min-width: 1.4rem;
  }
  input,
  p {
    flex: 1;
    min-width: 0;
  }
</style>
