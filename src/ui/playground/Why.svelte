<script lang="ts">
  import type { Clash } from '../../playground/view';
  import SelectField from '../parts/SelectField.svelte';
  import type { Playing } from '../state/playground.svelte';
  import { clashStory } from './story';
  import WeightMap from './WeightMap.svelte';
  import { BRIGHTEST } from './weights';

  const { playground }: { playground: Playing } = $props();

  const { settings, run, plain, pair } = $derived(playground);
  const clashes = $derived(run?.clashes ?? []);
  const ofStage = $derived(clashes.filter(({ stage }) => stage === pair?.stage));
  const choices = $derived(ofStage.length > 0 ? ofStage : clashes.filter(({ stage }) => stage === clashes[0]!.stage));
  const clash = $derived(choices.find(({ old }) => old === pair?.old) ?? choices[0]);
  const stages = $derived(
    Object.fromEntries(clashes.map(({ stage }) => [stage, `${stage} ${settings.order[stage - 1]}`])),
  );

  /** A stage that is still in training has not moved as far as it will, so it is compared with nothing. */
  function inSequentialRun({ stage, old }: Clash): Clash | undefined {
    if (!run?.stages[stage]) return undefined;
    return plain?.clashes.find((other) => other.stage === stage && other.old === old);
  }
</script>

<section class="stack" aria-labelledby="why">
  <h2 id="why">Why it forgets</h2>
  {#if run && clash}
    {const { grid } = $derived(run)}
    {const { stage, old } = $derived(clash)}
    <div class="row fields">
      <SelectField
        label="Stage"
        width={8}
        options={stages}
        value={String(stage)}
        oncommit={(chosen) => (playground.pair = { stage: Number(chosen), old })}
      />
      <SelectField
        label="Older task"
        width={8}
        options={choices.map((choice) => choice.old)}
        value={old}
        oncommit={(chosen) => (playground.pair = { stage, old: chosen })}
      />
    </div>
    <p class="finding">{clashStory(clash, settings, inSequentialRun(clash)).join(' ')}</p>
    <div class="maps">
      <WeightMap title="What “{old}” leans on" {grid} values={clash.leans} most={BRIGHTEST.leans} />
      <WeightMap title="What stage {stage} moved" {grid} values={clash.moved} most={BRIGHTEST.moved} />
      <WeightMap title="Where they overlap" {grid} values={clash.overlap} most={BRIGHTEST.overlap} />
    </div>
    <p class="quiet prose">
      A row is a layer of the model, and a column is one of its matrices of weights: q, k, v and o attend, and gate, up
      and down transform. A task leans on a weight if its loss is sensitive to it. The overlap multiplies that by the
      square of the weight’s move, and it is what regularisation keeps small. Every run has the same scales.
    </p>
  {:else if settings.method === 'expansion'}
    <p class="quiet prose">
      With an adapter for each task, no stage moves another’s weights, so there is no overlap to show. A score can fall
      only if the router sends a question to another task’s adapter.
    </p>
  {:else}
    <p class="quiet prose">
      Once a stage trains on top of an older task, this shows the weights that the older task leans on, and how the new
      updates run into them.
    </p>
  {/if}
</section>

<style>
  .fields {
    max-width: 26rem;
  }
  .maps {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(17rem, 100%), 1fr));
    gap: 1rem 1.5rem;
  }
  .finding,
  .prose {
    max-width: 48rem;
  }
  .finding {
    padding-left: 0.9rem;
    border-left: 3px solid var(--accent);
  }
</style>
