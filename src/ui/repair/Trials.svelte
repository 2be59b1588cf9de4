<script lang="ts">
  import { percent } from '../../repair/words';
  import type { Trial } from '../../worker/repairs';
  import Fold from '../parts/Fold.svelte';
  import PlainTable from '../parts/PlainTable.svelte';

  const { trials, base, tuned }: { trials: Trial[]; base: string; tuned: string } = $props();

  const rows = $derived(trials.map(({ name, kept, undone }) => [name, percent(kept), percent(undone)]));
  let width = $state(0);
</script>

<figure class="card stack snug" aria-label="The candidates">
  <figcaption>
    <h2>Learning against forgetting</h2>
    <p class="quiet">
      Up and to the right is better, and a ring marks the best candidate. These shares are on the items for choosing: a
      few rows of the task, and general material. They are not the final figures.
    </p>
  </figcaption>
  <div class="plot" bind:clientWidth={width}>
    {#await import('./trials-figure') then { drawTrials }}
      {#if width > 0}<div {@attach (node) => drawTrials(node, { trials, base, tuned }, width)}></div>{/if}
    {/await}
  </div>
  {#if rows.length > 0}
    <Fold title="Every candidate" aside="as a table">
      <PlainTable
        label="The candidates, on the items for choosing"
        heading={['Candidate', 'Learning kept', 'Forgetting undone']}
        {rows}
        isCompact
      />
    </Fold>
  {/if}
</figure>

<style>
  h2 {
    font-size: 1rem;
  }
  .plot :global(svg) {
    display: block;
    max-width: 100%;
    height: auto;
  }
</style>
