<script lang="ts">
  import { KNOWN_TASKS, watchedTasks, type Settings, type TaskName } from '../../playground/settings';
  import type { RunView } from '../../playground/view';
  import { formatValue } from '../../report/wording';
  import TableFrame from '../parts/TableFrame.svelte';
  import Explained from '../terms/Explained.svelte';

  const { settings, run }: { settings: Settings; run?: RunView } = $props();

  const tasks = $derived(watchedTasks(settings));
  const learned = $derived<TaskName[][]>([KNOWN_TASKS[settings.base], ...settings.order.map((task) => [task])]);
  /** The stage in training, once it has a point of its own. */
  const live = $derived(run && Math.ceil(run.points.at(-1)!.step / settings.steps));
</script>

<div class="stack tight">
  <TableFrame label="Matrix" isCompact>
    <thead>
      <tr>
        <th scope="col">After</th>
        {#each tasks as task (task)}<th scope="col">{task}</th>{/each}
        <th scope="col" class="ruled"><Explained text="A_t" /></th>
        <th scope="col"><Explained text="F_t" /></th>
      </tr>
    </thead>
    <tbody>
      {#each learned as own, stage (stage)}
        {const row = $derived(run?.stages[stage])}
        {const scores = $derived(row?.scores ?? (stage === live ? run!.points.at(-1)!.scores : undefined))}
        <tr class={{ open: !row }}>
          <th scope="row">{stage === 0 ? 'base' : `stage ${stage}`}</th>
          {#each tasks as task, index (task)}
            <td>
              {#if own.includes(task)}<span class="dot accent" role="img" aria-label="learned here">●</span>{/if}
              {formatValue(scores?.[index])}
            </td>
          {/each}
          <td class="metric ruled">{formatValue(row?.average)}</td>
          <td class="metric">
            {formatValue(row?.forgetting)}
            {#if row && row.floor !== null}<span class="floor quiet">({formatValue(row.floor)})</span>{/if}
          </td>
        </tr>
      {/each}
    </tbody>
  </TableFrame>
  <p class="quiet small">
    <span class="accent">●</span> learned at this stage. <Explained text="The noise floor is in brackets." />
  </p>
</div>

<style>
  .stack th,
  .stack td {
    padding: 0.25rem 0.4rem;
    font-size: 0.8125rem;
  }
  .stack tbody th {
    white-space: nowrap;
  }
  .stack tr > :first-child {
    padding-left: 0.6rem;
  }
  .open td {
    color: var(--quiet);
    font-style: italic;
    font-weight: 400;
  }
  .dot {
    font-size: 0.6rem;
    font-style: normal;
    vertical-align: 0.15em;
  }
  .floor {
    font-size: 0.75rem;
    font-weight: 400;
  }
  @media (max-width: 36rem) {
    .floor {
      display: block;
      line-height: 1;
    }
  }
</style>
