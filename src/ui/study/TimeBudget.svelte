<script lang="ts">
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const READY = ['2 min', '10 min', '1 hour'];

  let typed = $state('');
  const { budget } = $derived(bench.timing);

  function choose(time: string): Promise<void> {
    typed = '';
    return bench.timing.fitTo(time);
  }

  function commit(): void {
    if (typed.trim() !== '' && typed !== budget?.asked) void bench.timing.fitTo(typed);
  }
</script>

<div class="row budget" role="group" aria-label="Time budget">
  <div class="row times">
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
  <p class={['quiet', { refused: budget?.isRefused }]} aria-live="polite">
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
    gap: 0.4rem;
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
  p {
    flex: 1 1 18rem;
  }
  .refused {
    color: var(--loss);
  }
</style>
