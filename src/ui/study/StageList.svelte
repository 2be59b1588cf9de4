<script lang="ts">
  import { baseName } from '../../data/references';
  import { addStage, changeStage, moveStageUp, removeStage } from '../../study/edit';
  import { parentOf } from '../../study/sequences';
  import type { Stage } from '../../study/study';
  import FileButton from '../parts/FileButton.svelte';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const stages = $derived(bench.draft.stages);
  let model = $state('');

  function change(position: number, fields: Partial<Stage>): Promise<void> {
    return bench.edit(changeStage(bench.draft, position, fields));
  }

  function add(event: SubmitEvent): void {
    event.preventDefault();
    void bench.edit(addStage(bench.draft, baseName(model.trim()), model.trim()));
    model = '';
  }
</script>

<section class="stack" aria-labelledby="stages">
  <div>
    <h2 id="stages">Stages</h2>
    <p class="quiet">Checkpoints of one llama-family model, in the order of training. Start with the base.</p>
  </div>

  {#if stages.length > 0}
    <ol class="card stack">
      {#each stages as stage, position (position)}
        <li class="row fields" aria-label="Stage {stage.name}">
          <TextField label="Name" width="11rem" value={stage.name} oncommit={(name) => change(position, { name })} />
          <TextField
            label="Model"
            width="20rem"
            value={stage.model}
            oncommit={(model) => change(position, { model })}
          />
          <SelectField
            label="Trained from"
            width="11rem"
            value={stages[parentOf(stages, position) ?? -1]?.name ?? ''}
            options={position === 0
              ? [['', 'none: the base']]
              : stages.slice(0, position).map(({ name }) => [name, name])}
            oncommit={(name) => change(position, { after: name === stages[position - 1]?.name ? undefined : name })}
          />
          <span>
            <button
              class="plain"
              aria-label="Move {stage.name} up"
              title="Move up"
              disabled={position === 0}
              onclick={() => bench.edit(moveStageUp(bench.draft, position))}
            >
              ↑
            </button>
            <button
              class="plain"
              aria-label="Remove {stage.name}"
              title="Remove"
              onclick={() => bench.edit(removeStage(bench.draft, position))}
            >
              ✕
            </button>
          </span>
        </li>
      {/each}
    </ol>
  {/if}

  <form class="row" onsubmit={add}>
    <input
      bind:value={model}
      aria-label="Hub id or URL of a checkpoint"
      placeholder="Hub id, such as HuggingFaceTB/SmolLM2-135M"
      spellcheck="false"
    />
    <button disabled={model.trim() === ''}>Add stage</button>
    <FileButton label="Choose a folder…" kind="folder" onchoose={(files) => bench.drop(files)} />
    <span class="quiet">or drop folders anywhere</span>
  </form>
</section>

<style>
  input {
    flex: 0 1 25rem;
    min-width: 0;
  }
</style>
