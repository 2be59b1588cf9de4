<script lang="ts">
  import type { ItemScore } from '../../metrics/cell';
  import type { Report } from '../../report/report';
  import { formatValue, measureOf, NO_VALUE } from '../../report/wording';
  import type { ItemHistory, ItemQuery } from '../../result/items/browse';

  interface Props {
    report: Report;
    item: ItemHistory;
    /** The stages to show, by position. */
    columns: number[];
    query: ItemQuery;
  }
  const { report, item, columns, query }: Props = $props();

  const measure = $derived(measureOf(report, query.task));
  const hasText = $derived(item.scores.some((score) => score?.text !== undefined));

  function judge(scored: ItemScore | null | undefined): { text: string; tone?: 'accent' | 'bad' } {
    if (!scored) return { text: 'no score' };
    const { score, lenient = score } = scored;
    if (!measure.endsWith('accuracy')) {
      return {
        text:
          measure === 'CIDEr'
            ? `CIDEr ${score.toFixed(1)}`
            : `${measure === 'reply loss' ? 'loss' : 'perplexity'} ${score.toFixed(2)}`,
      };
    }
    if (score === 100) return { text: '✓ right', tone: 'accent' };
    if (lenient > score) return { text: `≈ wrong form${score > 0 ? `, ${Math.round(score)}` : ''}` };
    return score === 0 ? { text: '✗ wrong', tone: 'bad' } : { text: `◐ ${Math.round(score)} of 100` };
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div tabindex={columns.length > 2 ? 0 : undefined} role="group" aria-label="Answers to item {item.id}">
  <table>
    <thead>
      <tr>
        {#if item.choices}<th scope="col">Log-likelihood of</th>{/if}
        {#each columns as stage (stage)}
          {const { text, tone } = $derived(judge(item.scores[stage]))}
          <th scope="col" class={{ compared: stage === query.from || stage === query.to }}>
            {report.study.stages[stage]!.name}<span class={['quiet small', tone]}>{text}</span>
          </th>
        {/each}
      </tr>
    </thead>
    <tbody>
      {#each item.choices ?? [] as choice, index (index)}
        <tr class={{ gold: index === item.gold }}>
          <th scope="row">
            {choice}{#if index === item.gold}<em>right answer</em>{/if}
          </th>
          {#each columns as stage (stage)}
            <td>{formatValue(item.scores[stage]?.logLikelihoods?.[index], 'perplexity')}</td>
          {/each}
        </tr>
      {/each}
      {#if hasText}
        <tr>
          {#if item.choices}<th scope="row">Answer</th>{/if}
          {#each columns as stage (stage)}
            {const text = $derived(item.scores[stage]?.text?.trim())}
            <td class="answer">
              {#if text === ''}<em>nothing</em>{:else}{text ?? NO_VALUE}{/if}
            </td>
          {/each}
        </tr>
      {/if}
    </tbody>
  </table>
</div>

<style>
  div {
    overflow-x: auto;
  }
  table {
    font-size: 0.875rem;
  }
  th,
  td {
    min-width: 6rem;
    padding: 0.2rem 1.25rem 0.2rem 0;
    font-weight: 400;
    text-align: left;
    vertical-align: top;
  }
  thead th {
    color: var(--quiet);
    vertical-align: bottom;
  }
  thead th.compared {
    color: var(--ink);
    font-weight: 600;
  }
  th span {
    display: block;
    font-weight: 400;
    white-space: nowrap;
  }
  tbody th {
    width: 26rem;
  }
  .gold > * {
    font-weight: 600;
  }
  em {
    color: var(--quiet);
    font-weight: 400;
  }
  th em {
    margin-left: 0.5rem;
    white-space: nowrap;
  }
  .answer {
    width: 20rem;
    font-size: 0.9375rem;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
</style>
