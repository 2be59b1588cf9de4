<script lang="ts">
  import type { Snippet } from 'svelte';

  const { label, children }: { label: string; children: Snippet } = $props();
</script>

<!-- A table that scrolls must take the keyboard's focus. -->
<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="card" role="region" aria-label={label} tabindex="0">
  <table>{@render children()}</table>
</div>

<style>
  div {
    padding: 0;
    overflow-x: auto;
  }
  table {
    width: 100%;
  }
  table :global {
    th,
    td {
      padding: 0.5rem 0.6rem;
      text-align: right;
      vertical-align: baseline;
      white-space: nowrap;
    }
    th {
      font-size: 0.9375rem;
      font-weight: 600;
    }
    th:first-child {
      position: sticky;
      left: 0;
      z-index: 1;
      min-width: min(7rem, 25vw);
      background: var(--card);
      text-align: left;
      white-space: normal;
    }
    small {
      display: block;
      color: var(--quiet);
      font-size: 0.75rem;
      font-weight: 400;
      line-height: 1.35;
      white-space: normal;
    }
    .score {
      font-size: 1.125rem;
    }
    td.metric {
      font-weight: 650;
    }
    .ruled {
      border-left: 1px solid var(--field);
    }
  }
</style>
