<script lang="ts">
  import { PEAK_RULE_WORDS } from '../../metrics/continual';
  import type { Report } from '../../metrics/report';
  import { describeSample, formatDistance, formatValue, measureOf } from '../../metrics/wording';
  import type { Activity } from '../../run/progress';
  import { isPerplexity } from '../../study/study';
  import MatrixCell from './MatrixCell.svelte';
  import StageHeading from './StageHeading.svelte';
  import TableFrame from './TableFrame.svelte';

  const { report, activity }: { report: Report; activity?: Activity } = $props();

  const { stages, tasks, peak, transfer } = $derived(report.study);
  const hasAccuracy = $derived(!tasks.every(isPerplexity));
  const hasMetrics = $derived(hasAccuracy && !transfer);
  const hasDistance = $derived(report.stages.some(({ distance }) => distance?.total));
</script>

<TableFrame label="Matrix">
  <thead>
    <tr>
      <th scope="col">Stage</th>
      {#each tasks as task, column (column)}
        <th scope="col">
          {task.name}
          <small>{measureOf(report, column)}</small>
          <small>{describeSample(report, column).join(', ')}</small>
        </th>
      {/each}
      {#if hasMetrics}
        <th scope="col" class="ruled">A<sub>t</sub><small>average</small></th>
        <th scope="col">F<sub>t</sub><small>forgetting</small></th>
      {/if}
      {#if hasDistance}<th scope="col" class="ruled">Weights<small>L2 distance</small></th>{/if}
    </tr>
  </thead>
  <tbody>
    {#each stages.keys() as stage (stage)}
      <tr>
        <StageHeading {stages} {stage} />
        {#each tasks.keys() as task (task)}
          <MatrixCell
            {report}
            {stage}
            {task}
            isActive={activity?.kind === 'score' && activity.stage === stage && activity.task === task}
          />
        {/each}
        {#if hasMetrics}
          <td class="score metric ruled">{formatValue(report.average[stage])}</td>
          <td class="score metric">{formatValue(report.forgetting[stage])}</td>
        {/if}
        {#if hasDistance}<td class="ruled">{formatDistance(report.stages[stage]!.distance?.total)}</td>{/if}
      </tr>
    {/each}
  </tbody>
</TableFrame>

<p class="quiet">
  <span class="dot">●</span> learned at this stage. Under each score is its change from the stage that it comes after;
  small changes may be noise.
  {#if hasAccuracy}
    Accuracy is the harness’s, {transfer ? 'from 0 to 1' : 'in per cent'}; “plain” ignores the length of a choice, and
    “lenient” the form of an answer.
  {/if}
  {#if hasMetrics}
    A<sub>t</sub> is the mean accuracy on the tasks learned so far, and F<sub>t</sub> the mean fall of the older ones ({PEAK_RULE_WORDS[
      peak
    ]}).
  {/if}
</p>

<style>
  .dot {
    color: var(--accent);
  }
</style>
