<script lang="ts">
  import type { Example } from '../../report/report';

  const { example }: { example: Example } = $props();
</script>

<dl>
  {#each [{ stage: 'Asked', text: example.question }, ...example.replies] as { stage, text }, turn (turn)}
    <dt class="quiet">{stage}</dt>
    <dd>{text}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: fit-content(35%) minmax(0, 1fr);
    align-items: baseline;
    gap: 0.1rem 0.9rem;
    margin: 0.1rem 0 0.6rem;
    padding-left: 0.75rem;
    border-left: 3px solid var(--rule);
    font-size: 0.875rem;
  }
  dt {
    font-weight: 400;
  }
  dd {
    margin: 0;
    overflow-wrap: anywhere;
  }
  @media (max-width: 36rem) {
    dl {
      grid-template-columns: minmax(0, 1fr);
    }
  }
</style>
