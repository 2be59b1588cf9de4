<script lang="ts">
  import type { ResultView } from '../../report/view';
  import { howRead } from '../../result/reading';
  import type { Study } from '../../study/study';
  import { revise } from '../state/result';
  import Explained from '../terms/Explained.svelte';
  import Arrange from '../result/Arrange.svelte';

  const { study, saved }: { study: Study; saved: NonNullable<ResultView['saved']> } = $props();

  const { provenance, table } = $derived(saved);
  const sentences = $derived(howRead(provenance));
  const order = $derived(study.stages.map(({ name }) => name).join(' → '));
  let isOpen = $state(false);
</script>

<section class="card stack tight" aria-label="How the files were read">
  <p class="quiet">
    <b>How this was read.</b>
    <Explained text={sentences.join(' ') || `The answers come from predictions files, taken in the order ${order}.`} />
  </p>
  <p class="row">
    <button class="link" aria-expanded={isOpen} onclick={() => (isOpen = !isOpen)}>
      Change the order, names or marks
    </button>
    {#if table?.rows}
      {const rows = $derived(table.rows === 'stages' ? 'tasks' : 'stages')}
      <button class="link" onclick={() => revise({ table: { rows } })}>Read the rows as {rows}</button>
    {/if}
    {#if table?.scale}
      {const scale = $derived(table.scale === 'points' ? 'fractions' : 'points')}
      <button class="link" onclick={() => revise({ table: { scale } })}>
        Read scores up to 1 as {scale}
      </button>
    {/if}
  </p>
  {#if isOpen}<Arrange {study} {provenance} />{/if}
</section>

<style>
  b {
    color: var(--ink);
  }
  .row {
    gap: 0.25rem 1.5rem;
    font-size: 0.875rem;
  }
  .row:not(:last-child) {
    margin-bottom: 0.5rem;
  }
</style>
