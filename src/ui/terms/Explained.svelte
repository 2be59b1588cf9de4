<script lang="ts">
  import { withTerms } from './glossary';
  import { hideTip, showTip, tip } from './tip.svelte';

  /** Each of the field's terms in the text explains itself when it is pointed at, tapped or focused. */
  const { text }: { text: string } = $props();
</script>

{#each withTerms(text.replace(/\b([AF])_t\b/g, '$1ₜ')) as { text: piece, meaning }, index (index)}{#if meaning}<button
      type="button"
      class="bare term"
      aria-describedby={tip.text === meaning ? 'tip' : undefined}
      onpointerenter={({ currentTarget }) => showTip(currentTarget, meaning)}
      onpointerleave={({ pointerType }) => pointerType === 'mouse' && hideTip()}
      onfocus={({ currentTarget }) => showTip(currentTarget, meaning)}
      onblur={hideTip}
    >
      {piece}
    </button>{:else}{piece}{/if}{/each}
