<script lang="ts">
  import type { Report } from '../../report/report';
  import { transferColumns } from '../../report/transfer-table';
  import StageTable from './StageTable.svelte';

  const { report }: { report: Report } = $props();

  const { stages } = $derived(report.study);
  const columns = $derived(transferColumns(report));
  const firstDetail = $derived(columns.findIndex(({ isHeadline }) => !isHeadline));
</script>

<StageTable label="Learning and forgetting" {stages}>
  {#snippet headings()}
    {#each columns as { title, hint }, column (column)}
      <th scope="col" class={{ ruled: column === firstDetail }}>{title}<small>{hint}</small></th>
    {/each}
  {/snippet}
  {#snippet cells(stage)}
    {#each columns as { values, asides, isHeadline }, column (column)}
      <td class={{ metric: isHeadline, ruled: column === firstDetail }}>
        <span class="score">{values[stage]}</span>
        {#if asides}<small>{asides[stage]}</small>{/if}
      </td>
    {/each}
  {/snippet}
</StageTable>

<p class="quiet">
  Changes are from {stages[0]!.name}. Forgetting is read from held-out text alone, since training data can lift a
  benchmark while the language decays. Perplexity is pooled over tokens, with the mean over texts under it. Accuracy is
  normalized, from 0 to 1, and is the mean over a language’s benchmarks.
</p>
