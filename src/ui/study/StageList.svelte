<script lang="ts">
  import { baseName } from '../../data/references';
  import { hiderOf } from '../../result/shareable';
  import { addBase, addMerge, addStage } from '../../study/edit';
  import { startsInMidTraining } from '../../study/study';
  import FileButton from '../parts/FileButton.svelte';
  import Notice from '../parts/Notice.svelte';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';
  import { run } from '../state/run.svelte';
  import AddServer from './AddServer.svelte';
  import StageRow from './StageRow.svelte';

  const stages = $derived(draft.study.stages);
  let model = $state('');
  let isAddingServer = $state(false);

  function add(): void {
    // The name appears in every export, so it must not hold the key of a signed address.
    const name = baseName(hiderOf([])(model.trim()));
    void edit(addStage(draft.study, { name, model: model.trim() }));
    model = '';
  }

  function addAsBase(): void {
    void edit(addBase(draft.study, model.trim()));
    model = '';
  }

  function mergeLastTwo(): void {
    void edit(addMerge(draft.study, 'merged', { method: 'slerp', of: stages.slice(-2).map(({ name }) => name) }));
  }
</script>

<section class="stack" aria-labelledby="stages">
  <div>
    <h2 id="stages">Stages</h2>
    <p class="quiet">The checkpoints or adapters of one model, in the order of training.</p>
  </div>

  {#if stages.length > 0}
    <ol class="card divided entries">
      {#each stages as stage, position (position)}<StageRow {stage} {position} />{/each}
    </ol>
  {/if}

  <Notice text={run.preview?.notices} />

  {#if startsInMidTraining(draft.study)}
    <Notice
      text="This folder does not say which model the training began with. Type its Hub id and add it as the base, or the first steps are left out."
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
    {#if !draft.isEmpty}<FileButton label="Choose a folder…" kind="folder" />{/if}
    {#if stages.length > 1 && !stages.slice(-2).some(({ endpoint }) => endpoint)}<button
        type="button"
        onclick={mergeLastTwo}
      >
        Add a merge
      </button>{/if}
    <button type="button" aria-expanded={isAddingServer} onclick={() => (isAddingServer = !isAddingServer)}>
      On a server…
    </button>
  </form>
  {#if isAddingServer}<AddServer />{/if}
</section>
