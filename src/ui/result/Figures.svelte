<script lang="ts">
  import type { Report } from '../../metrics/report';
  import { distanceSeries, metricSeries, perplexitySeries } from '../../metrics/series';
  import { tradeOffMeasures, tradeOffPaths } from '../../metrics/trade-off';
  import Figure from './Figure.svelte';
  import LineFigure from './LineFigure.svelte';

  const { report }: { report: Report } = $props();

  const { transfer } = $derived(report.study);
  const paths = $derived(tradeOffPaths(report));
</script>

<div class="figures">
  {#if !transfer}
    <LineFigure
      series={metricSeries(report, 'average')}
      hint="Mean accuracy on the tasks learned so far. Higher is better."
      fromZero
    >
      Average performance, A<sub>t</sub>
    </LineFigure>
    <LineFigure
      series={metricSeries(report, 'forgetting')}
      hint="Points lost from the peak on older tasks. Lower is better."
      fromZero
    >
      Forgetting, F<sub>t</sub>
    </LineFigure>
  {:else if paths.length > 0}
    <Figure
      hint="Up and to the left is better.{paths.some(({ isSweep }) => isSweep)
        ? ' A dashed path is a sweep of merge weights.'
        : ''}"
      draw={({ tradeOffPlot }, options) => tradeOffPlot(paths, tradeOffMeasures(report), options)}
      isWide
    >
      Learning against forgetting
    </Figure>
  {/if}
  <LineFigure
    series={perplexitySeries(report, 'perplexity')}
    hint="Pooled over tokens. Compare stages, not languages. Lower is better."
  >
    Held-out perplexity
  </LineFigure>
  <LineFigure series={perplexitySeries(report, 'bits per byte')} hint="Comparable across tokenizers. Lower is better.">
    Held-out bits per byte
  </LineFigure>
  <LineFigure
    series={distanceSeries(report)}
    hint="L2 distance from the first stage’s weights, before rounding."
    fromZero
  >
    Weight change by layer
  </LineFigure>
</div>

<style>
  .figures {
    display: flex;
    flex-wrap: wrap;
    gap: 1rem;
  }
  .figures:not(:has(:global(figure))) {
    display: none;
  }
</style>
