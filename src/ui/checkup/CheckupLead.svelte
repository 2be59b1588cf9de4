<script lang="ts">
  import type { Checkup } from '../../report/report';

  const { checkup }: { checkup: Checkup } = $props();

  const { summary, recommendation } = $derived(checkup);
</script>

<section class="card marked stack snug" aria-label="In short">
  <p>{summary.join(' ')}</p>
  {#if recommendation}
    <p class={recommendation.isSafe ? 'accent' : 'bad'}><strong>{recommendation.reason}</strong></p>
  {:else}
    <p class="quiet">Which checkpoint to ship is known once the others are scored too.</p>
  {/if}
</section>

<style>
  p:not(.quiet) {
    font-size: 1.125rem;
  }
</style>
