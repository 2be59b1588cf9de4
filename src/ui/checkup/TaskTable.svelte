<script lang="ts">
  import { isDone } from '../../metrics/cell';
  import { TABLE_NOTE, taskRows } from '../../report/checkup/table';
  import type { Report } from '../../report/report';
  import { valueAt } from '../../report/wording';
  import TableFrame from '../parts/TableFrame.svelte';
  import type { OnPick } from '../result/picking';

  const { report, onpick }: { report: Report; onpick?: OnPick } = $props();
</script>

<TableFrame label="Scores">
  <thead>
    <tr>
      <th scope="col">Task</th>
      {#each report.study.stages as { name } (name)}<th scope="col">{name}</th>{/each}
    </tr>
  </thead>
  <tbody>
    {#each taskRows(report, valueAt) as { task, name, hint, values } (task)}
      <tr>
        <th scope="row">{name}<small>{hint}</small></th>
        {#each values as value, stage (stage)}
          {const cell = $derived(report.cells[stage]![task]!)}
          <td>
            {#if onpick && cell.estimate !== null}
              <button class="bare" title="Show its items" onclick={() => onpick(stage, task, 0)}>{value}</button>
            {:else}{value}{/if}
            {#if !isDone(cell) && cell.done > 0}<small>{cell.done} of {cell.total}</small>{/if}
          </td>
        {/each}
      </tr>
    {/each}
  </tbody>
</TableFrame>
<p class="quiet">{TABLE_NOTE}</p>

<style>
  button:hover {
    text-decoration: underline;
  }
</style>
