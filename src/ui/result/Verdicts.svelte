<script lang="ts">
  import { isLoss } from '../../report/verdicts/change';
  import type { Finding, Report, VerdictSentence } from '../../report/report';
  import { settlingItems, settlingLimits, verdictsOf } from '../../report/verdicts/verdicts';
  import { HIGHER_PRECISION, type Study } from '../../study/study';
  import { count } from '../../common/words';
  import { extendResult } from '../state/editing';
  import Example from '../checkup/Example.svelte';
  import type { OnPick } from './picking';

  const { report, onpick }: { report: Report; onpick: OnPick } = $props();

  const SIGNS = { fault: '!', loss: '▼', gain: '▲', open: '?', steady: '=', none: '○' };

  /** Examples take room, so further verdicts are folded away. */
  const MOST_OPEN = 3;

  const groups = $derived(verdictsOf(report));
  const more = $derived(report.checkup ? 0 : settlingItems(report));
  const higher = $derived(HIGHER_PRECISION[report.study.precision]);
  const mayControl = $derived(
    higher &&
      !report.study.roundingControl &&
      report.stages.every(({ rounding }) => rounding === report.study.precision) &&
      report.evidence?.findings.some(({ test, lenient }) => test?.isReal || lenient?.isReal),
  );

  function settled(study: Study): Study {
    const limits = settlingLimits(report);
    return {
      ...study,
      tasks: study.tasks.map((task, position) => ({ ...task, limit: limits.get(position) ?? task.limit })),
    };
  }

  function showItems(finding: Finding): void {
    onpick(finding.to, finding.task, finding.from, isLoss(report, finding) ? 'forgotten' : 'learned');
  }
</script>

{#snippet verdicts(sentences: VerdictSentence[])}
  {#each sentences as { text, finding, example } (text)}
    <p>
      {text}
      {#if finding?.test?.items}<button class="link" onclick={() => showItems(finding)}>Items</button>{/if}
    </p>
    {#if example}<Example {example} />{/if}
  {/each}
{/snippet}

{#if groups.length > 0}
  <section class="card stack" aria-label="Verdicts">
    {#each groups as { kind, title, sentences } (title)}
      <div class="row verdict {kind}">
        <h2><span aria-hidden="true">{SIGNS[kind]}</span>{title}</h2>
        <div class="stack tight fill wide">
          {const isFolded = $derived(sentences.length > MOST_OPEN && sentences.some(({ example }) => example))}
          {@render verdicts(isFolded ? sentences.slice(0, MOST_OPEN) : sentences)}
          {#if isFolded}
            <details>
              <summary>{sentences.length - MOST_OPEN} more</summary>
              <div class="stack tight">{@render verdicts(sentences.slice(MOST_OPEN))}</div>
            </details>
          {/if}
          {#if kind === 'open' && more > 0}
            <p><button onclick={() => extendResult(settled)}>Score {count(more, 'more item')}</button></p>
          {/if}
        </div>
      </div>
    {/each}
    {#if mayControl}
      <p class="quiet">
        Quantization to {report.study.precision} moves scores too.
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
