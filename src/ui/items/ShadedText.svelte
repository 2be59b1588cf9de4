<script lang="ts">
  import { signed } from '../../report/wording';
  import type { TokenChange } from '../../result/items/tokens';

  const { tokens }: { tokens: readonly TokenChange[] } = $props();

  /** A change of `CLEAR` nats or more is underlined, and one of `DEEP` nats gets the deepest shade. */
  const [CLEAR, DEEP] = [1, 4];
  const TOKENS_AT_ONCE = 400;

  let length = $state(TOKENS_AT_ONCE);
</script>

<p>
  {#each tokens.slice(0, length) as { text, lossRise }, index (index)}<span
      class={[lossRise > 0 ? 'worse' : 'better', { clear: Math.abs(lossRise) >= CLEAR }]}
      style:--depth="{Math.round(40 * Math.min(1, Math.abs(lossRise) / DEEP))}%"
      title="loss {signed(lossRise, 2)} nats"
    >
      {text}
    </span>{/each}
  {#if length < tokens.length}<button class="link" onclick={() => (length += TOKENS_AT_ONCE)}>… more</button>{/if}
</p>

<style>
  p {
    line-height: 1.75;
    white-space: pre-wrap;
  }
  span {
    text-underline-offset: 0.2em;
  }
  .worse {
    background: color-mix(in srgb, var(--loss) var(--depth), transparent);
  }
  .better {
    background: color-mix(in srgb, var(--accent) var(--depth), transparent);
  }
</style>
