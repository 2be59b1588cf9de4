<script lang="ts">
  import { list } from '../../common/words';
  import { canMoveUp, changeStage, moveStageUp, removeStage, replaceBase, withMethod } from '../../study/edit';
  import { endpointOf } from '../../study/endpoints';
  import { parentOf } from '../../study/sequences';
  import { DEFAULT_MERGE_WEIGHT, type Merge, type Stage } from '../../study/study';
  import Fold from '../parts/Fold.svelte';
  import { Form } from '../parts/form';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import { draft } from '../state/draft.svelte';
  import { edit } from '../state/editing';
  import { MERGES } from '../wording';
  import RowButtons from './RowButtons.svelte';

  const { stage, position }: { stage: Stage; position: number } = $props();

  // svelte-ignore state_referenced_locally
  let isOpen = $state(stage.merge !== undefined);
  const earlier = $derived(draft.study.stages.slice(0, position).map(({ name }) => name));
  const parent = $derived(earlier[parentOf(draft.study.stages, position) ?? -1] ?? '');

  const source = $derived(
    stage.merge
      ? `a merge of ${list(stage.merge.of)}`
      : stage.endpoint
        ? `${stage.model} at ${stage.endpoint}`
        : (stage.adapters?.at(-1) ?? stage.model ?? Object.values(stage.outputs ?? {}).join(', ')),
  );

  const change = (fields: Partial<Stage>): Promise<void> => edit(changeStage(draft.study, position, fields));
  const changeMerge = (fields: Partial<Merge>): Promise<void> => change({ merge: { ...stage.merge!, ...fields } });
  const mergeForm = new Form(() => stage.merge!, changeMerge);

  /** The adapters of a base follow it to its replacement. */
  function changeModel(model: string): Promise<void> {
    const isBase = draft.study.stages.some(
      (other) => other !== stage && other.model === stage.model && other.adapters?.length,
    );
    if (model && stage.model && isBase && !stage.adapters?.length)
      return edit(replaceBase(draft.study, stage.model, model));
    return change({ model: model || undefined });
  }
</script>

<li class="line entry" aria-label="Stage {stage.name}">
  <div class="fill">
    <Fold title={stage.name} aside={source} bind:isOpen>
      <div class="row fields">
        <TextField label="Name" width={11} value={stage.name} oncommit={(name) => change({ name })} />
        {#if stage.merge}
          <SelectField
            label="Merge"
            width={20}
            value={stage.merge.method}
            options={MERGES}
            oncommit={(method) => change({ merge: withMethod(stage.merge!, method) })}
          />
        {:else if stage.endpoint}
          <TextField
            label="Endpoint"
            width={16}
            value={stage.endpoint}
            oncommit={(text) => change({ endpoint: endpointOf(text) ?? stage.endpoint })}
          />
          <TextField
            label="Model"
            width={11}
            value={stage.model}
            oncommit={(model) => change({ model: model || stage.model })}
          />
        {:else if stage.outputs}
          <p class="field" style:--width="20rem" style:--grow="20">
            Answers from {Object.values(stage.outputs).join(', ')}
          </p>
        {:else}
          {const placeholder = $derived(stage.adapters?.length ? `on top of ${parent}` : '')}
          <TextField label="Model" width={20} {placeholder} value={stage.model} oncommit={changeModel} />
        {/if}
        <SelectField
          label="Comes after"
          width={11}
          value={parent}
          options={position === 0 ? { '': 'none: the base' } : earlier}
          oncommit={(name) => change({ after: name === earlier.at(-1) ? undefined : name })}
        />
      </div>
      {#if stage.merge}
        {const { of, method } = $derived(stage.merge)}
        <div class="row fields merge">
          {#each of as part, index (index)}
            <SelectField
              label={index === 0 ? 'of' : 'and'}
              width={11}
              options={earlier}
              value={part}
              oncommit={(name) => changeMerge({ of: of.with(index, name) })}
            />
          {/each}
          {#if method !== 'model_stock'}
            {const weight = $derived(mergeForm.optional('weight', (text) => Number(text.replace(',', '.'))))}
            <TextField label="Share of the second" width={8} placeholder={String(DEFAULT_MERGE_WEIGHT)} {...weight} />
          {/if}
        </div>
      {/if}
      {#if stage.adapters?.length}
        <p class="quiet">With the adapter{stage.adapters.length > 1 ? 's' : ''} {stage.adapters.join(', then ')}</p>
      {/if}
    </Fold>
  </div>
  <RowButtons
    name={stage.name}
    mayMoveUp={canMoveUp(draft.study, position)}
    onmoveup={() => edit(moveStageUp(draft.study, position))}
    onremove={() => edit(removeStage(draft.study, position))}
  />
</li>

<style>
  .merge {
    max-width: 40rem;
    padding-left: 0.9rem;
    border-left: 2px solid var(--rule);
  }
</style>
