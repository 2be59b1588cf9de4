<script lang="ts">
  import type { Attachment } from 'svelte/attachments';
  import { LONGEST_QUESTION } from '../../lessons/question';
  import type { Lesson } from '../state/lesson.svelte';
  import Answers from './Answers.svelte';

  const { lesson, example, scenes = [] }: { lesson: Lesson; example: string; scenes?: string[] } = $props();

  let text = $derived(lesson.asked?.question.text ?? example);
  let scene = $derived(lesson.asked?.question.scene ?? scenes[0]);

  const showing =
    (reference: string): Attachment<HTMLImageElement> =>
    (image) => {
      const shown = lesson.scene(reference).then((blob) => blob && (image.src = URL.createObjectURL(blob)));
      return () => void shown.then((address) => address && URL.revokeObjectURL(address));
    };
</script>

<form class="card stack" onsubmit={() => lesson.ask({ text: text.trim(), scene })}>
  <fieldset class="stack" disabled={lesson.work !== undefined}>
    {#if scenes.length > 0}
      <div class="row" role="group" aria-label="Scene">
        {#each scenes as reference, index (reference)}
          <button type="button" class="scene" aria-pressed={reference === scene} onclick={() => (scene = reference)}>
            <img {@attach showing(reference)} alt="Scene {index + 1}" width="144" height="144" />
          </button>
        {/each}
      </div>
    {/if}
    <div class="row fields">
      <label class="field" style:--width="18rem">
        {scene ? 'Your question' : 'Your sentence'}
        <input required maxlength={LONGEST_QUESTION} bind:value={text} />
      </label>
      <button>Put it to every stage</button>
    </div>
  </fieldset>
  <p class="quiet">This runs the models. {lesson.walk.download}</p>
</form>

{#if lesson.asked?.answers.length}
  <Answers stages={lesson.walk.cuts.all!.view.report.study.stages} answers={lesson.asked.answers} />
{/if}

<style>
  .scene {
    height: auto;
    padding: 3px;
    border-color: transparent;
    border-radius: 10px;
    line-height: 0;
  }
  .scene[aria-pressed='true'] {
    border-color: var(--accent);
    background: var(--accent);
  }
  img {
    width: min(9rem, 22vw);
    height: auto;
    border-radius: 7px;
  }
</style>
