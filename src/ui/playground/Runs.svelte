<script lang="ts">
  import { methodLabel, orderLabel, type Settings } from '../../playground/settings';
  import type { RunView } from '../../playground/view';
  import { formatValue } from '../../report/wording';
  import LinkButton from '../parts/LinkButton.svelte';
  import { linkTo } from '../state/address';
  import { addressOf, isFinished, stepsOf, type Playing } from '../state/playground.svelte';
  import Explained from '../terms/Explained.svelte';
  import Curves, { topOf } from './Curves.svelte';
  import { lesserSettings } from './words';

  const { playground, onshow }: { playground: Playing; onshow: () => void } = $props();

  const { runs } = $derived(playground);
  const top = $derived(topOf(runs.flatMap(({ points }) => points)));
  let heading: HTMLElement;

  const phrasesOf = (settings: Settings): string[] => [orderLabel(settings.order), ...lesserSettings(settings)];
  const shared = $derived(
    runs
      .map(({ settings }) => phrasesOf(settings))
      .reduce((kept, own) => kept.filter((phrase) => own.includes(phrase)), runs[0] ? phrasesOf(runs[0].settings) : []),
  );

  function show(run: RunView): void {
    playground.show(run);
    onshow();
  }

  function remove(run: RunView): void {
    heading.focus();
    void playground.remove(run);
  }
</script>

<section class="stack" aria-labelledby="runs">
  <h2 id="runs" tabindex="-1" bind:this={heading}>Your runs</h2>
  <p class="quiet">
    {#if runs.length === 0}
      Each run that you train stands here, beside the others.
    {:else}
      {#if shared.length > 0}{runs.length > 1 ? 'Shared settings' : 'Settings'}: {shared.join(', ')}.{/if}
      A reload clears this list, but the reports stay under “Your study and results”.
    {/if}
  </p>
  {#if runs.length > 0}
    <ul>
      {#each runs as run (run.id)}
        {const { id, settings, points } = $derived(run)}
        {const { average, forgetting, floor } = $derived(run.stages.at(-1)!)}
        <li
          class={['card', { marked: run === playground.run }]}
          aria-label="Run {id}"
          aria-current={run === playground.run}
        >
          <div>
            <div class="line tight">
              <h3 class="fill">Run {id}: {methodLabel(settings)}</h3>
              <button class="link" aria-label="Show run {id}" onclick={() => show(run)}>Show</button>
              <button class="plain" aria-label="Remove run {id}" title="Remove" onclick={() => remove(run)}>✕</button>
            </div>
            <p class="quiet small">
              {phrasesOf(settings)
                .filter((phrase) => !shared.includes(phrase))
                .join(', ')}
            </p>
          </div>
          <Curves {settings} {points} {top} height={96} isSmall />
          <p class="row numbers quiet metrics">
            {#if isFinished(run)}
              <span><Explained text="A_t" /> <b>{formatValue(average)}</b></span>
              <span><Explained text="F_t" /> <b>{formatValue(forgetting)}</b></span>
              {#if floor !== null}<span><Explained text="noise ≤ {formatValue(floor)}" /></span>{/if}
            {:else}
              At step {run.step} of {stepsOf(settings)}
            {/if}
          </p>
          <div class="row tight actions">
            {#if isFinished(run)}
              <button onclick={() => playground.openReport(run)}>Open its report</button>
              <button onclick={() => playground.saveAdapters(run)}>Save adapters</button>
            {/if}
            <LinkButton label="Copy link" make={async () => linkTo(addressOf(settings))} />
          </div>
        </li>
      {/each}
    </ul>
  {/if}
</section>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr));
    gap: 0.75rem;
  }
  /* The curves and the numbers of neighbours line up. */
  li {
    display: grid;
    grid-row: span 4;
    grid-template: subgrid / minmax(0, 1fr);
    gap: 0.4rem;
    padding: 0.6rem 0.75rem 0.75rem;
  }
  h3 {
    font-size: 0.9375rem;
  }
  .link {
    font-size: 0.875rem;
  }
  .plain {
    height: 1.75rem;
  }
  .metrics {
    align-items: baseline;
    column-gap: 1.1rem;
  }
  b {
    color: var(--ink);
    font-size: 1.125rem;
  }
  .actions {
    align-content: start;
    gap: 0.25rem;
  }
  .actions :global(button) {
    height: 1.9rem;
    min-height: 0;
    padding: 0 0.4rem;
    font-size: 0.8125rem;
    font-weight: 400;
  }
</style>
