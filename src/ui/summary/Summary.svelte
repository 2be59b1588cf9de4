<script lang="ts">
  import { count } from '../../common/words';
  import { leadOf } from '../../report/lead';
  import { faultsOf } from '../../report/report';
  import { settlingItems, settlingLimits, verdictsOf } from '../../report/verdicts/verdicts';
  import type { ResultView } from '../../report/view';
  import { isAllImported } from '../../result/result';
  import type { Study } from '../../study/study';
  import Fold from '../parts/Fold.svelte';
  import Notice from '../parts/Notice.svelte';
  import Figures from '../result/Figures.svelte';
  import type { OnPick } from '../result/picking';
  import Scores from '../scores/Scores.svelte';
  import { extendResult } from '../state/editing';
  import { run } from '../state/run.svelte';
  import Highlights from './Highlights.svelte';
  import Lead from './Lead.svelte';
  import Reading from './Reading.svelte';
  import RepairOffer from './RepairOffer.svelte';
  import Sweep from './Sweep.svelte';
  import Verdicts from './Verdicts.svelte';

  const { view, onpick }: { view: ResultView; onpick: OnPick } = $props();

  const { report, saved } = $derived(view);
  const { study, checkup } = $derived(report);
  const sentences = $derived(leadOf(report));
  /** Until then there is no answer to lead with, and the scores are shown as they come in. */
  const isSettled = $derived(!run.isRunning && report.isComplete && sentences.length > 0);
  const isImported = $derived(saved !== undefined && isAllImported(saved.provenance));
  const mayMerge = $derived(
    !isImported && report.stages.every(({ rounding, ggufType }) => !ggufType && rounding === study.precision),
  );
  const more = $derived(checkup ? 0 : settlingItems(report));

  function withMoreItems(draft: Study): Study {
    const limits = settlingLimits(report);
    const tasks = draft.tasks.map((task, position) => ({ ...task, limit: limits.get(position) ?? task.limit }));
    return { ...draft, tasks };
  }
</script>

{#if sentences.length > 0}<Lead {sentences} {checkup} />{/if}
{#if isSettled && saved}<RepairOffer repairable={saved.repairable} />{/if}
{#if !run.isRunning}<Notice text={[...faultsOf(report), ...report.gaps]} />{/if}
{#if isSettled}
  {#if more > 0}
    <p class="row">
      <button onclick={() => extendResult(withMoreItems)}>Score {count(more, 'more item')}</button>
      <span class="quiet">Some changes are still too small to tell from noise.</span>
    </p>
  {/if}
  <Figures {report} {onpick} isLeadOnly />
  {#if saved?.highlights.length}<Highlights {report} highlights={saved.highlights} {onpick} />{/if}
{:else}
  <Scores {report} activity={run.progress?.activity} onpick={run.isRunning ? undefined : onpick} />
{/if}
{#if saved && isImported}<Reading {study} {saved} />{/if}
<Notice text={report.warnings} />
{#if sentences.length > 0}
  <div>
    {#if verdictsOf(report).length > 0}
      <Fold title="Every verdict" aside="with its figures and its test"><Verdicts {report} {onpick} /></Fold>{/if}
    {#if isSettled && mayMerge}
      <Fold title="Find a mix that keeps more" aside="by merging two stages"><Sweep {study} /></Fold>
    {/if}
  </div>
{/if}
