<script lang="ts">
  import { isDone } from '../../metrics/cell';
  import { changeAt } from '../../metrics/change';
  import type { Report } from '../../metrics/report';
  import { asideAt, formatValue, measureOf, valueAt } from '../../metrics/wording';

  const { report, stage, task, isActive }: { report: Report; stage: number; task: number; isActive: boolean } =
    $props();

  const cell = $derived(report.cells[stage]![task]!);
  const change = $derived(changeAt(report, stage, task));
  const aside = $derived(asideAt(report, stage, task));
  const isLearned = $derived(report.study.stages[stage]!.learned.includes(report.study.tasks[task]!.name));
</script>

<td
  class={[change?.direction, { open: !isDone(cell), active: isActive }]}
  style:--done="{(100 * cell.done) / cell.total}%"
>
  <span class="score">
    {#if isLearned}<span class="dot" role="img" aria-label="learned here">●</span>{/if}
    {formatValue(valueAt(report, stage, task), measureOf(report, task))}
  </span>
  <small class="change">
    {#if change}
      {change.text}{change.direction ? ` · ${change.direction}` : ''}
    {:else if !isDone(cell) && (isActive || cell.done > 0)}
      {cell.done} of {cell.total}
    {/if}
  </small>
  <small>
    {#if aside}{aside.name} {aside.text}{:else}&nbsp;{/if}
  </small>
</td>

<style>
  td {
    min-width: 7.5rem;
  }
  .dot {
    color: var(--accent);
    font-size: 0.7rem;
    vertical-align: 0.2em;
  }
  td small.change {
    color: var(--tone, var(--quiet));
  }
  .better {
    --tone: var(--accent);
    background: var(--accent-wash);
  }
  .worse {
    --tone: var(--loss);
    background: var(--loss-wash);
  }
  .open {
    background: linear-gradient(var(--accent) 0 0) bottom left / var(--done) 3px no-repeat;
    color: var(--quiet);
  }
  .open .score {
    font-style: italic;
  }
  .active {
    outline: 1px solid var(--accent);
    outline-offset: -1px;
  }
</style>
