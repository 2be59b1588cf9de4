<script lang="ts">
  import type { Report } from '../../metrics/report';
  import { metricSeries, perplexitySeries } from '../../metrics/series';
  import Figure from './Figure.svelte';

  const { report }: { report: Report } = $props();
</script>

<div class="figures">
  <Figure
    series={metricSeries(report, 'average')}
    hint="Mean accuracy on the tasks learned so far. Higher is better."
    fromZero
  >
    Average performance, A<sub>t</sub>
  </Figure>
  <Figure
    series={metricSeries(report, 'forgetting')}
    hint="Points lost from the peak on older tasks. Lower is better."
    fromZero
  >
    Forgetting, F<sub>t</sub>
  </Figure>
  <Figure
    series={perplexitySeries(report, 'perplexity')}
    hint="Pooled over tokens. Compare stages, not languages. Lower is better."
  >
    Held-out perplexity
  </Figure>
  <Figure series={perplexitySeries(report, 'bits per byte')} hint="Comparable across tokenizers. Lower is better.">
    Held-out bits per byte
  </Figure>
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
