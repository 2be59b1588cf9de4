<script lang="ts">
  import { isDone } from '../../metrics/cell';
  import { changeAt, lenientChangeAt } from '../../report/verdicts/change';
  import { isBelowZeroShot } from '../../metrics/continual';
  import { matrixOf, type Report } from '../../report/report';
  import { formatInterval, formatValue, isAtChance, measureOf, rightLikelihoodAt, valueAt } from '../../report/wording';
  import type { OnPick } from './picking';

  interface Props {
    report: Report;
    stage: number;
    task: number;
    isActive: boolean;
    isLit: boolean;
    onpick?: OnPick;
    isInExercise: boolean;
  }
  const { report, stage, task, isActive, isLit, onpick, isInExercise }: Props = $props();

  const cell = $derived(report.cells[stage]![task]!);
  const change = $derived(isInExercise ? undefined : changeAt(report, stage, task));
  const lenient = $derived(isInExercise ? undefined : lenientChangeAt(report, stage, task));
  const tint = $derived(lenient?.direction === 'worse' ? 'worse' : (change?.direction ?? lenient?.direction));
  const purpose = $derived(isInExercise ? 'Pick this score' : 'Show its items');
  const score = $derived(formatValue(valueAt(report, stage, task), measureOf(report, task)));
  const isLearned = $derived(report.study.stages[stage]!.learned.includes(report.study.tasks[task]!.name));
  const notes = $derived(
    [
      report.stages[stage]!.fault !== undefined && 'not scored',
      cell.sampled !== cell.done && cell.sampled && `from a sample of ${cell.sampled}`,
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
  {#if cell.interval && !isInExercise}<small><span>{formatInterval(report, stage, task)}</span></small>{/if}
  {#if change}
    <small data-direction={change.direction}>
      <b>
        {#if change.direction}<i role="img" aria-label={change.direction}>
            {change.text.startsWith('+') ? '▲' : '▼'}
          </i>{/if}{change.text}
      </b>
      {#if change.interval}<span>({change.interval})</span>{/if}
    </small>
  {:else if !isDone(cell) && (isActive || cell.done > 0)}
    <small>{cell.done} of {cell.total}</small>
  {/if}
  {#if lenient}<small data-direction={lenient.direction}><b>lenient {lenient.text}</b></small>{/if}
  {#each isInExercise ? [] : notes as note (note)}<small>{note}</small>{/each}
</td>

<style>
  .dot {
    font-size: 0.7rem;
    vertical-align: 0.2em;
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
