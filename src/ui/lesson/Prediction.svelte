<script lang="ts">
  interface Props {
    question: string;
    options: string[];
    right: number;
    explanation: string;
    guess?: number;
  }
  let { question, options, right, explanation, guess = $bindable() }: Props = $props();
</script>

<div class="card stack">
  <h3 id="prediction">{question}</h3>
  <div class="row" role="group" aria-labelledby="prediction">
    {#each options as option, index (option)}
      <button aria-pressed={guess === index} onclick={() => (guess = index)}>{option}</button>
    {/each}
  </div>
  <p aria-live="polite">
    {#if guess !== undefined}<strong>{guess === right ? 'Yes.' : 'Not in this run.'}</strong> {explanation}{/if}
  </p>
</div>

<style>
  p:empty {
    margin-top: -0.75rem;
  }
</style>
