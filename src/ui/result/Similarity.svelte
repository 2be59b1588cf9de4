<script lang="ts">
  import type { Report } from '../../report/report';
  import { SIMILARITY_HEADING, similarityRows, SIMILARITY_NOTE } from '../../report/detail-tables';
  import type { Workbench } from '../workbench.svelte';
  import PlainTable from './PlainTable.svelte';

  const { bench, report }: { bench: Workbench; report: Report } = $props();
</script>

<section class="stack" aria-labelledby="similarity">
  <h2 id="similarity">Task similarity</h2>
  {#if !report.similarity}
    <p>
      <button onclick={() => bench.extend((study) => ({ ...study, similarity: true }))}>
        Measure how alike the tasks are
      </button>
    </p>
  {:else if report.similarity.length > 0}
    <PlainTable label="Pairs of tasks" heading={SIMILARITY_HEADING} rows={similarityRows(report)} />
  {:else}
    <p>No stage learned a task after another, so there is no pair.</p>
  {/if}
  <p class="quiet">{SIMILARITY_NOTE}</p>
</section>
