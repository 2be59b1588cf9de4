<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { watchedTasks } from '../../playground/settings';
  import { lessonAddress } from '../state/address';
  import type { Playing } from '../state/playground.svelte';
  import Challenges from './Challenges.svelte';
  import Controls from './Controls.svelte';
  import OwnScene from './OwnScene.svelte';
  import Runs from './Runs.svelte';
  import Samples from './Samples.svelte';
  import StageTable from './StageTable.svelte';
  import Training from './Training.svelte';
  import Why from './Why.svelte';

  const { playground }: { playground: Playing } = $props();

  /** A matrix of more tasks than this is too wide for the space under the curves. */
  const MOST_COLUMNS = 4;

  const { settings, run } = $derived(playground);
  const { base } = $derived(settings);
  let training: Training;

  $effect(() => {
    const chosen = base;
    untrack(() => void playground.prepare(chosen));
  });
  onMount(() => {
    scrollTo(0, playground.scrolled);
    playground.scrolled = 0;
    return () => playground.pause();
  });
</script>

<div class="sections">
  <div class="stack">
    <div class="row title">
      <h1>Playground</h1>
      <p class="quiet">Teach a tiny model one task after another, here in this tab, and watch what it forgets.</p>
    </div>
    <div class={['bench', { wide: watchedTasks(settings).length > MOST_COLUMNS }]}>
      <Controls {playground} />
      <Training {playground} bind:this={training} />
      <Samples {settings} samples={run?.samples} />
      <StageTable {settings} {run} />
    </div>
  </div>
  <Why {playground} />
  <Runs {playground} onshow={() => training.reveal()} />
  <Challenges {playground} onshow={() => training.reveal()} />
  <OwnScene {playground} />
  <p class="row ends quiet">
    <a href={lessonAddress('pictures')} onclick={() => scrollTo(0, 0)}>
      The lesson on this model explains the matrix, Aₜ and Fₜ
    </a>
    {#if playground.isKeptOffline}<span role="status"><span aria-hidden="true">✓</span> Kept for offline use</span>{/if}
  </p>
</div>

<style>
  .title {
    align-items: baseline;
    row-gap: 0.1rem;
  }
  .bench {
    display: grid;
    grid-template:
      'controls training samples' auto
      'controls matrix samples' 1fr / 15.5rem minmax(0, 1fr) 19rem;
    align-items: start;
    gap: 0.75rem 1rem;
  }
  .wide {
    grid-template-areas: 'controls training samples' 'matrix matrix samples';
  }
  .bench > :global(:nth-child(1)) {
    grid-area: controls;
  }
  .bench > :global(:nth-child(2)) {
    grid-area: training;
  }
  .bench > :global(:nth-child(3)) {
    grid-area: samples;
  }
  .bench > :global(:nth-child(4)) {
    grid-area: matrix;
  }
  @media (max-width: 64rem) {
    .bench {
      grid-template: 'controls training' auto 'controls samples' 1fr 'matrix matrix' auto / 15.5rem minmax(0, 1fr);
    }
  }
  @media (max-width: 42rem) {
    .bench {
      grid-template: 'controls' 'training' 'samples' 'matrix' / minmax(0, 1fr);
    }
  }
</style>
