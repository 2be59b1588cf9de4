<script lang="ts">
  import { BASIS_WORDS } from '../../report/checkup/early';
  import type { Checkup } from '../../report/report';
  import Explained from '../terms/Explained.svelte';

  /** A calm headline is smaller, for a first sentence that is long. */
  const { sentences, checkup, isCalm }: { sentences: string[]; checkup?: Checkup; isCalm?: boolean } = $props();

  /** A checkup's two sentences, on what was learned and on what broke, weigh the same. */
  const headline = $derived(checkup?.summary ?? sentences.slice(0, 1));
  const rest = $derived(sentences.slice(headline.length).join(' '));
  const tone = $derived(checkup?.recommendation && (checkup.recommendation.isSafe ? 'advice accent' : 'advice bad'));
</script>

<section class="stack snug" aria-label="In short">
  <p class={['headline', { short: !checkup && !isCalm }]}><Explained text={headline.join(' ')} /></p>
  {#if rest}<p class={['rest', tone]}><Explained text={rest} /></p>{/if}
  {#if checkup?.basis}<p class="quiet">{BASIS_WORDS[checkup.basis]}</p>{/if}
</section>

<style>
  section {
    max-width: 54rem;
    margin-block: 0.4rem;
  }
  .headline {
    font-family: var(--serif);
    font-size: clamp(1.15rem, 2.4vw, 1.5rem);
    line-height: 1.3;
  }
  .short {
    font-size: clamp(1.4rem, 3vw, 2rem);
  }
  .rest {
    font-size: clamp(1rem, 1.6vw, 1.125rem);
  }
  .advice {
    font-weight: 600;
  }
</style>
