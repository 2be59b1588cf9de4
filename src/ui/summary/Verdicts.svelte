<script lang="ts">
  import { isLoss } from '../../report/verdicts/change';
  import type { Finding, Report } from '../../report/report';
  import { verdictsOf } from '../../report/verdicts/verdicts';
  import { HIGHER_PRECISION } from '../../study/study';
  import { extendResult } from '../state/editing';
  import type { OnPick } from '../result/picking';
  import Explained from '../terms/Explained.svelte';

  const { report, onpick }: { report: Report; onpick: OnPick } = $props();

  const SIGNS = { fault: '!', loss: '▼', gain: '▲', open: '?', steady: '=', none: '○' };

  const groups = $derived(verdictsOf(report));
  const higher = $derived(HIGHER_PRECISION[report.study.precision]);
  const mayControl = $derived(
    higher &&
      !report.study.roundingControl &&
      report.stages.every(({ rounding, ggufType }) => ggufType ?? rounding === report.study.precision) &&
      report.evidence?.findings.some(({ test, lenient }) => test?.isReal || lenient?.isReal),
  );

  function showItems(finding: Finding): void {
    onpick(finding.to, finding.task, finding.from, isLoss(report, finding) ? 'forgotten' : 'learned');
  }
</script>

{#if groups.length > 0}
  <section class="card stack" aria-label="Verdicts">
    {#each groups as { kind, title, sentences } (title)}
      <div class="row verdict {kind}">
        <h2><span aria-hidden="true">{SIGNS[kind]}</span>{title}</h2>
        <div class="stack tight fill wide">
          {#each sentences as { text, finding } (text)}
            <p>
              <Explained {text} />
              {#if finding?.test?.items}<button class="link" onclick={() => showItems(finding)}>Items</button>{/if}
            </p>
          {/each}
        </div>
      </div>
    {/each}
    {#if report.evidence?.findings.some(({ test }) => test)}
      <p class="quiet"><Explained text="In brackets is the 95% interval of each change." /></p>
    {/if}
    {#if mayControl}
      <p class="quiet">
        <Explained text="Quantization to {report.study.precision} moves scores too." />
        <button class="link" onclick={() => extendResult((study) => ({ ...study, roundingControl: true }))}>
          Repeat a sample at {higher}
        </button>
      </p>
    {/if}
  </section>
{/if}

<style>
  .verdict {
    align-items: baseline;
    gap: 0.1rem 1rem;
  }
  h2 {
    display: flex;
    flex: 0 0 11rem;
    align-items: baseline;
    color: var(--tone, var(--ink));
    font-size: 1rem;
  }
  h2 span {
    flex: 0 0 1.3rem;
    font-size: 0.85rem;
  }
  .fault,
  .loss {
    --tone: var(--loss);
  }
  .gain {
    --tone: var(--accent);
  }
</style>
