<script lang="ts">
  import type { Snippet } from 'svelte';
  import { parentOf } from '../../study/sequences';
  import type { Stage } from '../../study/study';
  import TableFrame from '../parts/TableFrame.svelte';

  interface Props {
    label: string;
    stages: readonly Stage[];
    headings: Snippet;
    cells: Snippet<[stage: number]>;
  }
  const { label, stages, headings, cells }: Props = $props();
</script>

<TableFrame {label}>
  <thead><tr><th scope="col">Stage</th>{@render headings()}</tr></thead>
  <tbody>
    {#each stages as { name, after, merge }, stage (stage)}
      <tr>
        <th scope="row">
          {name}
          {#if merge}
            <small>{merge.of.join(' + ')}</small>
          {:else if stage > 0 && parentOf(stages, stage) !== stage - 1}
            <small>after {after}</small>
          {/if}
        </th>
        {@render cells(stage)}
      </tr>
    {/each}
  </tbody>
</TableFrame>
