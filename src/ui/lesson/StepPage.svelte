<script lang="ts">
  import type { Step } from '../../lessons/walk';
  import type { Report } from '../../report/report';
  import type { ItemQuery } from '../../result/items/browse';
  import { lessonAddress } from '../address';
  import Items from '../items/Items.svelte';
  import Figures from '../result/Figures.svelte';
  import Matrix from '../result/Matrix.svelte';
  import { queryFor, type Pick } from '../result/picking';
  import PlainTable from '../result/PlainTable.svelte';
  import TransferTable from '../result/TransferTable.svelte';
  import type { Workbench } from '../workbench.svelte';
  import type { Classroom } from './classroom.svelte';
  import Exercise from './Exercise.svelte';
  import OwnQuestion from './OwnQuestion.svelte';
  import Prediction from './Prediction.svelte';
  import ReadyStudies from './ReadyStudies.svelte';

  interface Props {
    bench: Workbench;
    classroom: Classroom;
    step: Step;
    report: Report;
  }
  const { bench, classroom, step, report }: Props = $props();

  const { lesson, steps } = $derived(classroom.walk);
  const next = $derived(steps[steps.indexOf(step) + 1]);
  let guess = $state<number>();
  /** Nothing gives the answer away before the student has guessed. */
  const isHidden = $derived(step.exhibits[0]?.kind === 'prediction' && guess === undefined);
  let query = $state.raw<ItemQuery>();
  let items = $state<HTMLElement>();

  const onpick: Pick = (...place) => (query = queryFor(report, ...place));
  $effect(() => items?.focus());
</script>

<section class="stack" aria-labelledby="step">
  <h2 id="step">{step.title}</h2>
  {#each step.paragraphs as text (text)}<p class="prose">{text}</p>{/each}
  {#if step.mistake}<p class="prose mistake"><strong>A common mistake.</strong> {step.mistake}</p>{/if}

  {#each step.exhibits.slice(0, isHidden ? 1 : undefined) as exhibit (exhibit)}
    {#if exhibit.kind === 'prediction'}
      <Prediction {...exhibit} bind:guess />
    {:else if exhibit.kind === 'run'}
      {#if classroom.own}
        <Matrix report={classroom.own.report} activity={classroom.progress?.activity} />
      {/if}
    {:else if exhibit.kind === 'matrix'}
      <Matrix {report} {onpick} />
    {:else if exhibit.kind === 'transfer'}
      <TransferTable {report} />
    {:else if exhibit.kind === 'working'}
      <Exercise {report} />
    {:else if exhibit.kind === 'figures'}
      <Figures {report} names={exhibit.names} {onpick} />
    {:else if exhibit.kind === 'items'}
      <Items {bench} {report} query={query ?? exhibit.query} onquery={(asked) => (query = asked)} />
    {:else if exhibit.kind === 'table'}
      <h3>{exhibit.title}</h3>
      <PlainTable label={exhibit.title} heading={exhibit.heading} rows={exhibit.rows} />
    {:else if exhibit.kind === 'question'}
      <OwnQuestion {classroom} example={exhibit.example} scenes={exhibit.scenes} />
    {:else if exhibit.kind === 'studies'}
      <ReadyStudies {bench} studies={exhibit.studies} />
    {/if}
  {/each}

  {#if query && !step.exhibits.some(({ kind }) => kind === 'items')}
    <h3 tabindex="-1" bind:this={items}>The items behind it</h3>
    <Items {bench} {report} {query} onquery={(asked) => (query = asked)} />
  {/if}

  {#if next}
    <p><a href={lessonAddress({ lesson, step: next.slug })} onclick={() => scrollTo(0, 0)}>Next: {next.title} →</a></p>
  {/if}
</section>

<style>
  h2 {
    font-size: 1.25rem;
  }
  h3 {
    margin-top: 0.5rem;
    outline: none;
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
