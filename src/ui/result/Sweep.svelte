<script lang="ts">
  import type { Merge, Study } from '../../study/study';
  import { sweepMerge } from '../../study/edit';
  import SelectField from '../parts/SelectField.svelte';
  import { MERGE_METHOD_NAMES } from '../study/options';
  import type { Workbench } from '../workbench.svelte';

  const { bench, study }: { bench: Workbench; study: Study } = $props();

  const STEPS = [3, 4, 9].map((steps) => [String(steps), `${steps} mixes`] as const);

  const options = $derived(study.stages.map(({ name }) => [name, name] as const));
  let from = $derived(study.stages[0]!.name);
  let to = $derived(study.stages.findLast(({ merge }) => !merge)!.name);
  let method = $state<Merge['method']>('linear');
  let steps = $state('3');
</script>

<section class="card stack" aria-labelledby="sweep">
  <div>
    <h3 id="sweep">Find a mix that keeps more</h3>
    <p class="quiet">Merges two stages at even weights, and scores each mix as a new stage.</p>
  </div>
  <div class="row fields">
    <SelectField label="From" width="10rem" value={from} {options} oncommit={(name) => (from = name)} />
    <SelectField label="To" width="10rem" value={to} {options} oncommit={(name) => (to = name)} />
    <SelectField
      label="Method"
      width="7rem"
      value={method}
      options={MERGE_METHOD_NAMES.filter(([name]) => name !== 'model_stock')}
      oncommit={(name) => (method = name)}
    />
    <SelectField label="Steps" width="7rem" value={steps} options={STEPS} oncommit={(value) => (steps = value)} />
    <button
      disabled={from === to}
      onclick={() => bench.extend((draft) => sweepMerge(draft, { method, of: [from, to] }, Number(steps)))}
    >
      Sweep the weight
    </button>
  </div>
</section>
