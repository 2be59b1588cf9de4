<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { ResultView } from '../../report/view';
  import type { ItemQuery } from '../../result/items/browse';
  import { addBenchmark, restOfPaperTable } from '../../tasks/presets';
  import { openQuestions } from '../../result/reading';
  import { isAllImported, isScoredElsewhere } from '../../result/result';
  import { isAllServed } from '../../study/endpoints';
  import { titleOf } from '../../study/study';
  import Items from '../items/Items.svelte';
  import Scores from '../scores/Scores.svelte';
  import TaskPicker from '../scores/TaskPicker.svelte';
  import { editResult, extendResult } from '../state/editing';
  import { PARTS, places } from '../state/place.svelte';
  import { saveExport } from '../state/result';
  import { run } from '../state/run.svelte';
  import Summary from '../summary/Summary.svelte';
  import Explained from '../terms/Explained.svelte';
  import { formatDate, formatSize } from '../wording';
  import Details from './Details.svelte';
  import Exports from './Exports.svelte';
  import Figures from './Figures.svelte';
  import { hasItems, mainTasks, queryFor, type OnPick } from './picking';
  import Question from './Question.svelte';
  import RunProgress from './RunProgress.svelte';
  import Unfinished from './Unfinished.svelte';

  /** A lesson puts `heading` in place of the title. */
  const { view, heading }: { view: ResultView; heading?: Snippet } = $props();

  const { id, report, saved } = $derived(view);
  const { study } = $derived(report);
  const rest = $derived(restOfPaperTable(study));
  const { isRunning } = $derived(run);
  const isImported = $derived(saved !== undefined && isAllImported(saved.provenance));
  const [decision] = $derived(openQuestions(saved?.provenance.decisions));
  const place = $derived(places.current?.id === id && !isRunning ? places.current : undefined);
  const part = $derived(place?.part ?? 'Summary');
  let query = $derived(place?.query);
  const taskCount = $derived(study.tasks.length);
  // Another result resets the choice.
  let picked: number[] | undefined = $derived((void [id, taskCount], undefined));
  let navigation = $state<HTMLElement>();

  const onpick: OnPick = (...cell) => {
    if (!hasItems(report)) return;
    places.go({ id, part: 'Items', query: queryFor(report, ...cell) });
    navigation?.focus();
  };

  /** The items open where the summary's first example is from. */
  function firstQuery(): ItemQuery {
    const { to = study.stages.length - 1, task, from = 0 } = saved?.highlights[0] ?? {};
    return queryFor(report, to, task, from);
  }
</script>

<div class="stack loose">
  {#if decision}
    <h1>{study.title ?? 'Imported logs'}</h1>
    <Question {study} {decision} />
  {:else}
    <div class="row ends">
      <div class="fill wide">
        {#if heading}{@render heading()}{:else}<h1>{titleOf(study)}</h1>{/if}
        <p class="quiet">
          <Explained
            text="{formatSize(study.stages.length, study.tasks.length)} · {isImported
              ? 'imported'
              : isAllServed(study)
                ? 'on a server'
                : study.precision}"
          />
          {#if saved}· {heading && 'recorded '}{formatDate(saved.at)}{/if}
        </p>
      </div>
      {#if !isRunning}
        <div class="row">
          {#if !saved || !isScoredElsewhere(saved.provenance)}
            {#if rest.length > 0}
              <button onclick={() => extendResult((draft) => rest.reduce(addBenchmark, draft))}>
                Add the paper’s whole table
              </button>
            {/if}
            <button onclick={editResult}>Edit this study</button>
          {/if}
          <button onclick={() => saveExport('result.json')}>Save result</button>
        </div>
      {/if}
    </div>

    {#if isRunning}
      <RunProgress {study} progress={run.progress} onstop={() => run.stop()} />
    {:else}
      {#if !report.isComplete}<Unfinished {report} />{/if}
      <nav aria-label="Parts of the report" tabindex="-1" bind:this={navigation}>
        {#each PARTS.filter((name) => name !== 'Items' || hasItems(report)) as name (name)}
          <button
            aria-current={part === name ? 'page' : undefined}
            onclick={() => places.go({ id, part: name, query })}
          >
            {name}
          </button>
        {/each}
      </nav>
    {/if}

    {#if part === 'Summary'}
      <Summary {view} {onpick} />
    {:else if part === 'Scores' || part === 'Figures'}
      <TaskPicker {report} tasks={picked ?? mainTasks(report)} onchoose={(tasks) => (picked = tasks)} />
      {#if picked?.length === 0}
        <p class="card quiet">No task is picked.</p>
      {:else if part === 'Scores'}
        <Scores {report} tasks={picked} {onpick} />
      {:else}
        <Figures {report} tasks={picked} {onpick} />
      {/if}
    {:else if part === 'Items'}
      <Items {report} query={query ?? firstQuery()} onquery={(next) => (query = next)} />
    {:else if saved && part === 'Details'}
      <div class="sections"><Details {report} provenance={saved.provenance} /></div>
    {:else if saved}
      <div class="sections"><Exports {report} methods={saved.methods} /></div>
    {/if}
  {/if}
</div>

<style>
  h1 {
    font-family: inherit;
    font-size: 1.125rem;
    font-weight: 600;
  }
  nav {
    display: flex;
    flex-wrap: wrap;
    border-bottom: 1px solid var(--rule);
  }
  nav button {
    padding: 0 clamp(0.2rem, 1.2vw, 0.9rem);
    font-size: clamp(0.8125rem, 2vw, 0.9375rem);
    border: 0;
    border-bottom: 2px solid transparent;
    border-radius: 0;
    background: none;
    color: var(--quiet);
  }
  nav [aria-current] {
    border-color: var(--accent);
    color: var(--ink);
  }
</style>
