<script lang="ts">
  import type { Snippet } from 'svelte';

  /** A compact table gives up its room to fit a phone. */
  const { label, isCompact, children }: { label: string; isCompact?: boolean; children: Snippet } = $props();

  let frameWidth = $state(0);
  let tableWidth = $state(0);
</script>

<div class="stack tight">
  {#if tableWidth > frameWidth + 1}<p class="quiet small">Scroll sideways for more columns →</p>{/if}
  <!-- A table that scrolls must take the keyboard's focus. -->
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div
    class={['card', { compact: isCompact }]}
    role="region"
    aria-label={label}
    tabindex="0"
    bind:clientWidth={frameWidth}
  >
    <table bind:offsetWidth={tableWidth}>{@render children()}</table>
  </div>
</div>

<style>
  p {
    text-align: right;
  }
  .card {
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
      white-space: normal;
    }
    th:first-child {
      position: sticky;
      left: 0;
      z-index: 1;
      min-width: min(7rem, 25vw);
      background: var(--card);
      text-align: left;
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
  @media (max-width: 36rem) {
    table :global {
      th {
        font-size: 0.8125rem;
      }
      .score {
        font-size: 1rem;
      }
    }
    .compact table :global {
      th,
      td {
        padding-inline: 0.15rem;
      }
      th {
        font-size: 0.7rem;
        font-weight: 400;
      }
      tr > :last-child {
        padding-right: 0.4rem;
      }
      th:first-child {
        min-width: 0;
        padding-left: 0.4rem;
      }
      .score {
        font-size: 0.8125rem;
      }
    }
  }
</style>
