<script lang="ts">
  import type { ResultView } from '../../report/view';
  import ResultPage from '../result/ResultPage.svelte';
  import { lessonAddress } from '../state/address';
  import type { Lesson } from '../state/lesson.svelte';
  import { page } from '../state/page.svelte';
  import LessonHeader from './LessonHeader.svelte';
  import StepPage from './StepPage.svelte';

  const { lesson, view }: { lesson: Lesson; view: ResultView } = $props();

  const { walk } = $derived(lesson);
</script>

<div class="stack whole">
  <LessonHeader {lesson} />

  <nav class="row" aria-label="Steps of the lesson">
    <a href={lessonAddress(walk.lesson)} aria-current={!lesson.step && 'step'}>The report</a>
    <span class="quiet">or a guided walk:</span>
    {#each walk.steps as step, index (step.slug)}
      <a href={lessonAddress(walk.lesson, step.slug)} aria-current={step === lesson.step && 'step'}>
        <span class="accent">{index + 1}</span>
        {step.label}
      </a>
    {/each}
  </nav>

  {#if lesson.step}
    {#key lesson.step}<StepPage {lesson} step={lesson.step} report={view.report} />{/key}
  {:else}
    <ResultPage {view}>
      {#snippet heading()}
        <div class="row tight cuts" role="group" aria-label="Sequences on show">
          {#each Object.entries(walk.cuts) as [name, cut] (name)}
            <button aria-pressed={cut.view.id === view.id} onclick={() => page.showCut(lesson, name)}>
              {cut.label}
            </button>
          {/each}
        </div>
      {/snippet}
    </ResultPage>
  {/if}
</div>

<style>
  .whole {
    gap: 1.1rem;
  }
  nav {
    gap: 0.25rem;
    padding: 0.3rem;
    border-radius: 10px;
    background: var(--accent-wash);
    font-size: 0.875rem;
  }
  nav .quiet {
    padding: 0 0.3rem;
  }
  a {
    padding: 0.3rem 0.55rem;
    border-radius: 7px;
    color: var(--ink);
    text-decoration: none;
    white-space: nowrap;
  }
  a span {
    font-weight: 650;
  }
  a:hover,
  a[aria-current='step'] {
    background: var(--card);
  }
  a[aria-current='step'] {
    outline: 1px solid var(--accent);
  }
  .cuts {
    margin-bottom: 0.25rem;
  }
</style>
