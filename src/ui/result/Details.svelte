<script lang="ts">
  import {
    formRows,
    furtherRows,
    SIMILARITY_HEADING,
    SIMILARITY_NOTE,
    similarityRows,
  } from '../../report/detail-tables';
  import { FURTHER_METRICS } from '../../report/further';
  import { hasMetrics, type Report } from '../../report/report';
  import { formatDistance } from '../../report/wording';
  import { isAllImported, type Provenance as Origins } from '../../result/result';
  import type { Variants } from '../../result/variants';
  import PlainTable from '../parts/PlainTable.svelte';
  import SelectField from '../parts/SelectField.svelte';
  import { extendResult } from '../state/editing';
  import { revise, scorerVariants } from '../state/result';
  import { PEAK_RULES } from '../wording';
  import Arrange from './Arrange.svelte';
  import Provenance from './Provenance.svelte';

  const { report, provenance }: { report: Report; provenance: Origins } = $props();

  const { study } = $derived(report);
  const named = Object.values(FURTHER_METRICS);
  let variants = $state.raw<Variants[]>();
  const forms = $derived(formRows(report, variants));

  $effect(() => void (report && scorerVariants().then((found) => (variants = found))));

  const measureSimilarity = (): Promise<void> => extendResult((draft) => ({ ...draft, similarity: true }));
</script>

{#if hasMetrics(report)}
  <section class="stack" aria-labelledby="further">
    <h2 id="further">Transfer and the peak rule</h2>
    <PlainTable
      label="Further metrics"
      heading={['Stage', 'Fₜ', ...named.map(([name]) => name)]}
      rows={furtherRows(report)}
    />
    <dl class="quiet">
      {#each named as [name, meaning] (name)}<dt>{name}</dt>
        <dd>{meaning}</dd>{/each}
    </dl>
    <div class="peak">
      <SelectField
        label="Peak for forgetting"
        width={16}
        options={PEAK_RULES}
        value={study.peak}
        oncommit={(peak) => revise({ peak })}
      />
    </div>
    {#if !isAllImported(provenance)}<Arrange {study} {provenance} />{/if}
  </section>
{/if}

{#if forms.length > 0}
  <section class="stack" aria-labelledby="forms">
    <h2 id="forms">Other ways to score</h2>
    <PlainTable
      label="Second scores"
      heading={['Task and scorer', ...study.stages.map(({ name }) => name)]}
      rows={forms}
    />
    <p class="quiet">
      “plain” ignores the length of a choice, “lenient” the form of an answer, and “mean” averages the documents’ own
      perplexities.
    </p>
  </section>
{/if}

{#if hasMetrics(report) && study.tasks.length > 1 && report.stages[0]!.rounding === study.precision}
  <section class="stack" aria-labelledby="similarity">
    <h2 id="similarity">Task similarity</h2>
    {#if !report.similarity}
      <p><button onclick={measureSimilarity}>Measure how alike the tasks are</button></p>
    {:else if report.similarity.length > 0}
      <PlainTable label="Pairs of tasks" heading={SIMILARITY_HEADING} rows={similarityRows(report)} />
    {:else}
      <p>No stage learned a task after another, so there is no pair.</p>
    {/if}
    <p class="quiet">{SIMILARITY_NOTE}</p>
  </section>
{/if}

{#if report.stages.some(({ distance }) => distance?.total)}
  <section class="stack" aria-labelledby="distance">
    <h2 id="distance">Weight distance</h2>
    <PlainTable
      label="Distances"
      heading={['Stage', 'L2 distance from the first stage']}
      rows={study.stages.map(({ name }, stage) => [name, formatDistance(report.stages[stage]!.distance?.total)])}
    />
  </section>
{/if}

<Provenance {report} {provenance} />

<style>
  .peak {
    max-width: 16rem;
  }
</style>
