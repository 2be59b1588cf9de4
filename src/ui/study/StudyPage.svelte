<script lang="ts">
  import { titleOf } from '../../study/study';
  import { linkTo } from '../address';
  import { saveFile } from '../files';
  import FileButton from '../parts/FileButton.svelte';
  import LinkButton from '../parts/LinkButton.svelte';
  import type { Workbench } from '../workbench.svelte';
  import EarlierResults from './EarlierResults.svelte';
  import PasteMatrix from './PasteMatrix.svelte';
  import RunPanel from './RunPanel.svelte';
  import Settings from './Settings.svelte';
  import StageList from './StageList.svelte';
  import StudyKind from './StudyKind.svelte';
  import TaskList from './TaskList.svelte';

  const { bench }: { bench: Workbench } = $props();

  let isPasting = $state(false);
  const isEmpty = $derived(!bench.hasDraft);

  function save(): void {
    saveFile(new Blob([`${JSON.stringify(bench.draft, null, 2)}\n`]), titleOf(bench.draft), 'study.json');
  }
</script>

<div class="sections">
  <section class="stack">
    <h1>What did each training stage learn, and what did it forget?</h1>
    <p class="lead">
      Name the checkpoints of one model, pick what to measure, and press Run. Or drop the predictions or logs of a model
      that ran elsewhere. It all runs on this machine, and nothing is uploaded.
    </p>
    <div class="row">
      {#if isEmpty}<button onclick={() => bench.openExample()}>Try an example</button>{/if}
      <FileButton label="Open a study, result or log…" kind="files" onchoose={(files) => bench.drop(files)} />
      <button aria-expanded={isPasting} onclick={() => (isPasting = !isPasting)}>Paste a matrix…</button>
      {#if !isEmpty}
        <button onclick={save}>Save study</button>
        <LinkButton label="Copy link" make={() => bench.backend.drafts.fragment().then(linkTo)} />
        <button onclick={() => confirm('Clear this study? Earlier results are kept.') && bench.startOver()}>
          New study
        </button>
      {/if}
    </div>
    {#if isPasting}<PasteMatrix {bench} />{/if}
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
