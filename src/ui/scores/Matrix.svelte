<script lang="ts">
  import { PEAK_RULE_WORDS } from '../../metrics/continual';
  import { TABLE_NOTE, taskRows } from '../../report/checkup/table';
  import { trainedOn } from '../../report/learned';
  import { hasMetrics, type Report } from '../../report/report';
  import { forgettingNote } from '../../report/verdicts/caveats';
  import { describeSample, formatValue, measureName } from '../../report/wording';
  import { workingOf, type Metric, type Place } from '../../report/working';
  import type { Activity } from '../../run/progress';
  import { isCheckup } from '../../study/study';
  import TableFrame from '../parts/TableFrame.svelte';
  import { hasItems, mainTasks, type OnPick } from '../result/picking';
  import Explained from '../terms/Explained.svelte';
  import MatrixCell from './MatrixCell.svelte';
  import StageName from './StageName.svelte';

  interface Props {
    report: Report;
    tasks?: number[];
    activity?: Activity;
    onpick?: OnPick;
    /** In an exercise, the cells that the student has picked. Cells then show their scores alone. */
    picked?: Place[];
  }
  const { report, tasks: chosen, activity, onpick, picked }: Props = $props();

  const METRICS = { average: 'Aₜ', forgetting: 'Fₜ' } as const;
  /** A browser lays out this many cells in about a second. */
  const CELLS_AT_ONCE = 5000;
  /** More columns than this do not fit a laptop's screen. */
  const MOST_COLUMNS = 8;

  const { stages, peak } = $derived(report.study);
  const all = $derived(chosen ?? mainTasks(report));
  let cellsShown = $state(CELLS_AT_ONCE);
  const tasks = $derived(all.slice(0, Math.ceil(cellsShown / stages.length)));
  const hints = $derived(isCheckup(report.study) ? taskRows(report).map(({ hint }) => hint) : undefined);
  const hasTaskRows = $derived(hints !== undefined || all.length > Math.max(MOST_COLUMNS, stages.length));
  const metrics = $derived(hasMetrics(report) && !picked ? (Object.keys(METRICS) as Metric[]) : []);

  let isDetailed = $state(false);
  const detail = $derived(picked ? 'exercise' : isDetailed ? 'all' : hints ? 'score' : 'change');
  let pointed = $state.raw<{ metric: Metric; stage: number }>();
  const working = $derived(pointed && workingOf(report, pointed.metric, pointed.stage));
  const lit = $derived(new Set((working?.cells ?? picked)?.map(String)));

  const hasLikelihoods = $derived(report.cells.some((row) => row.some((cell) => cell.rightLikelihood !== undefined)));
  const notes = $derived([
    picked && 'The first row is zero-shot.',
    hints && TABLE_NOTE,
    detail === 'change' &&
      `Under a score is its change from the stage before${hasItems(report) ? ', tinted if it is beyond noise' : ''}.`,
    detail === 'all' &&
      'Under a score are its 95% interval and its change from the stage before. A lenient score also counts an answer in the wrong form.',
    detail === 'all' && hasLikelihoods && 'The mean log p of the right answer moves before accuracy does.',
    metrics.length > 0 && `Fₜ takes the ${PEAK_RULE_WORDS[peak]}. Point at an Aₜ or an Fₜ to see its sum.`,
    metrics.length > 0 && forgettingNote(report),
  ]);
</script>

{#snippet taskName(task: number, scope: 'col' | 'row')}
  <th {scope}>
    {report.study.tasks[task]!.name}
    {#if !picked}
      <small>
        <Explained text={hints?.[task] ?? [measureName(report, task), ...describeSample(report, task)].join(', ')} />
      </small>
    {/if}
  </th>
{/snippet}

{#snippet metricName(metric: Metric, scope: 'col' | 'row')}
  <th {scope} class={{ ruled: metric === 'average' && !hasTaskRows }}>
    <Explained text={METRICS[metric]} /><small>{metric}</small>
  </th>
{/snippet}

{#snippet score(stage: number, task: number)}
  {const isActive = $derived(activity?.kind === 'score' && activity.stage === stage && activity.tasks.includes(task))}
  <MatrixCell {report} {stage} {task} {onpick} {detail} {isActive} isLit={lit.has(`${stage},${task}`)} />
{/snippet}

{#snippet metricAt(stage: number, metric: Metric)}
  {const floor = $derived(metric === 'forgetting' ? (report.evidence?.floors[stage] ?? null) : null)}
  <td class={['score metric', { ruled: metric === 'average' && !hasTaskRows }]}>
    {#if report[metric][stage] === null}
      {formatValue(null)}
    {:else}
      <button
        class="bare term"
        aria-describedby="working"
        onpointerenter={() => (pointed = { metric, stage })}
        onfocus={() => (pointed = { metric, stage })}
        onpointerleave={({ currentTarget }) => currentTarget.matches(':focus') || (pointed = undefined)}
        onblur={() => (pointed = undefined)}
      >
        {formatValue(report[metric][stage])}
      </button>
    {/if}
    {#if floor !== null}<small><Explained text={`noise ≤\u00a0${formatValue(floor)}`} /></small>{/if}
  </td>
{/snippet}

<TableFrame label="Matrix" isCompact={picked !== undefined}>
  {#if hasTaskRows}
    <thead>
      <tr>
        <th scope="col">Task</th>{#each stages.keys() as stage (stage)}<StageName {stages} {stage} scope="col" />{/each}
      </tr>
    </thead>
    <tbody>
      {#each tasks as task (task)}
        <tr>
          {@render taskName(task, 'row')}{#each stages.keys() as stage (stage)}{@render score(stage, task)}{/each}
        </tr>
      {/each}
      {#each metrics as metric (metric)}
        <tr>
          {@render metricName(metric, 'row')}{#each stages.keys() as stage (stage)}{@render metricAt(
              stage,
              metric,
            )}{/each}
        </tr>
      {/each}
    </tbody>
  {:else}
    <thead>
      <tr>
        <th scope="col">Stage</th>
        {#each tasks as task (task)}{@render taskName(task, 'col')}{/each}
        {#each metrics as metric (metric)}{@render metricName(metric, 'col')}{/each}
      </tr>
    </thead>
    <tbody>
      {#each stages.keys() as stage (stage)}
        <tr>
          <StageName {stages} {stage} scope="row" />
          {#each tasks as task (task)}{@render score(stage, task)}{/each}
          {#each metrics as metric (metric)}{@render metricAt(stage, metric)}{/each}
        </tr>
      {/each}
    </tbody>
  {/if}
</TableFrame>
{#if all.length > tasks.length}
  <p>
    <button onclick={() => (cellsShown += CELLS_AT_ONCE)}>Show more tasks ({all.length - tasks.length} left)</button>
  </p>
{/if}

{#if pointed && working}
  <p id="working" class="card numbers">{METRICS[pointed.metric]} at {stages[pointed.stage]!.name} = {working.sum}</p>
{/if}

<div class="row top quiet">
  <p class="fill wide">
    {#if stages.some((_, stage) => trainedOn(report.study, stage).length > 0)}<span class="accent">●</span> learned at this
      stage.{/if}
    <Explained text={notes.filter(Boolean).join(' ')} />
  </p>
  {#if !picked}<label class="line tight">
      <input type="checkbox" bind:checked={isDetailed} />Intervals and notes
    </label>{/if}
</div>

<style>
  label {
    min-height: 1.5rem;
    color: var(--ink);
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
