<script lang="ts">
  import { hideTip, tip } from './tip.svelte';

  const [WIDTH, MARGIN] = [300, 8];

  const box = $derived(tip.of?.getBoundingClientRect());
  const left = $derived(Math.max(MARGIN, Math.min(box?.left ?? 0, document.body.clientWidth - WIDTH - MARGIN)));
</script>

<svelte:window
  onkeydown={({ key }) => key === 'Escape' && hideTip()}
  onpointerdown={({ target }) => target !== tip.of && hideTip()}
  onpopstate={hideTip}
/>

{#if box}
  <p
    id="tip"
    role="tooltip"
    style:width="{WIDTH}px"
    style:left="{left}px"
    style:top="{scrollY + box.bottom + MARGIN}px"
  >
    {tip.text}
  </p>
{/if}

<style>
  p {
    position: absolute;
    z-index: 4;
    padding: 0.6rem 0.8rem;
    border-radius: 8px;
    background: var(--ink);
    color: var(--paper);
    font-size: 0.875rem;
    line-height: 1.4;
    pointer-events: none;
  }
</style>
