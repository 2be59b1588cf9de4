<script lang="ts">
  import type { Report } from '../../report/report';
  import { transferColumns } from '../../report/transfer-table';
  import TableFrame from '../parts/TableFrame.svelte';
  import Explained from '../terms/Explained.svelte';
  import StageName from './StageName.svelte';

  const { report }: { report: Report } = $props();

  const NOTE =
    'Forgetting is read from held-out text alone, since training data can lift a benchmark while the language decays. ' +
    'Perplexity is pooled over tokens, with the mean over texts under it. Accuracy runs from 0 to 1 and is the mean over a ' +
    'language’s benchmarks. It allows for the length of each choice, and the plain one does not.';

  const { stages } = $derived(report.study);
  const columns = $derived(transferColumns(report));
  const firstDetail = $derived(columns.findIndex(({ isHeadline }) => !isHeadline));
</script>

<TableFrame label="Learning and forgetting">
  <thead>
    <tr>
      <th scope="col">Stage</th>
      {#each columns as { title, hint }, column (column)}
        <th scope="col" class={{ ruled: column === firstDetail }}>{title}<small>{hint}</small></th>
      {/each}
    </tr>
  </thead>
  <tbody>
    {#each stages.keys() as stage (stage)}
      <tr>
        <StageName {stages} {stage} scope="row" />
        {#each columns as { values, asides, isHeadline }, column (column)}
          <td class={{ metric: isHeadline, ruled: column === firstDetail }}>
            <span class="score">{values[stage]}</span>
            {#if asides}<small>{asides[stage]}</small>{/if}
          </td>
        {/each}
      </tr>
    {/each}
  </tbody>
</TableFrame>

<p class="quiet">Changes are from {stages[0]!.name}. <Explained text={NOTE} /></p>
