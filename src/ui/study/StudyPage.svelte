<script lang="ts">
  import { emptyStudy } from '../../study/edit';
  import { titleOf } from '../../study/study';
  import { list } from '../../common/words';
  import { saveFile } from '../files';
  import DropZone from '../parts/DropZone.svelte';
  import FileButton from '../parts/FileButton.svelte';
  import LinkButton from '../parts/LinkButton.svelte';
  import Notice from '../parts/Notice.svelte';
  import { draft, earlier } from '../state/draft.svelte';
  import { drops, openExample, pasteMatrix } from '../state/drops.svelte';
  import { draftLink, openStudy, reopenEarlier } from '../state/editing';
  import { run } from '../state/run.svelte';
  import EarlierWork from './EarlierWork.svelte';
  import RunPanel from './RunPanel.svelte';
  import Settings from './Settings.svelte';
  import StageList from './StageList.svelte';
  import StudyKind from './StudyKind.svelte';
  import TaskList from './TaskList.svelte';

  let isPasting = $state(false);
  let pasted = $derived((void isPasting, ''));
  const { isRunning } = $derived(run);
  /** The addresses that the copied link holds without their keys. */
  let locked: string[] = $derived((void draft.study, []));

  async function link(): Promise<string> {
    const made = await draftLink();
    locked = made.locked;
    return made.link;
  }

  function save(): void {
    saveFile(new Blob([`${JSON.stringify(draft.study, null, 2)}\n`]), titleOf(draft.study), 'study.json');
  }
</script>

<div class="sections">
  <section class="stack">
    <div class="row ends">
      <h1>{draft.isEmpty ? 'Check a fine-tune' : 'Your study'}</h1>
      {#if !draft.isEmpty}
        <fieldset class="row" disabled={isRunning}>
          <button onclick={save}>Save study</button>
          {#key draft.study}<LinkButton label="Copy link" make={link} />{/key}
          <button onclick={() => openStudy(emptyStudy())}>New study</button>
        </fieldset>
      {/if}
    </div>
    {#if locked.length > 0}
      {const keys = $derived(locked.length > 1 ? 'their keys' : 'its key')}
      <Notice text="The link has {list(locked)} without {keys}. Whoever opens it needs the file or the key from you." />
    {/if}
    {#if earlier.latest}
      {const { key, title } = $derived(earlier.latest)}
      <p class="quiet">
        Your study “{title}” was set aside, with its files.
        <button class="link" disabled={isRunning} onclick={() => reopenEarlier(key)}>Go back to it</button>
      </p>
    {/if}
    {#if draft.isEmpty}
      <DropZone />
      <p class="quiet">No checkpoints at hand? <button class="link" onclick={openExample}>Try an example</button></p>
    {/if}
  </section>

  <div class={['builder', { begun: !draft.isEmpty }]}>
    <fieldset class="sections" disabled={isRunning || drops.underWay > 0}>
      <StageList />
      {#if !draft.isEmpty}<TaskList />{/if}
      <div>
        <StudyKind />
        <Settings />
      </div>
    </fieldset>
    {#if !draft.isEmpty}<RunPanel />{/if}
  </div>

  <fieldset class="stack" disabled={isRunning}>
    <div>
      <h2>Scores from elsewhere</h2>
      <p class="quiet">
        Logs of lm-evaluation-harness and other tools, predictions, or a table of scores become a report too.
      </p>
    </div>
    <div class="row">
      <FileButton label="Open a study, result or log…" kind="files" />
      <button aria-expanded={isPasting} onclick={() => (isPasting = !isPasting)}>Paste a matrix…</button>
    </div>
    {#if isPasting}
      <label class="field">
        Stages as rows and tasks as columns or the other way round, from a spreadsheet or a Markdown table
        <textarea bind:value={pasted} rows="6" spellcheck="false"></textarea>
      </label>
      <p><button disabled={pasted.trim() === ''} onclick={() => pasteMatrix(pasted)}>Read the matrix</button></p>
    {/if}
  </fieldset>
  {#if !isRunning}<EarlierWork />{/if}
</div>

<style>
  .sections {
    gap: 1.75rem;
  }
  .builder {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-items: start;
    gap: 1.75rem 2rem;
  }
  /* The panel with Run has a column of its own, so it stays in sight and covers nothing. */
  @media (min-width: 60rem) {
    .begun {
      grid-template-columns: minmax(0, 1fr) 21rem;
    }
  }
  textarea {
    height: auto;
    padding-block: 0.5rem;
    color: var(--ink);
    white-space: pre;
  }
</style>
