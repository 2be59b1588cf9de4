<script lang="ts">
  import type { Snippet } from 'svelte';
  import { count } from '../../common/words';
  import {
    bestOrder,
    LEAST_GAIN,
    ORDERED_TASKS,
    outcomesOf,
    THRIFTY_REPLAY,
    thriftyReplay,
    withoutOldData,
    type Standing,
  } from '../../playground/challenges';
  import { orderLabel } from '../../playground/settings';
  import { formatValue } from '../../report/wording';
  import { isFinished, type Playing } from '../state/playground.svelte';
  import Explained from '../terms/Explained.svelte';

  const { playground, onshow }: { playground: Playing; onshow: () => void } = $props();

  const { share, leastTasks, mostForgetting, leastAverage } = THRIFTY_REPLAY;
  const MUST_LEARN = `Each stage must end ${LEAST_GAIN} points above the base on its own task.`;

  const outcomes = $derived(outcomesOf(playground.runs.filter(isFinished)));
  const orders = $derived(bestOrder(outcomes));

  function setUp({ next }: Standing): void {
    playground.choose(next);
    onshow();
  }

  function trainTheRest(): void {
    void playground.trainEach(orders.untried);
    onshow();
  }
</script>

{#snippet challenge(title: string, goal: string, standing: Standing, more?: Snippet)}
  <li class={['card stack snug', { marked: standing.isSolved }]} aria-label={title}>
    <h3>{title}</h3>
    <p class="quiet"><Explained text={goal} /></p>
    <p aria-live="polite">
      {#if standing.isSolved}<strong class="accent"><span aria-hidden="true">✓</span> Solved.</strong>{/if}
      {#if standing.sentence}<Explained text={standing.sentence} />{/if}
    </p>
    {@render more?.()}
    {#if !standing.isSolved}
      <div class="row snug">
        <button aria-label="Set it up: {title}" onclick={() => setUp(standing)}>Set it up</button>
        {#if standing === orders && orders.untried.length > 0}
          <button onclick={trainTheRest}>
            Train the other {orders.untried.length > 1 ? count(orders.untried.length, 'order') : 'order'}
          </button>
        {/if}
      </div>
    {/if}
  </li>
{/snippet}

{#snippet tried()}
  {#if orders.tried.length > 0}
    <table class="small">
      <thead><tr><th scope="col">Order</th><th scope="col">Fₜ</th></tr></thead>
      <tbody>
        {#each orders.tried.toSorted((a, b) => a.forgetting - b.forgetting) as outcome (outcome.id)}
          <tr>
            <td>
              {orderLabel(outcome.settings.order)}
              {#if outcome === orders.tried[0]}<b>(guess)</b>{/if}
            </td>
            <td>{formatValue(outcome.forgetting)}</td>
          </tr>
        {/each}
      </tbody>
    </table>
  {/if}
{/snippet}

<section class="stack" aria-labelledby="challenges">
  <h2 id="challenges">Challenges</h2>
  <ul>
    {@render challenge(
      'Remember on a budget',
      `With only ${share}% of each batch for replay, learn ${leastTasks} or more tasks and keep F_t under ${mostForgetting}. A_t must reach ${leastAverage}. ${MUST_LEARN}`,
      thriftyReplay(outcomes),
    )}
    {@render challenge(
      'Find the kindest order',
      `Which order of ${ORDERED_TASKS} tasks forgets least under sequential tuning? The first that you train is your guess. Then train the others, with the same settings otherwise.`,
      orders,
      tried,
    )}
    {@render challenge(
      'Do without old data',
      `Use either regularisation, or Branch-and-Merge. Beat a sequential run that has the same settings otherwise, in both A_t and F_t, by more than the noise floor. ${MUST_LEARN}`,
      withoutOldData(outcomes),
    )}
  </ul>
</section>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(19rem, 100%), 1fr));
    gap: 0.75rem;
  }
  li {
    display: flex;
    flex-direction: column;
  }
  li > .row {
    margin-top: auto;
  }
  p:not(.quiet) {
    font-size: 0.9375rem;
  }
  th,
  td {
    padding-block: 0.15rem;
    text-align: left;
  }
  tr > :last-child {
    text-align: right;
  }
</style>
