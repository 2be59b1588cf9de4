<script lang="ts">
  import type { Step } from '../../lessons/walk';
  import type { ResultView } from '../../report/view';
  import type { ItemQuery } from '../../result/items/browse';
  import Items from '../items/Items.svelte';
  import PlainTable from '../parts/PlainTable.svelte';
  import Figures from '../result/Figures.svelte';
  import { queryFor, type OnPick } from '../result/picking';
  import Matrix from '../scores/Matrix.svelte';
  import TransferTable from '../scores/TransferTable.svelte';
  import { openStudy } from '../state/editing';
  import type { Lesson } from '../state/lesson.svelte';
  import Example from '../summary/Example.svelte';
  import Explained from '../terms/Explained.svelte';
  import Exercise from './Exercise.svelte';
  import LessonReport from './LessonReport.svelte';
  import LessonRun from './LessonRun.svelte';
  import OwnQuestion from './OwnQuestion.svelte';

  const { lesson, step, view }: { lesson: Lesson; step: Step; view: ResultView } = $props();

  const { report } = $derived(view);
  const { guess } = $derived(lesson);
  /** Nothing gives the answer away before the student has guessed. */
  const isHidden = $derived(step.exhibits[0]?.kind === 'prediction' && guess === undefined);
  let query = $state.raw<ItemQuery>();
  let items = $state<HTMLElement>();

  const onpick: OnPick = (...place) => (query = queryFor(report, ...place));
  $effect(() => items?.focus());
</script>

<section class="stack" aria-labelledby="step">
  <h2 id="step" tabindex="-1">{step.title}</h2>
  {#each step.paragraphs as text (text)}<p class="prose"><Explained {text} /></p>{/each}

  {#each step.exhibits.slice(0, isHidden ? 1 : undefined) as exhibit, position (exhibit)}
    {#if exhibit.kind === 'prediction'}
      <div class="card stack">
        <h3 id="prediction">{exhibit.question}</h3>
        <div class="row" role="group" aria-labelledby="prediction">
          {#each exhibit.options as option, index (option)}
            <button aria-pressed={guess === index} onclick={() => (lesson.guess = index)}>{option}</button>
          {/each}
        </div>
        <p aria-live="polite">
          {#if guess !== undefined}<strong>{guess === exhibit.right ? 'Yes.' : 'Not in this run.'}</strong>
            {exhibit.explanation}{/if}
        </p>
      </div>
    {:else if exhibit.kind === 'run'}
      <LessonRun {lesson} />
    {:else if exhibit.kind === 'report'}
      <LessonReport {lesson} {view} />
    {:else if exhibit.kind === 'example'}
      <div class="card example"><Example example={exhibit.example} isLoss /></div>
    {:else if exhibit.kind === 'recap'}
      <ol class="stack prose">
        {#each exhibit.points as text (text)}<li class="point"><Explained {text} /></li>{/each}
      </ol>
    {:else if exhibit.kind === 'matrix'}
      <Matrix {report} {onpick} />
    {:else if exhibit.kind === 'transfer'}
      <TransferTable {report} />
    {:else if exhibit.kind === 'working'}
      <Exercise {lesson} {report} />
    {:else if exhibit.kind === 'figures'}
      <Figures {report} names={exhibit.names} {onpick} />
    {:else if exhibit.kind === 'items'}
      <Items {report} query={query ?? exhibit.query} onquery={(asked) => (query = asked)} />
    {:else if exhibit.kind === 'table'}
      <h3>{exhibit.title}</h3>
      <PlainTable label={exhibit.title} heading={exhibit.heading} rows={exhibit.rows} />
    {:else if exhibit.kind === 'question'}
      <OwnQuestion {lesson} examples={exhibit.examples} words={exhibit.words} />
    {:else if exhibit.kind === 'studies'}
      <ul class="stack">
        {#each exhibit.studies as { title, note, study } (title)}
          <li class="card row ends">
            <div class="fill wide">
              <h3>{title}</h3>
              <p class="quiet">{note}</p>
            </div>
            <button aria-label="Open the study: {title}" onclick={() => openStudy(study)}>Open the study</button>
          </li>
        {/each}
      </ul>
    {/if}
    {#if position === 0 && step.findings}
      <div class="stack snug prose findings">
        {#each step.findings as text (text)}<p><Explained {text} /></p>{/each}
      </div>
    {/if}
  {/each}

  {#if query && !step.exhibits.some(({ kind }) => kind === 'items')}
    <h3 tabindex="-1" bind:this={items}>The items behind it</h3>
    <Items {report} {query} onquery={(asked) => (query = asked)} />
  {/if}

  {#if step.mistake}
    <p class="prose mistake"><strong>A common mistake.</strong> <Explained text={step.mistake} /></p>
  {/if}
</section>

<style>
  h2 {
    font-family: var(--serif);
    font-size: clamp(1.4rem, 3vw, 2rem);
    font-weight: 500;
    line-height: 1.2;
  }
  section > h3 {
    margin-top: 0.5rem;
  }
  p:empty {
    margin-top: -0.75rem;
  }
  .prose {
    max-width: 48rem;
  }
  .mistake {
    padding: 0.6rem 0.9rem;
    border-radius: 8px;
    background: var(--note-wash);
  }
  .findings {
    margin-block: 0.4rem;
    padding-left: 0.9rem;
    border-left: 3px solid var(--accent);
  }
  .example {
    max-width: 28rem;
  }
  .point {
    margin-left: 1.5rem;
    list-style: decimal;
  }
  [role='group'] button {
    height: auto;
    min-height: 2.25rem;
    white-space: normal;
  }
</style>
