<script lang="ts">
  import { formRows, furtherRows } from '../../report/detail-tables';
  import { FURTHER_METRICS } from '../../report/further';
  import { hasMetrics, type Report } from '../../report/report';
  import { formatDistance } from '../../report/wording';
  import { isAllImported, type Provenance as Origins } from '../../result/result';
  import type { Variants } from '../../result/variants';
  import SelectField from '../parts/SelectField.svelte';
  import { PEAK_RULE_NAMES } from '../study/options';
  import type { Workbench } from '../workbench.svelte';
  import Arrange from './Arrange.svelte';
  import PlainTable from './PlainTable.svelte';
  import Provenance from './Provenance.svelte';
  import Similarity from './Similarity.svelte';

  const { bench, report, provenance }: { bench: Workbench; report: Report; provenance: Origins } = $props();

  const { study } = $derived(report);
  const named = Object.values(FURTHER_METRICS);
  let variants = $state.raw<Variants[]>();
  const forms = $derived(formRows(report, variants));

  $effect(() => void (report && bench.results.variants().then((found) => (variants = found))));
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
        width="16rem"
        value={study.peak}
        options={PEAK_RULE_NAMES}
        oncommit={(peak) => bench.results.revise({ peak })}
      />
    </div>
    {#if !isAllImported(provenance)}<Arrange {bench} {study} {provenance} />{/if}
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

{#if hasMetrics(report) && study.tasks.length > 1 && report.stages[0]!.rounding === study.precision}<Similarity
    {bench}
    {report}
  />{/if}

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
