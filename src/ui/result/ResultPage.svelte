<script lang="ts">
  import { addBenchmark, restOfPaperTable } from '../../run/presets';
  import { titleOf } from '../../study/study';
  import { count } from '../../words';
  import type { ResultView } from '../backend/archive';
  import { formatDate } from '../dates';
  import Notice from '../parts/Notice.svelte';
  import type { Workbench } from '../workbench.svelte';
  import Figures from './Figures.svelte';
  import Matrix from './Matrix.svelte';
  import Provenance from './Provenance.svelte';
  import RunProgress from './RunProgress.svelte';
  import Sweep from './Sweep.svelte';
  import TransferTable from './TransferTable.svelte';
  import Unfinished from './Unfinished.svelte';

  const { bench, view }: { bench: Workbench; view: ResultView } = $props();

  const { report, saved } = $derived(view);
  const { study } = $derived(report);
  const rest = $derived(restOfPaperTable(study));
  const isRunning = $derived(bench.phase === 'running');
</script>

<div class="sections">
  <section class="stack">
    <div class="row ends">
      <div>
        <h1>{titleOf(study)}</h1>
        <p class="quiet">
          {count(study.stages.length, 'stage')}, {count(study.tasks.length, 'task')} · {study.precision}
          {#if saved}· {formatDate(saved.at)}{/if}
        </p>
      </div>
      {#if !isRunning}
        <div class="row">
          {#if rest.length > 0}
            <button onclick={() => bench.extend((draft) => rest.reduce(addBenchmark, draft))}>
              Add the paper’s whole table
            </button>
          {/if}
          <button onclick={() => bench.takeUp('edit')}>Edit this study</button>
          <button onclick={() => bench.saveResult(view)}>Save result</button>
        </div>
      {/if}
    </div>

    {#if isRunning}
      <RunProgress {study} progress={bench.progress} onstop={() => bench.stop()} />
    {:else if !report.isComplete}
      <Unfinished {bench} {report} />
    {/if}
    {#if report.transfer}
      <TransferTable {report} />
      <h2>By task</h2>
    {/if}
    <Matrix {report} activity={bench.progress?.activity} />
    <Notice kind="warning" texts={report.warnings} />
  </section>

  {#if !isRunning}
    <Figures {report} />
    {#if report.isComplete && study.stages.length > 1 && report.stages.every(({ rounding }) => rounding === study.precision)}
      <Sweep {bench} {study} />
    {/if}
    {#if saved}<Provenance {report} provenance={saved.provenance} />{/if}
  {/if}
</div>

<style>
  section {
    gap: 1rem;
  }
</style>
