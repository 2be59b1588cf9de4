<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { PlotOptions } from './plots/style';

  interface Props {
    hint: string;
    isWide?: boolean;
    draw: (plots: typeof import('./plots/plots'), options: PlotOptions) => Element;
    /** The title. */
    children: Snippet;
  }
  const { hint, isWide = false, draw, children }: Props = $props();

  let width = $state(0);
  // Plot is most of the page's code, and nothing needs it before a result.
  const loading = import('./plots/plots');
</script>

<figure class={['card', { wide: isWide }]}>
  <figcaption>
    <h3>{@render children()}</h3>
    <p class="quiet">{hint}</p>
  </figcaption>
  <div class="plot" bind:clientWidth={width}>
    {#await loading then plots}
      <div {@attach (node) => node.replaceChildren(draw(plots, { width, description: hint }))}></div>
    {/await}
  </div>
</figure>

<style>
  figure {
    flex: 1 1 24rem;
    min-width: 0;
    margin: 0;
  }
  .wide {
    flex-basis: 100%;
  }
  .plot {
    min-height: 250px;
    margin-top: 0.5rem;
  }
</style>
