<script lang="ts">
  import type { Workbench } from '../workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const READY = ['2 min', '10 min', '1 hour'];

  let typed = $state('');
  const { budget } = $derived(bench);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    if (typed.trim() !== '') void bench.fitTo(typed);
  }
</script>

<div class="row budget" role="group" aria-label="Time budget">
  <form class="row" onsubmit={submit}>
    {#each READY as time (time)}
      <button
        type="button"
        aria-pressed={budget?.asked === time && !budget.isRefused}
        onclick={() => bench.fitTo(time)}
      >
        {time}
      </button>
    {/each}
    <span class="own">
      <input
        bind:value={typed}
        aria-label="Another time"
        placeholder="e.g. 90 s"
        enterkeyhint="go"
        spellcheck="false"
      />
      {#if typed.trim() !== ''}<button>Fit</button>{/if}
    </span>
  </form>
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
  form {
    flex: 0 1 24rem;
    gap: 0.4rem;
  }
  .own {
    display: flex;
    flex: 1 1 5rem;
    gap: 0.4rem;
  }
  form button,
  form input {
    height: 1.9rem;
    padding: 0 0.6rem;
    font-size: 0.875rem;
  }
  input {
    flex: 1;
    width: 0;
  }
  p {
    flex: 1 1 18rem;
  }
  .refused {
    color: var(--loss);
  }
</style>
