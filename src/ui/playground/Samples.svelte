<script lang="ts">
  import { watchedTasks, type Settings, type TaskName } from '../../playground/settings';
  import type { Sample } from '../../playground/view';
  import { Random } from '../../playground/world/random';
  import { randomScene, type Scene } from '../../playground/world/scene';
  import { TASKS, type Turn } from '../../playground/world/tasks';
  import SceneImage from './SceneImage.svelte';
  import TaskMark from './TaskMark.svelte';

  /** Before a run there are no samples, and each task shows what it asks for. */
  const { settings, samples }: { settings: Settings; samples?: Sample[] } = $props();

  /** No more fit beside the curves on a laptop. */
  const MOST_SAMPLES = 6;

  const tasks = $derived(watchedTasks(settings));
  const each = $derived(Math.floor(MOST_SAMPLES / tasks.length));

  function exampleOf(name: TaskName): Turn & { scene: Scene } {
    const random = new Random('example', name);
    const scene = randomScene(TASKS[name].places[0]!, random);
    return { scene, ...TASKS[name].turn(scene, random) };
  }
</script>

{#snippet answered({ task, scene, question, expected, answer, score, whenLearned }: Sample)}
  {const { isCaption } = $derived(TASKS[task])}
  <div class="line sample">
    <SceneImage {scene} />
    <div>
      {#if !isCaption}<p class="quiet">{question}</p>{/if}
      <p class={['answer', isCaption ? 'two' : 'one']} title={answer}>
        {#if isCaption}
          <span class="badge numbers">CIDEr {score.toFixed(0)}</span>
        {:else}
          <span class={score > 0 ? 'accent' : 'bad'} role="img" aria-label={score > 0 ? 'right' : 'wrong'}>
            {score > 0 ? '✓' : '✗'}
          </span>
        {/if}
        {#if answer.trim()}{answer}{:else}<em>nothing</em>{/if}
      </p>
      {#if whenLearned !== undefined && whenLearned !== answer}
        <p class={['quiet', isCaption ? 'two' : 'one']} title={whenLearned}>Once said: {whenLearned}</p>
      {:else if score === 0 && !isCaption}
        <p class="quiet one" title={expected}>Wanted: {expected}</p>
      {/if}
    </div>
  </div>
{/snippet}

<section class="card stack snug" aria-labelledby="samples">
  <h2 id="samples">{samples ? 'What it answers now' : 'What the tasks ask for'}</h2>
  <ul>
    {#each tasks as task (task)}
      <li>
        <h3 class="line tight">
          <TaskMark {task} />{task}{#if samples && TASKS[task].isCaption}<span class="quiet small">
              in a sentence
            </span>{/if}
        </h3>
        {#if samples}
          {#each samples.filter((sample) => sample.task === task).slice(0, each) as sample, index (index)}
            {@render answered(sample)}
          {/each}
        {:else}
          {const { scene, question, answer } = $derived(exampleOf(task))}
          <div class="line sample">
            <SceneImage {scene} />
            <div>
              <p class="quiet">{question}</p>
              <p class="answer">{answer}</p>
            </div>
          </div>
        {/if}
      </li>
    {/each}
  </ul>
</section>

<style>
  section {
    align-content: start;
    padding: 0.7rem 0.8rem;
  }
  h2 {
    font-size: 0.9375rem;
  }
  h3 {
    font-size: 0.8125rem;
    font-weight: 600;
  }
  h3 span {
    font-weight: 400;
  }
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(13.5rem, 100%), 1fr));
    gap: 0.3rem 1rem;
  }
  /* Each has room for four lines, so that nothing jumps when an answer changes. */
  .sample {
    display: grid;
    grid-template-columns: 4.25rem minmax(0, 1fr);
    gap: 0.6rem;
    min-height: 4.5rem;
  }
  p {
    font-size: 0.8125rem;
    line-height: 1.3;
  }
  .two,
  .one {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }
  .answer {
    font-size: 0.875rem;
    font-weight: 600;
  }
  .one {
    -webkit-line-clamp: 1;
    line-clamp: 1;
  }
  .two:only-child {
    -webkit-line-clamp: 4;
    line-clamp: 4;
  }
  .badge {
    padding: 0 0.25rem;
    border-radius: 4px;
    background: var(--rule);
    font-size: 0.6875rem;
    font-weight: 400;
  }
</style>
