<script lang="ts">
  import type { Attachment } from 'svelte/attachments';
  import type { Question } from '../../lessons/question';
  import { LONGEST_QUESTION } from '../../requests/question';
  import { hintsOn } from '../../lessons/vocabulary';
  import type { Lesson } from '../state/lesson.svelte';
  import Answers from './Answers.svelte';

  const { lesson, examples, words }: { lesson: Lesson; examples: Question[]; words?: string[] } = $props();

  const WAITS = {
    run: 'The run is using the models. Wait for it, or press Stop above: its work is kept.',
    keep: 'The lesson is being stored for offline use. Ask when that is done.',
    question: 'Each stage answers in turn.',
  };

  const { asked, work } = $derived(lesson);
  const lastAsked = $derived(asked?.question ?? examples[0]!);
  let text = $derived(lastAsked.text);
  let scene = $derived(lastAsked.scene);
  const hints = $derived(words ? hintsOn(text, words) : []);

  /** A question that the student wrote stays. */
  function choose(example: Question): void {
    if (examples.some((own) => own.text === text)) ({ text } = example);
    ({ scene } = example);
  }

  const showing =
    (reference: string): Attachment<HTMLImageElement> =>
    (image) => {
      const shown = lesson.scene(reference).then((blob) => blob && (image.src = URL.createObjectURL(blob)));
      return () => void shown.then((address) => address && URL.revokeObjectURL(address));
    };
</script>

<form class="card stack" onsubmit={() => lesson.ask({ text: text.trim(), scene })}>
  <fieldset class="stack" disabled={work === 'question'}>
    {#if scene}
      <div class="row" role="group" aria-label="Scene">
        {#each examples as example, index (index)}
          <button type="button" class="scene" aria-pressed={example.scene === scene} onclick={() => choose(example)}>
            <img {@attach showing(example.scene!)} alt="Scene {index + 1}" width="144" height="144" />
          </button>
        {/each}
      </div>
    {/if}
    <div class="row fields">
      <label class="field" style:--width="18rem">
        {scene ? 'Your question' : 'Your sentence'}
        <input required maxlength={LONGEST_QUESTION} aria-describedby="hints" bind:value={text} />
      </label>
      <button disabled={work !== undefined}>Put it to every stage</button>
    </div>
  </fieldset>
  <div id="hints" aria-live="polite">
    {#each hints.slice(0, 3) as hint (hint)}<p class="bad small">{hint}</p>{/each}
    <p class="quiet">{work ? WAITS[work] : `This runs the models. ${lesson.walk.download}`}</p>
  </div>
</form>

{#if asked?.answers.length && asked.question.scene === scene}
  <h3>“{asked.question.text}”</h3>
  <Answers stages={lesson.walk.cuts.all!.view.report.study.stages} answers={asked.answers} />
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
    width: min(9rem, 23vw);
    height: auto;
    border-radius: 7px;
  }
</style>
