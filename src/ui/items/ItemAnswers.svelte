<script lang="ts">
  import type { ItemScore } from '../../metrics/cell';
  import type { Report } from '../../report/report';
  import { formatValue, measureOf } from '../../report/wording';
  import type { ItemHistory } from '../../result/items/browse';

  /** `stages` are the positions of those to show. */
  const { report, task, item, stages }: { report: Report; task: number; item: ItemHistory; stages: number[] } =
    $props();

  const measure = $derived(measureOf(report, task));

  function judge(scored: ItemScore | null | undefined): { text: string; tone?: 'better' | 'worse' } {
    if (!scored) return { text: 'no score' };
    const { score, lenient = score } = scored;
    if (measure === 'bits per byte') return { text: `perplexity ${formatValue(score, 'perplexity')}` };
    if (!measure.endsWith('accuracy'))
      return { text: `${measure.replace('reply ', '')} ${formatValue(score, measure)}` };
    if (score === 100) return { text: '✓ right', tone: 'better' };
    if (lenient > score) return { text: `≈ wrong form${score > 0 ? `, ${Math.round(score)}` : ''}` };
    return score === 0 ? { text: '✗ wrong', tone: 'worse' } : { text: `◐ ${Math.round(score)} of 100` };
  }
</script>

<ul aria-label="Answers to item {item.id}">
  {#each stages as stage (stage)}
    {const { text, tone } = $derived(judge(item.scores[stage]))}
    {const answer = $derived(item.scores[stage]?.text?.trim())}
    {const thought = $derived(item.thoughts[stage])}
    <li class={tone}>
      <p class="row ends quiet small">
        <span>{report.study.stages[stage]!.name}</span>
        <b class={{ accent: tone === 'better', bad: tone === 'worse' }}>{text}</b>
      </p>
      {#if thought}
        <details class="quiet small">
          <summary>{thought.isCut ? 'Its thought, which was cut off' : 'Its thought'}</summary>
          <p class="answer">{thought.text}</p>
        </details>
      {/if}
      {#if answer !== undefined}<p class="answer">
          {#if answer === ''}<em>nothing</em>{:else}{answer}{/if}
        </p>{/if}
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(17rem, 100%), 1fr));
    gap: 0.5rem;
  }
  li {
    padding: 0.35rem 0.7rem;
    border-radius: 8px;
  }
  li:not(.better, .worse) {
    background: var(--paper);
  }
  .row {
    row-gap: 0;
  }
  .answer {
    white-space: pre-wrap;
  }
</style>
