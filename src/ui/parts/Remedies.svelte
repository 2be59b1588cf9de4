<script lang="ts">
  import type { Remedy } from '../../common/errors';
  import { bundledTask, PAPER_LANGUAGES } from '../../tasks/presets';
  import { changeTask, removeTask, replaceBase } from '../../study/edit';
  import { isPerplexity } from '../../study/study';
  import { draft } from '../state/draft.svelte';
  import { chooseBase, chooseData, chooseImages } from '../state/drops.svelte';
  import { edit } from '../state/editing';
  import { run } from '../state/run.svelte';
  import FileButton from './FileButton.svelte';
  import TokenForm from './TokenForm.svelte';

  const { remedy }: { remedy: Remedy } = $props();

  const position = $derived(draft.study.tasks.findIndex(({ name }) => name === remedy.task));
  const task = $derived(draft.study.tasks[position]);
  let substitute = $derived(remedy.original ?? '');
</script>

{#if remedy.model !== undefined}
  <form class="row" onsubmit={() => edit(replaceBase(draft.study, remedy.model!, substitute.trim(), remedy.adapter))}>
    <input
      bind:value={substitute}
      required
      aria-label="Another model"
      placeholder="Hub id of a model to use in its place"
      spellcheck="false"
    />
    <button>Use this model</button>
    {#if remedy.model && !run.preview?.needs.some(({ reference }) => reference === remedy.model)}
      <FileButton label="Choose its folder…" kind="folder" onchoose={(files) => chooseBase(remedy, files)} />
    {/if}
  </form>
{/if}

{#if remedy.mayNeedToken}<TokenForm />{/if}

{#if remedy.imagesOf !== undefined}
  {const name = $derived(remedy.imagesOf)}
  <div class="row">
    <FileButton
      label="Choose the folder of images for {name}…"
      kind="folder"
      onchoose={(files) => chooseImages(name, files)}
    />
  </div>
{/if}

{#if task}
  <div class="row">
    <FileButton
      label="Choose a file {remedy.isForShots ? 'of shots ' : ''}for {task.name}…"
      kind="file"
      onchoose={(files) => chooseData(position, remedy.isForShots ? 'shotData' : 'data', files)}
    />
    {#if isPerplexity(task) && PAPER_LANGUAGES.includes(task.language ?? '')}
      <button onclick={() => edit(changeTask(draft.study, position, { data: bundledTask(task.language!).data }))}>
        Use the built-in passages
      </button>
    {/if}
    <button onclick={() => edit(removeTask(draft.study, position))}>Remove the task</button>
  </div>
{/if}
