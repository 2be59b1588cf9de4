<script lang="ts">
  import { DEFAULT_MERGE_WEIGHT, type Merge } from '../../study/study';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';

  const { merge, earlier, onchange }: { merge: Merge; earlier: string[]; onchange: (merge: Merge) => void } = $props();

  const options = $derived(earlier.map((name) => [name, name] as const));
</script>

<div class="row fields">
  {#each merge.of as part, index (index)}
    <SelectField
      label={index === 0 ? 'of' : 'and'}
      width="11rem"
      value={part}
      {options}
      oncommit={(name) => onchange({ ...merge, of: merge.of.with(index, name) })}
    />
  {/each}
  {#if merge.method !== 'model_stock'}
    <TextField
      label="Share of the second"
      width="8rem"
      value={merge.weight}
      placeholder={String(DEFAULT_MERGE_WEIGHT)}
      oncommit={(text) => onchange({ ...merge, weight: text === '' ? undefined : Number(text.replace(',', '.')) })}
    />
  {/if}
</div>

<style>
  div {
    max-width: 40rem;
    padding-left: 0.9rem;
    border-left: 2px solid var(--rule);
  }
</style>
