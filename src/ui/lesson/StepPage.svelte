<script lang="ts">
  import type { Step } from '../../lessons/walk';
  import type { Report } from '../../report/report';
  import type { ItemQuery } from '../../result/items/browse';
  import Items from '../items/Items.svelte';
  import PlainTable from '../parts/PlainTable.svelte';
  import Figures from '../result/Figures.svelte';
  import Matrix from '../result/Matrix.svelte';
  import { queryFor, type OnPick } from '../result/picking';
  import TransferTable from '../result/TransferTable.svelte';
  import { lessonAddress } from '../state/address';
  import { openStudy } from '../state/editing';
  import type { Lesson } from '../state/lesson.svelte';
  import Exercise from './Exercise.svelte';
  import OwnQuestion from './OwnQuestion.svelte';

  const { lesson, step, report }: { lesson: Lesson; step: Step; report: Report } = $props();

  const { steps } = $derived(lesson.walk);
  const next = $derived(steps[steps.indexOf(step) + 1]);
  let guess = $state<number>();
  /** Nothing gives the answer away before the student has guessed. */
  const isHidden = $derived(step.exhibits[0]?.kind === 'prediction' && guess === undefined);
  let query = $state.raw<ItemQuery>();
  let items = $state<HTMLElement>();

  const onpick: OnPick = (...place) => (query = queryFor(report, ...place));
  $effect(() => items?.focus());
</script>

<section class="stack" aria-labelledby="step">
  <h2 id="step">{step.title}</h2>
  {#each step.paragraphs as text (text)}<p class="prose">{text}</p>{/each}
  {#if step.mistake}<p class="prose mistake"><strong>A common mistake.</strong> {step.mistake}</p>{/if}

  {#each step.exhibits.slice(0, isHidden ? 1 : undefined) as exhibit (exhibit)}
    {#if exhibit.kind === 'prediction'}
      <div class="card stack">
        <h3 id="prediction">{exhibit.question}</h3>
        <div class="row" role="group" aria-labelledby="prediction">
          {#each exhibit.options as option, index (option)}
            <button aria-pressed={guess === index} onclick={() => (guess = index)}>{option}</button>
          {/each}
        </div>
        <p aria-live="polite">
          {#if guess !== undefined}<strong>{guess === exhibit.right ? 'Yes.' : 'Not in this run.'}</strong>
            {exhibit.explanation}{/if}
        </p>
      </div>
    {:else if exhibit.kind === 'run'}
      {#if lesson.own}<Matrix report={lesson.own.report} activity={lesson.progress?.activity} />{/if}
    {:else if exhibit.kind === 'matrix'}
      <Matrix {report} {onpick} />
    {:else if exhibit.kind === 'transfer'}
      <TransferTable {report} />
    {:else if exhibit.kind === 'working'}
      <Exercise {report} />
    {:else if exhibit.kind === 'figures'}
      <Figures {report} names={exhibit.names} {onpick} />
    {:else if exhibit.kind === 'items'}
      <Items {report} query={query ?? exhibit.query} onquery={(asked) => (query = asked)} />
    {:else if exhibit.kind === 'table'}
      <h3>{exhibit.title}</h3>
      <PlainTable label={exhibit.title} heading={exhibit.heading} rows={exhibit.rows} />
    {:else if exhibit.kind === 'question'}
      <OwnQuestion {lesson} example={exhibit.example} scenes={exhibit.scenes} />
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
  {/each}

  {#if query && !step.exhibits.some(({ kind }) => kind === 'items')}
    <h3 tabindex="-1" bind:this={items}>The items behind it</h3>
    <Items {report} {query} onquery={(asked) => (query = asked)} />
  {/if}

  {#if next}
    <p>
      <a href={lessonAddress(lesson.walk.lesson, next.slug)} onclick={() => scrollTo(0, 0)}>Next: {next.title} →</a>
    </p>
  {/if}
</section>

<style>
  h2 {
    font-size: 1.25rem;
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
  a {
    font-weight: 600;
  }
</style>
