<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Series } from '../../metrics/series';
  import Figure from './Figure.svelte';

  const {
    series,
    hint,
    fromZero = false,
    children,
  }: { series: Series; hint: string; fromZero?: boolean; children: Snippet } = $props();
</script>

{#if series.lines.length > 0}
  <Figure {hint} {children} draw={({ linePlot }, options) => linePlot(series, fromZero, options)} />
{/if}
