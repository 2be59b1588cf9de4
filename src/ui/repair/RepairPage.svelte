<script lang="ts">
  import { untrack } from 'svelte';
  import { titleOf } from '../../study/study';
  import type { RepairUpdate } from '../../worker/repairs';
  import Fold from '../parts/Fold.svelte';
  import Notice from '../parts/Notice.svelte';
  import ProgressCard from '../parts/ProgressCard.svelte';
  import { drops } from '../state/drops.svelte';
  import type { Repairing } from '../state/repair.svelte';
  import Ending from './Ending.svelte';
  import Setup from './Setup.svelte';
  import Trials from './Trials.svelte';

  /** `back` is the address of the report. */
  const { repair, back }: { repair: Repairing; back: string } = $props();

  const STEPS: Record<RepairUpdate['step'], string> = {
    checking: 'Step 1 of 3: finding what was learned and what was forgotten',
    searching: 'Step 2 of 3: trying candidates',
    confirming: 'Step 3 of 3: confirming the best one on items that it never saw',
  };

  const { view, choices, isRunning, progress, ending, trials } = $derived(repair);
  const { study } = $derived(view.report);
  const { stage: chosen, train } = $derived(choices);
  const stage = $derived(ending?.stage ?? chosen);
  let heading: HTMLElement;

  $effect(() => {
    void [chosen, train, drops.ended];
    if (!isRunning) untrack(() => void repair.checkFiles());
  });
  // The button that was pressed is gone by then, and a keyboard should go on from the top.
  $effect(() => (void isRunning, heading.focus()));
</script>

<div class="stack loose narrow">
  <div>
    <h1 tabindex="-1" bind:this={heading}>Repair "{stage}"</h1>
    <p class="quiet">
      {titleOf(study)}
      {#if !isRunning}· <a href={back}>Back to the report</a>{/if}
    </p>
  </div>

  {#if isRunning}
    <h2 aria-live="polite">{STEPS[progress?.step ?? 'checking']}</h2>
    <ProgressCard
      label="Progress of this part of the repair"
      sentence={progress?.sentence ?? 'Starting…'}
      share={progress?.share}
      onstop={() => repair.stop()}
    />
  {:else if ending && ending.outcome !== 'stopped'}
    <Ending {repair} {ending} />
  {:else}
    <Notice text={ending?.summary.join(' ')} />
    <Setup {repair} />
  {/if}
  <Notice text={repair.notices} />
  {#if trials.length > 0 || progress?.step === 'searching'}
    <Trials {trials} base={study.stages[0]!.name} tuned={stage} />
  {/if}
  {#if ending && ending.outcome !== 'stopped'}
    <Fold title="Repair again" aside="with other choices"><Setup {repair} /></Fold>
  {/if}
</div>

<style>
  h2 {
    font-size: 1rem;
  }
</style>
