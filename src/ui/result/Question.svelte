<script lang="ts">
  import type { Decision, Question } from '../../result/reading';
  import type { Study } from '../../study/study';
  import { revise } from '../state/result';
  import StageOrder from './StageOrder.svelte';

  const { study, decision }: { study: Study; decision: Decision & { question: Question } } = $props();

  const { text, readings } = $derived(decision.question);
  const [question, cause] = $derived(text.split(/(?<=\?) (.*)/s));
  /** The stages' positions, as the user is arranging them. */
  let order = $derived((void decision, [...study.stages.keys()]));
</script>

<section class="card stack loose" aria-label="A question about the files">
  <div>
    <h2>{question}</h2>
    <p class="quiet">{cause} Nothing is reported until you pick a reading, and you can change it later.</p>
  </div>
  <div class="readings">
    {#each readings as { label, example, answer }, index (index)}
      <button onclick={() => revise(answer)}><b class="accent">{label}</b> <span>{example}</span></button>
    {/each}
  </div>
  {#if decision.about === 'order' && order.length > 2}
    <h3>Or arrange them</h3>
    <StageOrder
      names={order.map((stage) => study.stages[stage]!.name)}
      onorder={(moved) => (order = moved.map((at) => order[at]!))}
    />
    <p><button onclick={() => revise({ order })}>Use this order</button></p>
  {/if}
</section>

<style>
  section {
    padding: 1.25rem;
  }
  .readings {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr));
    gap: 0.75rem;
  }
  .readings button {
    display: grid;
    align-content: start;
    height: auto;
    padding: 0.8rem 1rem;
    gap: 0.2rem;
    border-radius: 8px;
    text-align: left;
    white-space: normal;
    overflow-wrap: anywhere;
  }
  .readings button:hover {
    background: var(--accent-wash);
  }
</style>
