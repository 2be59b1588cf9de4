<script lang="ts">
  import type { ResultView } from '../../report/view';
  import { lessonAddress } from '../address';
  import ResultPage from '../result/ResultPage.svelte';
  import type { Workbench } from '../workbench.svelte';
  import type { Classroom } from './classroom.svelte';
  import RunAgain from './RunAgain.svelte';
  import StepPage from './StepPage.svelte';

  const { bench, classroom, view }: { bench: Workbench; classroom: Classroom; view: ResultView } = $props();

  const { lesson, title, lead, steps, cuts } = $derived(classroom.walk);
</script>

<div class="stack whole">
  <RunAgain {classroom} device={bench.device}>
    <h1>{title}</h1>
    <p>{lead}</p>
  </RunAgain>

  <nav class="row" aria-label="Steps of the lesson">
    <a href={lessonAddress({ lesson })} aria-current={!classroom.step && 'step'}>The report</a>
    <span class="quiet">or a guided walk:</span>
    {#each steps as step, index (step.slug)}
      <a href={lessonAddress({ lesson, step: step.slug })} aria-current={step === classroom.step && 'step'}>
        <span>{index + 1}</span>
        {step.label}
      </a>
    {/each}
  </nav>

  {#if classroom.step}
    {#key classroom.step}<StepPage {bench} {classroom} step={classroom.step} report={view.report} />{/key}
  {:else}
    <ResultPage {bench} {view}>
      {#snippet heading()}
        <div class="row cuts" role="group" aria-label="Sequences on show">
          {#each Object.entries(cuts) as [name, cut] (name)}
            <button aria-pressed={cut.view.id === view.id} onclick={() => bench.showCut(name)}>{cut.label}</button>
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
  h1 {
    margin-bottom: 0.25rem;
    font-size: 1.5rem;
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
    color: var(--accent);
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
    gap: 0.4rem;
    margin-bottom: 0.25rem;
  }
</style>
