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

<div class="stack budget">
  <form class="row" onsubmit={submit} aria-labelledby="budget">
    <span id="budget" class="quiet">Fit the sample to</span>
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
        placeholder="or type a time"
        enterkeyhint="go"
        spellcheck="false"
      />
      {#if typed.trim() !== ''}<button>Fit</button>{/if}
    </span>
  </form>
  <p class={['quiet', { refused: budget?.isRefused }]} aria-live="polite">
    {#if budget}{budget.answer ?? 'Finding the largest sample that fits…'}{/if}
  </p>
</div>

<style>
  .budget {
    gap: 0;
  }
  form {
    gap: 0.4rem;
  }
  form > .quiet {
    margin-right: 0.2rem;
  }
  .own {
    display: flex;
    flex: 0 1 11rem;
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
  p:not(:empty) {
    margin-top: 0.4rem;
  }
  .refused {
    color: var(--loss);
  }
</style>
