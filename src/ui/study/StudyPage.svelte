<script lang="ts">
  import { titleOf } from '../../study/study';
  import { list } from '../../common/words';
  import { linkTo } from '../address';
  import { saveFile } from '../files';
  import FileButton from '../parts/FileButton.svelte';
  import LinkButton from '../parts/LinkButton.svelte';
  import Notice from '../parts/Notice.svelte';
  import type { Workbench } from '../workbench.svelte';
  import EarlierWork from './EarlierWork.svelte';
  import PasteMatrix from './PasteMatrix.svelte';
  import RunPanel from './RunPanel.svelte';
  import Settings from './Settings.svelte';
  import StageList from './StageList.svelte';
  import StudyKind from './StudyKind.svelte';
  import TaskList from './TaskList.svelte';

  const { bench }: { bench: Workbench } = $props();

  let isPasting = $state(false);
  const isEmpty = $derived(!bench.hasDraft);

  const isRunning = $derived(bench.phase === 'running');
  /** The addresses that the copied link has without their keys. */
  let locked: string[] = $derived((void bench.draft, []));

  async function link(): Promise<string> {
    const made = await bench.backend.drafts.link();
    locked = made.locked;
    return linkTo(made.fragment);
  }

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
    <fieldset class="row" disabled={isRunning}>
      {#if isEmpty}<button onclick={() => bench.openExample()}>Try an example</button>{/if}
      <FileButton label="Open a study, result or log…" kind="files" onchoose={(files) => bench.drop(files)} />
      <button aria-expanded={isPasting} onclick={() => (isPasting = !isPasting)}>Paste a matrix…</button>
      {#if !isEmpty}
        <button onclick={save}>Save study</button>
        {#key bench.draft}<LinkButton label="Copy link" make={link} />{/key}
        <button onclick={() => bench.startOver()}>New study</button>
      {/if}
    </fieldset>
    {#if locked.length > 0}
      <Notice
        kind="warning"
        texts={[
          `The link has ${list(locked)} without ${locked.length > 1 ? 'their keys' : 'its key'}. Whoever opens it needs the file or the key from you.`,
        ]}
      />
    {/if}
    {#if bench.studies.latest}
      {const { key, title } = $derived(bench.studies.latest)}
      <p class="quiet">
        Your study “{title}” was set aside, with its files.
        <button class="link" disabled={isRunning} onclick={() => bench.takeUpEarlier(key)}>Go back to it</button>
      </p>
    {/if}
    {#if isPasting}<PasteMatrix {bench} />{/if}
  </section>

  <div class="sections">
    <fieldset class="sections" disabled={isRunning || bench.dropsUnderWay > 0}>
      <StudyKind {bench} />
      <StageList {bench} />
      <TaskList {bench} />
      <Settings {bench} />
    </fieldset>
    <RunPanel {bench} />
  </div>
  {#if !isRunning}<EarlierWork {bench} />{/if}
</div>

<style>
  .lead {
    color: var(--quiet);
    font-size: 1.0625rem;
  }
</style>
