<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    /** What the fold holds, in short. */
    aside?: string;
    isOpen?: boolean;
    children: Snippet;
  }
  let { title, aside, isOpen = $bindable(false), children }: Props = $props();
</script>

<details bind:open={isOpen}>
  <summary><span><b>{title}</b> <span class="quiet">{aside}</span></span></summary>
  <div class="stack">{@render children()}</div>
</details>

<style>
  summary {
    display: flex;
    align-items: baseline;
    gap: 0.6rem;
    padding-block: 0.3rem;
    cursor: pointer;
    overflow-wrap: anywhere;
  }
  summary::-webkit-details-marker {
    display: none;
  }
  summary::before {
    content: '';
    flex: none;
    width: 0.42rem;
    height: 0.42rem;
    border: solid var(--quiet);
    border-width: 0 2px 2px 0;
    translate: 0 -0.12rem;
    rotate: -45deg;
  }
  [open] > summary::before {
    translate: 0 -0.2rem;
    rotate: 45deg;
  }
  b {
    margin-right: 0.35rem;
    font-weight: 600;
  }
  summary:hover b {
    color: var(--accent);
  }
  div {
    padding-block: 0.4rem;
  }
</style>
