<script lang="ts">
  import type { Example } from '../../report/report';
  import ItemImage from '../items/ItemImage.svelte';

  /** `isLoss` says which of the two replies is the worse one. Without it, neither is marked. */
  const { example, isLoss }: { example: Example; isLoss?: boolean } = $props();
</script>

<div class="stack snug">
  <div class="line">
    {#if example.image}<ItemImage image={example.image} isSmall />{/if}
    <p class="question fill">{example.question}</p>
  </div>
  {#each example.replies as { stage, text }, turn (turn)}
    {const tone = $derived(isLoss === undefined || turn === 0 ? '' : isLoss ? 'worse' : 'better')}
    <p class="reply {tone}"><span class="quiet small">{turn === 0 ? 'Before' : 'After'} · {stage}</span>{text}</p>
  {/each}
</div>

<style>
  .question {
    font-family: var(--serif);
    font-size: 1.0625rem;
    line-height: 1.35;
  }
  .reply {
    display: grid;
    padding: 0.35rem 0.7rem;
    border-radius: 8px;
    font-size: 0.9375rem;
    line-height: 1.4;
  }
  .reply:not(.worse, .better) {
    background: var(--paper);
  }
</style>
