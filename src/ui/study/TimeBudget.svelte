<script lang="ts">
  import { edit } from '../state/editing';
  import { timing } from '../state/timing.svelte';

  const READY = ['2 min', '10 min', '1 hour'];

  let typed = $state('');
  const { budget } = $derived(timing);

  function choose(time: string): void {
    typed = '';
    timing.fitTo(time, edit);
  }

  function commit(): void {
    if (typed.trim() !== '' && typed !== budget?.asked) timing.fitTo(typed, edit);
  }
</script>

<div class="row budget" role="group" aria-label="Time budget">
  <div class="row tight times">
    {#each READY as time (time)}
      <button aria-pressed={budget?.asked === time && !budget.isRefused} onclick={() => choose(time)}>{time}</button>
    {/each}
    <input
      bind:value={typed}
      aria-label="Another time"
      placeholder="e.g. 90 s"
      spellcheck="false"
      onchange={commit}
      onkeydown={({ key }) => key === 'Enter' && commit()}
    />
  </div>
  <p class={['quiet fill wide', { bad: budget?.isRefused }]} aria-live="polite">
    {budget ? (budget.answer ?? 'Finding the largest sample that fits…') : 'Sets the items per task to as many as fit.'}
  </p>
</div>

<style>
  .budget {
    padding-top: 0.75rem;
    border-top: 1px solid var(--rule);
    gap: 0.4rem 1rem;
  }
  .times {
    flex: 0 1 22rem;
  }
  .times button,
  .times input {
    height: 1.9rem;
    padding: 0 0.6rem;
    font-size: 0.875rem;
  }
  input {
    flex: 1 1 5rem;
    width: 0;
  }
</style>
