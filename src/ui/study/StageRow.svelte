<script lang="ts">
  import { canMoveUp, changeStage, moveStageUp, removeStage, replaceBase, withMethod } from '../../study/edit';
  import { parentOf } from '../../study/sequences';
  import type { Stage } from '../../study/study';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import type { Workbench } from '../workbench.svelte';
  import MergeFields from './MergeFields.svelte';
  import { MERGE_METHOD_NAMES } from './options';
  import RowButtons from './RowButtons.svelte';

  const { bench, stage, position }: { bench: Workbench; stage: Stage; position: number } = $props();

  const earlier = $derived(bench.draft.stages.slice(0, position).map(({ name }) => name));
  const parent = $derived(earlier[parentOf(bench.draft.stages, position) ?? -1] ?? '');

  function change(fields: Partial<Stage>): Promise<void> {
    return bench.edit(changeStage(bench.draft, position, fields));
  }

  /** The adapters of a base follow it to its replacement. */
  function changeModel(model: string): Promise<void> {
    const isBase = bench.draft.stages.some(
      (other) => other !== stage && other.model === stage.model && other.adapters?.length,
    );
    if (model && stage.model && isBase && !stage.adapters?.length)
      return bench.edit(replaceBase(bench.draft, stage.model, model));
    return change({ model: model || undefined });
  }
</script>

<li class="stack" aria-label="Stage {stage.name}">
  <div class="row fields">
    <TextField label="Name" width="11rem" value={stage.name} oncommit={(name) => change({ name })} />
    {#if stage.merge}
      <SelectField
        label="Merge"
        width="20rem"
        value={stage.merge.method}
        options={MERGE_METHOD_NAMES}
        oncommit={(method) => change({ merge: withMethod(stage.merge!, method) })}
      />
    {:else if stage.outputs}
      <p class="field" style:--width="20rem" style:--grow="20">
        Answers from {Object.values(stage.outputs).join(', ')}
      </p>
    {:else}
      <TextField
        label="Model"
        width="20rem"
        value={stage.model}
        placeholder={stage.adapters?.length ? `on top of ${parent}` : ''}
        oncommit={changeModel}
      />
    {/if}
    <SelectField
      label="Comes after"
      width="11rem"
      value={parent}
      options={position === 0 ? [['', 'none: the base']] : earlier.map((name) => [name, name])}
      oncommit={(name) => change({ after: name === earlier.at(-1) ? undefined : name })}
    />
    <RowButtons
      name={stage.name}
      mayMoveUp={canMoveUp(bench.draft, position)}
      onmoveup={() => bench.edit(moveStageUp(bench.draft, position))}
      onremove={() => bench.edit(removeStage(bench.draft, position))}
    />
  </div>
  {#if stage.merge}<MergeFields merge={stage.merge} {earlier} onchange={(merge) => change({ merge })} />{/if}
  {#if stage.adapters?.length}
    <p class="quiet">With the adapter{stage.adapters.length > 1 ? 's' : ''} {stage.adapters.join(', then ')}</p>
  {/if}
</li>

<style>
  li {
    gap: 0.3rem;
  }
  li:not(:first-child) {
    padding-top: 0.6rem;
    border-top: 1px solid var(--rule);
  }
</style>
