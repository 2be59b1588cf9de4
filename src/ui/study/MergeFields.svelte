<script lang="ts">
  import { DEFAULT_MERGE_WEIGHT, type Merge } from '../../study/study';
  import SelectField from '../parts/SelectField.svelte';
  import TextField from '../parts/TextField.svelte';
  import { MERGE_METHOD_NAMES } from './options';

  const { merge, earlier, onchange }: { merge: Merge; earlier: string[]; onchange: (merge: Merge) => void } = $props();

  const options = $derived(earlier.map((name) => [name, name] as const));

  function changeMethod(method: Merge['method']): void {
    onchange(method === 'model_stock' ? { method, of: merge.of } : { ...merge, method, of: merge.of.slice(0, 2) });
  }
</script>

<SelectField label="Merge" width="6rem" value={merge.method} options={MERGE_METHOD_NAMES} oncommit={changeMethod} />
{#each merge.of as part, index (index)}
  <SelectField
    label={index === 0 ? 'of' : 'and'}
    width="6rem"
    value={part}
    {options}
    oncommit={(name) => onchange({ ...merge, of: merge.of.with(index, name) })}
  />
{/each}
{#if merge.method !== 'model_stock'}
  <TextField
    label="Its share"
    width="4rem"
    value={merge.weight}
    placeholder={String(DEFAULT_MERGE_WEIGHT)}
    oncommit={(text) => onchange({ ...merge, weight: text === '' ? undefined : Number(text.replace(',', '.')) })}
  />
{/if}
