<script lang="ts">
  import type { Study } from '../../study/study';
  import { sweepMerge } from '../../study/edit';
  import SelectField from '../parts/SelectField.svelte';
  import { extendResult } from '../state/editing';
  import Explained from '../terms/Explained.svelte';
  import { WEIGHTED_MERGES } from '../wording';

  const { study }: { study: Study } = $props();

  const STEPS = { '3': '3 mixes', '4': '4 mixes', '9': '9 mixes' };

  const options = $derived(study.stages.map(({ name }) => name));
  let from = $derived(study.stages[0]!.name);
  let to = $derived(study.stages.findLast(({ merge }) => !merge)!.name);
  let method = $state<keyof typeof WEIGHTED_MERGES>('linear');
  let steps = $state<keyof typeof STEPS>('3');

  function sweep(): Promise<void> {
    return extendResult((draft) => sweepMerge(draft, { method, of: [from, to] }, Number(steps)));
  }
</script>

<div class="card stack">
  <p class="quiet">
    <Explained
      text="This merges two stages at even weights, linearly or by SLERP, and scores each mix as a new stage."
    />
  </p>
  <div class="row fields">
    <SelectField label="From" width={10} {options} bind:value={from} />
    <SelectField label="To" width={10} {options} bind:value={to} />
    <SelectField label="Method" width={7} options={WEIGHTED_MERGES} bind:value={method} />
    <SelectField label="Steps" width={7} options={STEPS} bind:value={steps} />
    <button disabled={from === to} onclick={sweep}>Sweep the weight</button>
  </div>
</div>
