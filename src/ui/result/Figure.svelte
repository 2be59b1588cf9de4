<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Series } from '../../metrics/series';

  interface Props {
    series: Series;
    hint: string;
    fromZero?: boolean;
    /** The title. */
    children: Snippet;
  }
  const { series, hint, fromZero = false, children }: Props = $props();

  let width = $state(0);
  // Plot is most of the page's code, and nothing needs it before a result.
  const plotting = import('./line-plot');
</script>

{#if series.lines.length > 0}
  <figure class="card">
    <figcaption>
      <h3>{@render children()}</h3>
      <p class="quiet">{hint}</p>
    </figcaption>
    <div class="plot" bind:clientWidth={width}>
      {#await plotting then { linePlot }}
        <div {@attach (node) => node.replaceChildren(linePlot(series, { width, fromZero, description: hint }))}></div>
      {/await}
    </div>
  </figure>
{/if}

<style>
  figure {
    flex: 1 1 24rem;
    min-width: 0;
    margin: 0;
  }
  .plot {
    min-height: 250px;
    margin-top: 0.5rem;
  }
</style>
