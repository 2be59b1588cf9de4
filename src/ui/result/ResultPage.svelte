<script lang="ts">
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
  import Unfinished from './Unfinished.svelte';

  const { bench, view }: { bench: Workbench; view: ResultView } = $props();

  const { report, saved } = $derived(view);
  const { study } = $derived(report);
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
    <Matrix {report} activity={bench.progress?.activity} />
    <Notice kind="warning" texts={report.warnings} />
  </section>

  {#if !isRunning}
    <Figures {report} />
    {#if saved}<Provenance {report} provenance={saved.provenance} />{/if}
  {/if}
</div>

<style>
  section {
    gap: 1rem;
  }
</style>
