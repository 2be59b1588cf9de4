<script lang="ts">
  import { forgettingNote } from '../../report/verdicts/caveats';
  import { PEAK_RULE_WORDS } from '../../metrics/continual';
  import { hasMetrics, type Report } from '../../report/report';
  import { describeSample, formatValue, measureName } from '../../report/wording';
  import { workingOf, type Metric, type Place } from '../../report/working';
  import type { Activity } from '../../run/progress';
  import MatrixCell from './MatrixCell.svelte';
  import { hasItems, type OnPick } from './picking';
  import StageTable from './StageTable.svelte';

  interface Props {
    report: Report;
    activity?: Activity;
    onpick?: OnPick;
    /** In an exercise, the cells that the student has picked. Cells then show their scores alone. */
    picked?: Place[];
  }
  const { report, activity, onpick, picked }: Props = $props();

  const METRICS = { average: 'A', forgetting: 'F' } as const;

  /** A browser lays out this many cells in about a second. */
  const CELLS_AT_ONCE = 5000;

  let cellsShown = $state(CELLS_AT_ONCE);
  const { stages, peak } = $derived(report.study);
  const tasks = $derived(report.study.tasks.slice(0, Math.ceil(cellsShown / stages.length)));
  const hidden = $derived(report.study.tasks.length - tasks.length);
  const metrics = $derived(hasMetrics(report) && !picked ? (Object.keys(METRICS) as Metric[]) : []);
  let pointed = $state.raw<{ metric: Metric; stage: number }>();
  const working = $derived(pointed && workingOf(report, pointed.metric, pointed.stage));
  const lit = $derived(new Set((working?.cells ?? picked)?.map(String)));
</script>

<StageTable label="Matrix" {stages}>
  {#snippet headings()}
    {#each tasks as task, column (column)}
      <th scope="col">
        {task.name}
        <small>{measureName(report, column)}</small>
        <small>{describeSample(report, column).join(', ')}</small>
      </th>
    {/each}
    {#each metrics as metric (metric)}
      <th scope="col" class={{ ruled: metric === 'average' }}>
        {METRICS[metric]}<sub>t</sub><small>{metric}</small>
        {#if metric === 'forgetting'}<small>peak: {peak}</small>{/if}
      </th>
    {/each}
  {/snippet}
  {#snippet cells(stage)}
    {#each tasks.keys() as task (task)}
      <MatrixCell
        {report}
        {stage}
        {task}
        {onpick}
        isInExercise={picked !== undefined}
        isLit={lit.has(`${stage},${task}`)}
        isActive={activity?.kind === 'score' && activity.stage === stage && activity.task === task}
      />
    {/each}
    {#each metrics as metric (metric)}
      {const floor = $derived(metric === 'forgetting' ? (report.evidence?.floors[stage] ?? null) : null)}
      <td class={['score metric', { ruled: metric === 'average' }]}>
        {#if report[metric][stage] === null}
          {formatValue(null)}
        {:else}
          <button
            class="bare"
            aria-describedby="working"
            onpointerenter={() => (pointed = { metric, stage })}
            onfocus={() => (pointed = { metric, stage })}
            onpointerleave={({ currentTarget }) => currentTarget.matches(':focus') || (pointed = undefined)}
            onblur={() => (pointed = undefined)}
          >
            {formatValue(report[metric][stage])}
          </button>
        {/if}
        {#if floor !== null}<small>noise ≤ {formatValue(floor)}</small>{/if}
      </td>
    {/each}
  {/snippet}
</StageTable>
{#if hidden > 0}
  <p><button onclick={() => (cellsShown += CELLS_AT_ONCE)}>Show more tasks ({hidden} left)</button></p>
{/if}

{#if pointed && working}
  <p id="working" class="card numbers">
    {METRICS[pointed.metric]}<sub>t</sub> at {stages[pointed.stage]!.name} = {working.sum}
  </p>
{/if}

<p class="quiet">
  <span class="accent">●</span> learned at this stage.
  {#if picked}
    The first row is zero-shot.
  {:else if hasItems(report)}
    Under a score stand its 95% interval and its change from the stage before, which is tinted if it is beyond noise.
  {:else}
    Under a score stands its change from the stage before.
  {/if}
  {#if report.cells.some((row) => row.some((cell) => cell.rightLikelihood !== undefined))}
    “log p” is the mean log-likelihood of the right answer, which moves before accuracy does.
  {/if}
  {#if metrics.length > 0}
    A<sub>t</sub> is the mean score on the tasks learned so far, and F<sub>t</sub> the mean fall of the older ones ({PEAK_RULE_WORDS[
      peak
    ]}). Point at one to see its sum. {forgettingNote(report)?.replace('F_t', 'Fₜ')}
  {/if}
</p>

<style>
  button {
    text-decoration: underline dotted var(--field);
    text-underline-offset: 0.25em;
    cursor: help;
  }
  #working {
    position: fixed;
    inset: auto 1rem 1rem;
    z-index: 2;
    width: fit-content;
    margin: auto;
    border-color: var(--ink);
    box-shadow: 0 4px 24px rgb(0 0 0 / 0.14);
    pointer-events: none;
  }
</style>
