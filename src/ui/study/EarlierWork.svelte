<script lang="ts">
  import { addressOf } from '../address';
  import type { Workbench } from '../workbench.svelte';
  import EarlierList from './EarlierList.svelte';

  const { bench }: { bench: Workbench } = $props();
</script>

<EarlierList
  heading="Earlier results"
  noun="result"
  entries={bench.results.earlier}
  markOf={({ isComplete }) => (isComplete ? '' : 'Unfinished · ')}
  ondelete={({ id }) => bench.results.delete(id)}
>
  {#snippet opener({ id, title })}<a href={addressOf(id)}>{title}</a>{/snippet}
</EarlierList>

<EarlierList
  heading="Studies set aside"
  noun="study"
  entries={bench.studies.all}
  ondelete={({ key }) => bench.studies.delete(key)}
>
  {#snippet opener({ key, title })}
    <button class="link" onclick={() => bench.takeUpEarlier(key)}>{title}</button>
  {/snippet}
</EarlierList>
