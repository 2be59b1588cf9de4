<script lang="ts">
  import type { Remedy } from '../../common/errors';
  import { bundledTask, PAPER_LANGUAGES } from '../../tasks/presets';
  import { changeTask, removeTask, replaceBase } from '../../study/edit';
  import { isPerplexity } from '../../study/study';
  import { chooseBase, chooseData, chooseImages } from '../study/choices';
  import type { Workbench } from '../workbench.svelte';
  import FileButton from './FileButton.svelte';
  import TokenForm from './TokenForm.svelte';

  const { bench, remedy }: { bench: Workbench; remedy: Remedy } = $props();

  const position = $derived(bench.draft.tasks.findIndex(({ name }) => name === remedy.task));
  const task = $derived(bench.draft.tasks[position]);

  function submitted(event: SubmitEvent): string {
    event.preventDefault();
    return String(new FormData(event.target as HTMLFormElement).get('text')).trim();
  }
</script>

{#if remedy.model !== undefined}
  {const reference = $derived(remedy.model)}
  <form
    class="row"
    onsubmit={(event) => bench.edit(replaceBase(bench.draft, reference, submitted(event), remedy.adapter))}
  >
    <input
      name="text"
      required
      aria-label="Another model"
      placeholder="Hub id of a model to use in its place"
      spellcheck="false"
    />
    <button>Use this model</button>
    {#if reference && !bench.preview?.needs.some((need) => need.reference === reference)}<FileButton
        label="Choose its folder…"
        kind="folder"
        onchoose={(files) => chooseBase(bench, remedy, files)}
      />{/if}
  </form>
{/if}

{#if remedy.mayNeedToken}<TokenForm {bench} />{/if}

{#if remedy.imagesOf !== undefined}
  {const name = $derived(remedy.imagesOf)}
  <div class="row">
    <FileButton
      label="Choose the folder of images for {name}…"
      kind="folder"
      onchoose={(files) => chooseImages(bench, name, files)}
    />
  </div>
{/if}

{#if task}
  <div class="row">
    <FileButton
      label="Choose a file {remedy.isForShots ? 'of shots ' : ''}for {task.name}…"
      kind="file"
      onchoose={(files) => chooseData(bench, position, remedy.isForShots ? 'shotData' : 'data', files)}
    />
    {#if isPerplexity(task) && PAPER_LANGUAGES.includes(task.language ?? '')}
      <button onclick={() => bench.edit(changeTask(bench.draft, position, { data: bundledTask(task.language!).data }))}>
        Use the built-in passages
      </button>
    {/if}
    <button onclick={() => bench.edit(removeTask(bench.draft, position))}>Remove the task</button>
  </div>
{/if}

<style>
  input {
    flex: 0 1 22rem;
    min-width: 0;
  }
</style>
