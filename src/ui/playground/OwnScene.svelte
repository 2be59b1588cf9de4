<script lang="ts">
  import { LONGEST_QUESTION } from '../../requests/question';
  import { suggestedQuestions } from '../../playground/world/tasks';
  import Notice from '../parts/Notice.svelte';
  import type { Playing } from '../state/playground.svelte';
  import SceneEditor from './SceneEditor.svelte';

  const { playground }: { playground: Playing } = $props();

  const { sketch, run } = $derived(playground);
  const id = $derived(run?.id);
  const stages = $derived(run?.stages.length ?? 1);

  $effect(() => void (stages && sketch.ask(id, sketch.scene, sketch.question.trim())));
</script>

<section class="stack" aria-labelledby="own-scene">
  <h2 id="own-scene">Ask about your own scene</h2>
  <div class="card parts">
    <SceneEditor {sketch} />
    <div class="stack snug asking">
      <label class="field">
        Your question
        <input maxlength={LONGEST_QUESTION} bind:value={sketch.question} />
      </label>
      <div class="row tight" role="group" aria-label="Suggested questions">
        {#each new Set(suggestedQuestions(sketch.scene)) as question (question)}
          <button class="suggestion" onclick={() => (sketch.question = question)}>{question}</button>
        {/each}
      </div>
      <Notice isFault text={sketch.fault} />
      <p class="quiet small">
        {#if !run}For now the untuned base answers.{/if}
        {#if stages === 1}Each stage joins in once it has been trained.{/if}
        The model knows few words, so stay close to these questions.
      </p>
    </div>
    <ul class="divided" aria-label="Answers of every stage" aria-live="polite">
      {#each sketch.replies as { stage, text, adapter }, index (index)}
        <li class="line">
          <span class="quiet small">{stage}</span>
          <p class="fill">
            {#if text.trim()}<b>{text}</b>{:else}<em>nothing</em>{/if}
            {#if adapter}<span class="quiet small">the router chose “{adapter}”</span>{/if}
          </p>
        </li>
      {/each}
    </ul>
  </div>
</section>

<style>
  .parts {
    display: grid;
    grid-template: 'scene tools asking' auto 'scene tools replies' 1fr / 15rem 19rem minmax(0, 1fr);
    gap: 0.5rem 1.5rem;
  }
  .asking {
    grid-area: asking;
  }
  ul {
    grid-area: replies;
  }
  .suggestion {
    height: auto;
    min-height: 1.75rem;
    padding: 0.1rem 0.55rem;
    border-color: var(--rule);
    border-radius: 0.9rem;
    background: var(--paper);
    font-size: 0.8125rem;
    text-align: left;
    white-space: normal;
  }
  li {
    align-items: baseline;
    padding-block: 0.3rem;
    font-size: 0.9375rem;
  }
  li > span {
    flex: 0 0 8.5rem;
  }
  b {
    font-weight: 600;
  }
  /* The answers stay beside the scene, so that an edit and its effect are both in view. */
  @media (max-width: 62rem) {
    .parts {
      grid-template: 'scene replies' 'tools tools' 'asking asking' / min(15rem, 48%) minmax(0, 1fr);
      gap: 0.75rem;
    }
  }
  @media (max-width: 38rem) {
    li {
      display: block;
      padding-block: 0.15rem;
      font-size: 0.8125rem;
      line-height: 1.25;
    }
    li span {
      font-size: 0.75rem;
    }
  }
</style>
