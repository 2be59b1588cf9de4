<script lang="ts">
  import { list } from '../../common/words';
  import { watchedTasks } from '../../playground/settings';
  import { TASKS } from '../../playground/world/tasks';
  import { isFinished, stepsOf, type Playing } from '../state/playground.svelte';
  import Explained from '../terms/Explained.svelte';
  import Curves from './Curves.svelte';
  import { storyOf } from './story';

  const { playground }: { playground: Playing } = $props();

  const { settings, run, left, isTraining } = $derived(playground);
  const isDone = $derived(run !== undefined && isFinished(run));
  const status = $derived(isDone ? 'Finished' : isTraining ? (run?.activity ?? 'Starting…') : run ? 'Paused' : 'Ready');
  const tasks = $derived(watchedTasks(settings));
  const captions = $derived(tasks.filter((task) => TASKS[task].isCaption).map((task) => `“${task}”`));
  const measures = $derived(
    captions.length === 0
      ? 'Scores are percentages.'
      : `CIDEr scores ${list(captions)}, and can pass 100.${captions.length < tasks.length ? ' Other scores are percentages.' : ''}`,
  );
  let section: HTMLElement;
  let trainButton: HTMLElement;

  /** Brings the button and the curves into view, as they are not on a phone or from further down the page. */
  export function reveal(): void {
    const { top, bottom } = section.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) section.scrollIntoView();
    trainButton.focus({ preventScroll: true });
  }

  function toggle(): void {
    if (isTraining) return playground.pause();
    reveal();
    void playground.train();
  }
</script>

<section class="card stack snug" aria-label="Training" bind:this={section}>
  <div class="row snug">
    <button class="primary" bind:this={trainButton} onclick={toggle}>
      {isTraining ? 'Pause' : isDone ? 'Train again' : 'Train'}
    </button>
    <button disabled={isDone} onclick={() => playground.step()}>Step</button>
    <button onclick={() => playground.reset()}>Reset</button>
    <div class="fill status small">
      <p role="status">{status}</p>
      <p class="quiet small numbers">{run ? `Run ${run.id}, step` : 'Step'} {run?.step ?? 0} of {stepsOf(settings)}</p>
    </div>
  </div>
  <Curves {settings} points={run?.points ?? []} height={250} />
  {#if left && !run && !isTraining}
    <p class="story">
      Run {left.id} is paused at step {left.step}, and keeps its own settings. Train starts a new run with these.
      <button class="link" onclick={() => playground.show(left)}>Back to run {left.id}</button>
    </p>
  {:else}
    <p class="story"><Explained text={storyOf(settings, run, playground.plain)} /></p>
  {/if}
  <p class="quiet small"><Explained text={measures} /> A curve is thin until its task’s stage.</p>
</section>

<style>
  section {
    padding: 0.7rem 0.8rem;
    scroll-margin-top: 0.5rem;
  }
  .primary {
    min-width: 6.75rem;
    padding-inline: 0.75rem;
  }
  .status {
    flex-basis: 9rem;
    min-width: 0;
    line-height: 1.3;
    text-align: right;
  }
  [role='status'] {
    font-weight: 600;
  }
  .story {
    min-height: 2lh;
    font-size: 0.9375rem;
    line-height: 1.4;
  }
  @media (max-width: 30rem) {
    .row > button {
      flex: 1;
    }
    .row > .primary {
      flex: 2;
    }
    .status {
      display: flex;
      flex-basis: 100%;
      justify-content: space-between;
      gap: 0.5rem;
      text-align: left;
    }
    .status .numbers {
      flex: none;
    }
    .story {
      min-height: 3lh;
    }
  }
</style>
