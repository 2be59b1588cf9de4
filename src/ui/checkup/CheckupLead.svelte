<script lang="ts">
  import { BASIS_WORDS } from '../../report/checkup/early';
  import type { Checkup } from '../../report/report';

  const { checkup }: { checkup: Checkup } = $props();

  const { basis, summary, recommendation } = $derived(checkup);
</script>

<section class="card marked stack snug" aria-label="In short">
  <p>{summary.join(' ')}</p>
  {#if recommendation}
    <p class={recommendation.isSafe ? 'accent' : 'bad'}><strong>{recommendation.reason}</strong></p>
  {:else if basis}
    <p class="quiet">{BASIS_WORDS[basis]}</p>
  {/if}
</section>

<style>
  p:not(.quiet) {
    font-size: 1.125rem;
  }
</style>
