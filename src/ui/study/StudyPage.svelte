<script lang="ts">
  import FileButton from '../parts/FileButton.svelte';
  import type { Workbench } from '../workbench.svelte';
  import EarlierResults from './EarlierResults.svelte';
  import RunPanel from './RunPanel.svelte';
  import Settings from './Settings.svelte';
  import StageList from './StageList.svelte';
  import StudyKind from './StudyKind.svelte';
  import TaskList from './TaskList.svelte';

  const { bench }: { bench: Workbench } = $props();

  const isEmpty = $derived(bench.draft.stages.length + bench.draft.tasks.length === 0);
</script>

<div class="sections">
  <section class="stack">
    <h1>What did each training stage learn, and what did it forget?</h1>
    <p class="lead">Name the checkpoints of one model, pick what to measure, and press Run.</p>
    <div class="row">
      {#if isEmpty}<button onclick={() => bench.openExample()}>Try an example</button>{/if}
      <FileButton label="Open a study or result…" kind="files" onchoose={(files) => bench.drop(files)} />
      {#if !isEmpty}
        <button onclick={() => bench.saveStudy()}>Save study</button>
        <button onclick={() => confirm('Clear this study? Earlier results are kept.') && bench.startOver()}>
          New study
        </button>
      {/if}
    </div>
  </section>

  <fieldset class="sections" disabled={bench.phase === 'running'}>
    <StudyKind {bench} />
    <StageList {bench} />
    <TaskList {bench} />
    <Settings {bench} />
    <RunPanel {bench} />
  </fieldset>
  <EarlierResults {bench} />
</div>

<style>
  .lead {
    color: var(--quiet);
    font-size: 1.0625rem;
  }
</style>
