<script lang="ts">
  import { isDone } from '../../metrics/cell';
  import { changeAt, lenientChangeAt } from '../../report/verdicts/change';
  import { isBelowZeroShot } from '../../metrics/continual';
  import { isLearnedAt } from '../../report/learned';
  import { matrixOf, type Report } from '../../report/report';
  import { formatInterval, formatValue, isAtChance, measureOf, rightLikelihoodAt, valueAt } from '../../report/wording';
  import type { OnPick } from '../result/picking';

  interface Props {
    report: Report;
    stage: number;
    task: number;
    isActive: boolean;
    isLit: boolean;
    onpick?: OnPick;
    /** How much stands under the score. */
    detail: 'exercise' | 'score' | 'change' | 'all';
  }
  const { report, stage, task, isActive, isLit, onpick, detail }: Props = $props();

  const cell = $derived(report.cells[stage]![task]!);
  const hasChange = $derived(detail === 'change' || detail === 'all');
  const change = $derived(hasChange ? changeAt(report, stage, task) : undefined);
  const lenient = $derived(hasChange ? lenientChangeAt(report, stage, task) : undefined);
  const tint = $derived(lenient?.direction === 'worse' ? 'worse' : (change?.direction ?? lenient?.direction));
  const purpose = $derived(detail === 'exercise' ? 'Pick this score' : 'Show its items');
  const score = $derived(formatValue(valueAt(report, stage, task), measureOf(report, task)));
  const isLearned = $derived(isLearnedAt(report.study, stage, task));
  const notes = $derived(
    [
      rightLikelihoodAt(report, stage, task),
      cell.wrongForm && `${cell.wrongForm} in wrong form`,
      isDone(cell) && isAtChance(report, stage, task) && 'at chance',
      isBelowZeroShot(matrixOf(report), stage, task) && 'below zero-shot',
    ].filter(Boolean),
  );
</script>

<td
  class={[tint, { open: !isDone(cell), active: isActive, lit: isLit }]}
  style:--done="{(100 * cell.done) / cell.total}%"
>
  <span class="score">
    {#if isLearned}<span class="dot accent" role="img" aria-label="learned here">●</span>{/if}
    {#if onpick && cell.done > 0 && cell.estimate !== null}
      <button class="bare" title={purpose} onclick={() => onpick(stage, task)}>{score}</button>
    {:else}{score}{/if}
  </span>
  {#if cell.interval && detail === 'all'}<small><span>{formatInterval(report, stage, task)}</span></small>{/if}
  {#if change}
    <small data-direction={change.direction}>
      <b>
        {#if change.direction}<i role="img" aria-label={change.direction}>
            {change.text.startsWith('+') ? '▲' : '▼'}
          </i>{/if}{change.text}
      </b>
      {#if change.interval && detail === 'all'}<span>({change.interval})</span>{/if}
    </small>
  {:else if !isDone(cell) && (isActive || cell.done > 0)}
    <small>{cell.done} of {cell.total}</small>
  {/if}
  {#if lenient && (detail === 'all' || lenient.direction !== change?.direction)}<small
      data-direction={lenient.direction}
    >
      <b>lenient {lenient.text}</b>
    </small>{/if}
  {#if report.stages[stage]!.fault !== undefined}<small>not scored</small>{/if}
  {#if cell.sampled && cell.sampled !== cell.done}<small>from a sample of {cell.sampled}</small>{/if}
  {#each detail === 'all' ? notes : [] as note (note)}<small>{note}</small>{/each}
</td>

<style>
  .dot {
    font-size: 0.7rem;
    vertical-align: 0.2em;
  }
  button {
    min-width: 1.5rem;
    min-height: 1.5rem;
    text-align: right;
  }
  button:hover {
    text-decoration: underline;
  }
  td [data-direction='better'] {
    color: var(--accent);
  }
  td [data-direction='worse'] {
    color: var(--loss);
  }
  small > * {
    white-space: nowrap;
  }
  i {
    margin-right: 0.25em;
    font-style: normal;
    font-size: 0.6rem;
  }
  .open {
    background: linear-gradient(var(--accent) 0 0) bottom left / var(--done) 3px no-repeat;
    color: var(--quiet);
  }
  .open .score {
    font-style: italic;
  }
  .active {
    outline: 1px solid var(--accent);
    outline-offset: -1px;
  }
  .lit {
    outline: 2px solid var(--ink);
    outline-offset: -2px;
  }
</style>
