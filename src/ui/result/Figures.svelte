<script lang="ts">
  import type { Report } from '../../report/report';
  import { titleOf } from '../../study/study';
  import Figure from './Figure.svelte';
  import type { Pick } from './picking';

  interface Props {
    report: Report;
    isLeadOnly?: boolean;
    /** Of the only figures to show. */
    names?: string[];
    onpick: Pick;
  }
  const { report, isLeadOnly = false, names, onpick }: Props = $props();

  const FIGURES_AT_ONCE = 14;

  let length = $state(FIGURES_AT_ONCE);
  // Plot is most of the page's code, and nothing needs it before a result.
  const loading = import('../figure-files');
</script>

{#await loading then drawing}
  {const figures = $derived(drawing.figuresOf(report).filter(({ name }) => names?.includes(name) ?? true))}
  <div class="figures">
    {#each figures.slice(0, isLeadOnly ? 1 : length) as figure (figure.name)}
      <Figure {figure} {drawing} {onpick} title={titleOf(report.study)} />
    {/each}
  </div>
  {#if !isLeadOnly && length < figures.length}
    <p><button onclick={() => (length += FIGURES_AT_ONCE)}>More tasks’ curves</button></p>
  {/if}
{/await}

<style>
  .figures {
    display: flex;
    flex-wrap: wrap;
    gap: 1rem;
  }
</style>
