<script lang="ts">
  import { onMount } from 'svelte';
  import teaser from 'virtual:lesson-teaser';

  const STEP_MS = 1100;

  const { question, stages, items } = teaser;
  const [first, last] = [stages[0]!, stages.length - 1];
  const scene = URL.createObjectURL(new Blob([new Uint8Array(teaser.png)], { type: 'image/png' }));

  const isStill = matchMedia('(prefers-reduced-motion: reduce)').matches;
  let stage = $state(isStill ? last : 0);
  const { lesson, answer, score } = $derived(stages[stage]!);

  // It plays once, until the visitor takes the slider.
  const playing = setInterval(() => (stage < last ? stage++ : stop()), STEP_MS);
  const stop = (): void => clearInterval(playing);
  onMount(() => () => (stop(), URL.revokeObjectURL(scene)));
</script>

<figure class="card" aria-label="A model forgets how to describe a picture">
  <img src={scene} alt="A drawing of {first.answer}" width="144" height="144" />
  <p class="question">“{question}”</p>
  <div class="answers">
    <p class="answer right">
      <span class="quiet">Just taught to {first.lesson}</span>
      <b><span aria-hidden="true">✓</span> {first.answer}</b>
    </p>
    <p class={['answer', { wrong: stage > 0 }]}>
      <span class="quiet">{stage > 0 ? `Then taught to ${lesson}` : 'Move the slider'}</span>
      <b>
        {#if stage > 0}<span aria-hidden="true">✗</span> {answer}{:else}…{/if}
      </b>
    </p>
  </div>
  <div class="slider" style:--stops={stages.length}>
    <input
      type="range"
      max={last}
      bind:value={stage}
      aria-label="Stage of training"
      aria-valuetext="Taught to {lesson}, it answers: {answer}"
      onpointerdown={stop}
      onfocus={stop}
    />
    {#each stages as own, position (position)}
      <span class={{ reached: position === stage }} aria-hidden="true">{own.lesson}</span>
    {/each}
  </div>
  <figcaption class="quiet small">
    A real, tiny model was taught these {stages.length} tasks in turn. On {items} such pictures, its caption score
    {stage > 0 ? `fell from ${Math.round(first.score)} to` : 'is'}
    {Math.round(score)}.
  </figcaption>
</figure>

<style>
  figure {
    display: grid;
    grid-template: auto 1fr / min(13rem, 36%) minmax(0, 1fr);
    gap: 0.6rem 1.25rem;
    padding: 1.25rem;
    box-shadow: 0 6px 30px rgb(0 0 0 / 0.06);
  }
  img {
    grid-row: span 2;
    width: 100%;
    height: auto;
    border-radius: 8px;
  }
  .question {
    font-family: var(--serif);
    font-size: 1.0625rem;
    line-height: 1.3;
  }
  .answers {
    display: grid;
    grid-auto-rows: 1fr;
    gap: 0.5rem;
  }
  .answer {
    display: grid;
    align-content: start;
    padding: 0.4rem 0.7rem;
    border-radius: 8px;
    background: var(--paper);
    line-height: 1.35;
  }
  .answer .quiet {
    font-size: 0.8125rem;
  }
  b {
    font-weight: 600;
  }
  .right {
    background: var(--accent-wash);
    color: var(--accent);
  }
  .wrong {
    background: var(--loss-wash);
    color: var(--loss);
  }
  .slider,
  figcaption {
    grid-column: 1 / -1;
  }
  .slider {
    display: grid;
    grid-template-columns: repeat(var(--stops), minmax(0, 1fr));
    color: var(--quiet);
    font-size: 0.8125rem;
    line-height: 1.25;
    text-align: center;
  }
  .slider input {
    grid-column: 1 / -1;
    height: 2rem;
    /* The thumb stops over the middle of each label. */
    margin-inline: calc(50% / var(--stops) - 0.5rem);
    cursor: pointer;
  }
  .reached {
    color: var(--ink);
    font-weight: 600;
  }
  @media (max-width: 36rem) {
    figure {
      grid-template: auto / 6.5rem minmax(0, 1fr);
      gap: 0.5rem 0.8rem;
      padding: 0.8rem;
    }
    img {
      grid-row: auto;
    }
    .question {
      align-self: center;
    }
    .answers {
      grid-column: 1 / -1;
      grid-template-columns: 1fr 1fr;
      min-height: 6.4rem;
      font-size: 0.875rem;
    }
    .answer .quiet,
    .slider,
    figcaption.small {
      font-size: 0.72rem;
    }
  }
</style>
