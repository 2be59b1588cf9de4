<script lang="ts">
  import { baseName } from '../../data/references';
  import { hiderOf } from '../../result/shareable';
  import { addBase, addMerge, addStage } from '../../study/edit';
  import { startsInMidTraining } from '../../study/study';
  import FileButton from '../parts/FileButton.svelte';
  import Notice from '../parts/Notice.svelte';
  import type { Workbench } from '../workbench.svelte';
  import StageRow from './StageRow.svelte';

  const { bench }: { bench: Workbench } = $props();

  const stages = $derived(bench.draft.stages);
  let model = $state('');

  function add(event: SubmitEvent): void {
    event.preventDefault();
    // A name is in every export, so it leaves out an address's key.
    const name = baseName(hiderOf([])(model.trim()));
    void bench.edit(addStage(bench.draft, { name, model: model.trim() }));
    model = '';
  }

  function addAsBase(): void {
    void bench.edit(addBase(bench.draft, model.trim()));
    model = '';
  }

  function mergeLastTwo(): void {
    void bench.edit(addMerge(bench.draft, 'merged', { method: 'slerp', of: stages.slice(-2).map(({ name }) => name) }));
  }
</script>

<section class="stack" aria-labelledby="stages">
  <div>
    <h2 id="stages">Stages</h2>
    <p class="quiet">
      Checkpoints or adapters of one model, in the order of training. A trainer’s output folder gives its snapshots.
    </p>
  </div>

  {#if stages.length > 0}
    <ol class="card stack">
      {#each stages as stage, position (position)}<StageRow {bench} {stage} {position} />{/each}
    </ol>
  {/if}

  {#if bench.preview?.notices?.length}<Notice kind="warning" texts={bench.preview.notices} />{/if}

  {#if startsInMidTraining(bench.draft)}
    <Notice
      kind="warning"
      texts={[
        'This folder does not say which model the training began with. Type its Hub id and add it as the base, or the first steps are left out.',
      ]}
    />
  {/if}

  <form class="row" onsubmit={add}>
    <input
      bind:value={model}
      aria-label="Hub id or URL of a checkpoint"
      placeholder="Hub id, such as HuggingFaceTB/SmolLM2-135M"
      spellcheck="false"
    />
    <button disabled={model.trim() === ''}>Add stage</button>
    {#if stages.length > 0}<button type="button" disabled={model.trim() === ''} onclick={addAsBase}>
        Add as the base
      </button>{/if}
    <FileButton label="Choose a folder…" kind="folder" onchoose={(files) => bench.drop(files)} />
    {#if stages.length > 1}<button type="button" onclick={mergeLastTwo}>Add a merge</button>{/if}
    <span class="quiet">or drop folders anywhere</span>
  </form>
</section>

<style>
  input {
    flex: 0 1 24rem;
    min-width: 0;
  }
</style>
