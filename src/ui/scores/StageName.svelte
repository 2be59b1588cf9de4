<script lang="ts">
  import { parentOf } from '../../study/sequences';
  import type { Stage } from '../../study/study';

  const { stages, stage, scope }: { stages: readonly Stage[]; stage: number; scope: 'col' | 'row' } = $props();

  const { name, after, merge } = $derived(stages[stage]!);
</script>

<th {scope}>
  {name}
  {#if merge}
    <small>{merge.of.join(' + ')}</small>
  {:else if stage > 0 && parentOf(stages, stage) !== stage - 1}
    <small>after {after}</small>
  {/if}
</th>
