<script lang="ts">
  import { LESSON_NAMES, LESSON_TITLES } from '../../lessons/names';
  import type { ResultView } from '../../report/view';
  import { isControlled } from '../../site/control';
  import RunProgress from '../result/RunProgress.svelte';
  import { lessonAddress, PLAYGROUND_ADDRESS, resultAddress } from '../state/address';
  import type { Lesson } from '../state/lesson.svelte';
  import KeepOffline from './KeepOffline.svelte';
  import StepPage from './StepPage.svelte';

  const { lesson, view }: { lesson: Lesson; view: ResultView } = $props();

  const { walk, step, work, own, agreement } = $derived(lesson);
  const { study } = $derived(walk.cuts.all!.view.report);
  const next = $derived(walk.steps[walk.steps.indexOf(step) + 1]);
  const other = $derived(LESSON_NAMES.find((name) => name !== walk.lesson)!);
  let heading: HTMLElement;

  /** The link lies at the foot of the page, and a keyboard should go on from the top. */
  function turn(): void {
    scrollTo(0, 0);
    setTimeout(() => heading?.focus({ preventScroll: true }));
  }
</script>

<div class="stack loose">
  <div class="stack snug">
    <h1 tabindex="-1" bind:this={heading}>{LESSON_TITLES[walk.lesson]}</h1>
    <nav aria-label="Steps of the lesson">
      {#each walk.steps as { slug, label }, index (slug)}
        <a
          href={lessonAddress(walk.lesson, slug)}
          aria-current={slug === step.slug && 'step'}
          aria-label="{index + 1} {label}"
        >
          <b>{index + 1}</b> <span>{label}</span>
        </a>
      {/each}
    </nav>
  </div>

  {#if work && work !== 'keep'}
    <RunProgress
      study={work === 'run' ? study : { ...study, tasks: [{ ...study.tasks[0]!, name: 'your text' }] }}
      progress={lesson.progress}
      onstop={() => lesson.stop()}
    />
  {:else if own && agreement}
    <p class={['card', agreement.isSame ? 'marked' : 'differs']} role="status">
      <b aria-hidden="true">{agreement.isSame ? '✓' : '!'}</b>
      {agreement.text}
      <a href={resultAddress(own.id)}>Open this run’s report</a>
    </p>
  {/if}

  {#key step}<StepPage {lesson} {step} {view} />{/key}

  <div class="row ends foot">
    {#if next}
      <a class="button primary" href={lessonAddress(walk.lesson, next.slug)} onclick={turn}>Next: {next.title} →</a>
    {/if}
    <div class="row quiet">
      {#if !work && walk.lesson === 'pictures'}
        <a href={PLAYGROUND_ADDRESS}>Train this model yourself in the playground</a>
      {/if}
      {#if !work}<a href={lessonAddress(other)} onclick={turn}>The other lesson: {LESSON_TITLES[other]}</a>{/if}
      {#if isControlled()}<KeepOffline {lesson} />{/if}
    </div>
  </div>
</div>

<style>
  h1 {
    font-family: inherit;
    font-size: 1.125rem;
    font-weight: 600;
  }
  nav {
    display: flex;
    gap: 3px;
    font-size: 0.875rem;
  }
  nav a {
    flex: auto;
    padding-block: 0.3rem;
    border-top: 4px solid var(--rule);
    color: var(--quiet);
    text-decoration: none;
    white-space: nowrap;
  }
  nav a:has(~ [aria-current='step']),
  nav a:hover,
  nav [aria-current='step'] {
    border-color: var(--accent);
  }
  nav [aria-current='step'] {
    color: var(--ink);
  }
  nav b {
    font-weight: 600;
  }
  .differs {
    border-color: var(--loss);
    background: var(--loss-wash);
  }
  .foot {
    margin-top: 0.75rem;
  }
  .foot .row {
    gap: 0.25rem 1.5rem;
  }
  @media (max-width: 60rem) {
    nav a {
      flex: 1;
      text-align: center;
    }
    nav span {
      display: none;
    }
  }
</style>
