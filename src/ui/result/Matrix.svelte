<script lang="ts">
  import { PEAK_RULE_WORDS } from '../../metrics/continual';
  import type { Report } from '../../metrics/report';
  import { formatValue, measureOf } from '../../metrics/wording';
  import type { Activity } from '../../run/progress';
  import { isPerplexity } from '../../study/study';
  import { parentOf } from '../../study/sequences';
  import { count } from '../../words';
  import MatrixCell from './MatrixCell.svelte';

  const { report, activity }: { report: Report; activity?: Activity } = $props();

  const { stages, tasks, peak } = $derived(report.study);
  const hasAccuracy = $derived(!tasks.every(isPerplexity));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="card frame" role="region" aria-label="Matrix" tabindex="0">
  <table>
    <thead>
      <tr>
        <th scope="col">Stage</th>
        {#each tasks as task, column (column)}
          <th scope="col">
            {task.name}
            <small>{measureOf(report, column)}</small>
            <small>{count(report.cells[0]![column]!.total, isPerplexity(task) ? 'text' : 'item')}</small>
          </th>
        {/each}
        {#if hasAccuracy}
          <th scope="col" class="metric first">A<sub>t</sub><small>average</small></th>
          <th scope="col" class="metric">F<sub>t</sub><small>forgetting</small></th>
        {/if}
      </tr>
    </thead>
    <tbody>
      {#each stages as { name, after }, stage (stage)}
        <tr>
          <th scope="row">
            {name}
            {#if stage > 0 && parentOf(stages, stage) !== stage - 1}<small>after {after}</small>{/if}
          </th>
          {#each tasks.keys() as task (task)}
            <MatrixCell
              {report}
              {stage}
              {task}
              isActive={activity?.kind === 'score' && activity.stage === stage && activity.task === task}
            />
          {/each}
          {#if hasAccuracy}
            <td class="metric first">{formatValue(report.average[stage])}</td>
            <td class="metric">{formatValue(report.forgetting[stage])}</td>
          {/if}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<p class="quiet">
  <span class="dot">●</span> learned at this stage. Under each score is its change from the stage it was trained from;
  small changes may be noise.
  {#if hasAccuracy}
    Accuracy is length-normalized, in per cent. A<sub>t</sub> is the mean accuracy on the tasks learned so far, and F<sub>
      t
    </sub>
    the mean fall of the older ones ({PEAK_RULE_WORDS[peak]}).
  {/if}
</p>

<style>
  .frame {
    padding: 0;
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
  }
  th,
  td {
    padding: 0.6rem 1rem;
    text-align: right;
    vertical-align: top;
  }
  th {
    font-size: 0.9375rem;
    font-weight: 600;
  }
  thead th {
    white-space: nowrap;
  }
  th:first-child {
    position: sticky;
    left: 0;
    z-index: 1;
    min-width: 6rem;
    background: var(--card);
    text-align: left;
  }
  tbody th {
    padding-top: 0.75rem;
  }
  tbody tr {
    border-top: 1px solid var(--rule);
  }
  small {
    display: block;
    color: var(--quiet);
    font-size: 0.75rem;
    font-weight: 400;
    line-height: 1.35;
  }
  td.metric {
    font-size: 1.125rem;
    font-weight: 650;
  }
  .first {
    border-left: 1px solid var(--field);
  }
  .dot {
    color: var(--accent);
  }
</style>
