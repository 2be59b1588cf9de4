<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { ResultView } from '../../report/view';
  import type { ItemQuery } from '../../result/items/browse';
  import { addBenchmark, restOfPaperTable } from '../../tasks/presets';
  import { openQuestions } from '../../result/reading';
  import { isAllImported, isScoredElsewhere } from '../../result/result';
  import { isCheckup, titleOf } from '../../study/study';
  import Items from '../items/Items.svelte';
  import Notice from '../parts/Notice.svelte';
  import { editResult, extendResult } from '../state/editing';
  import { saveExport } from '../state/result';
  import { run } from '../state/run.svelte';
  import { formatDate, formatSize } from '../wording';
  import CheckupLead from '../checkup/CheckupLead.svelte';
  import Details from './Details.svelte';
  import Exports from './Exports.svelte';
  import Figures from './Figures.svelte';
  import Matrix from './Matrix.svelte';
  import { hasItems, queryFor, type OnPick } from './picking';
  import Question from './Question.svelte';
  import Reading from './Reading.svelte';
  import RunProgress from './RunProgress.svelte';
  import Sweep from './Sweep.svelte';
  import TaskTable from '../checkup/TaskTable.svelte';
  import TransferTable from './TransferTable.svelte';
  import Unfinished from './Unfinished.svelte';
  import Verdicts from './Verdicts.svelte';

  /** A lesson puts `heading` in place of the title, and shows the figure before the words. */
  const { view, heading }: { view: ResultView; heading?: Snippet } = $props();

  const PARTS = ['Summary', 'Figures', 'Items', 'Details', 'Export'] as const;

  const { id, report, saved } = $derived(view);
  const { study } = $derived(report);
  const rest = $derived(restOfPaperTable(study));
  const { isRunning } = $derived(run);
  const isImported = $derived(saved !== undefined && isAllImported(saved.provenance));
  const hasSequence = $derived(report.isComplete && study.stages.length > 1);
  const mayMerge = $derived(!isImported && report.stages.every(({ rounding }) => rounding === study.precision));
  const [decision] = $derived(openQuestions(saved?.provenance.decisions));
  // Another result resets both of these, and a run resets the part.
  let part: (typeof PARTS)[number] = $derived((void [id, isRunning], 'Summary'));
  let query: ItemQuery | undefined = $derived((void id, undefined));
  let navigation = $state<HTMLElement>();

  const onpick: OnPick = (...place) => {
    if (!hasItems(report)) return;
    [query, part] = [queryFor(report, ...place), 'Items'];
    navigation?.focus();
  };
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
          {formatSize(study.stages.length, study.tasks.length)} · {isImported ? 'imported' : study.precision}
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
          <button aria-current={part === name ? 'page' : undefined} onclick={() => (part = name)}>{name}</button>
        {/each}
      </nav>
    {/if}

    {#if part === 'Summary'}
      {#if report.checkup}<CheckupLead checkup={report.checkup} />{/if}
      {#if isRunning}
        {#if report.checkup}<Verdicts {report} {onpick} />{/if}
      {:else}
        {#if heading}<Figures {report} {onpick} isLeadOnly />{/if}
        <Verdicts {report} {onpick} />
        {#if saved && isImported}<Reading {study} {saved} />{/if}
        {#if !heading && hasSequence && !isCheckup(study)}<Figures {report} {onpick} isLeadOnly />{/if}
      {/if}
      {#if report.transfer}<TransferTable {report} />{/if}
      {#if isCheckup(study)}
        <TaskTable {report} onpick={isRunning ? undefined : onpick} />
      {:else}
        <Matrix {report} activity={run.progress?.activity} onpick={isRunning ? undefined : onpick} />
      {/if}
      <Notice text={report.warnings} />
      {#if !isRunning && hasSequence && mayMerge}<Sweep {study} />{/if}
    {:else if part === 'Figures'}
      <Figures {report} {onpick} />
    {:else if part === 'Items'}
      <Items
        {report}
        query={query ?? queryFor(report, study.stages.length - 1, undefined, 0)}
        onquery={(next) => (query = next)}
      />
    {:else if saved && part === 'Details'}
      <div class="sections"><Details {report} provenance={saved.provenance} /></div>
    {:else if saved}
      <div class="sections"><Exports {report} methods={saved.methods} /></div>
    {/if}
  {/if}
</div>

<style>
  h1 {
    font-size: 1.5rem;
  }
  nav {
    display: flex;
    border-bottom: 1px solid var(--rule);
  }
  nav button {
    padding: 0 clamp(0.3rem, 1.5vw, 0.9rem);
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
