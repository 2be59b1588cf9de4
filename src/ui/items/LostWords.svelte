<script lang="ts">
  import { count } from '../../common/words';
  import type { LostWord } from '../../result/items/words';
  import Explained from '../terms/Explained.svelte';

  /** With `onchoose`, each word is a button. */
  const { words, onchoose }: { words: LostWord[]; onchoose?: (word: string) => void } = $props();

  /** From here on, a factor is written as a power of ten. */
  const MOST_DIGITS = 4;
  const plain = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
</script>

<div class="stack snug">
  <p class="quiet">
    <Explained
      text="The words that it forgot most, with how many times less likely each became. A text’s first token is left out."
    />
  </p>
  <ol aria-label="Words that were forgotten most">
    {#each words as { text, times, lossRise } (text)}
      <li style:--share="{(100 * lossRise) / words[0]!.lossRise}%">
        {#if onchoose}<button class="link" onclick={() => onchoose(text)}>{text}</button>{:else}<span>{text}</span>{/if}
        <span class="quiet small fill">{count(times, 'use')}</span>
        {const digits = $derived(lossRise / Math.LN10)}
        <span class="numbers">
          {#if digits < MOST_DIGITS}{plain.format(10 ** digits)}{:else}10<sup>{Math.round(digits)}</sup>{/if}×
        </span>
      </li>
    {/each}
  </ol>
</div>

<style>
  ol {
    columns: 13rem 4;
    column-gap: 1rem;
    font-size: 0.9375rem;
  }
  li {
    display: flex;
    align-items: baseline;
    gap: 0.5rem;
    padding: 0.1rem 0.5rem;
    border-bottom: 3px solid transparent;
    background: linear-gradient(var(--loss-wash) 0 0) padding-box left / var(--share) no-repeat;
    break-inside: avoid;
    overflow-wrap: anywhere;
  }
  .numbers,
  .small {
    white-space: nowrap;
  }
  button.link {
    color: var(--ink);
    text-align: left;
    white-space: normal;
  }
</style>
