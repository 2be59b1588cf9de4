<script lang="ts">
  import { sum } from '../../common/numbers';
  import { describeForecast } from '../../run/progress';
  import { count, list, size } from '../../common/words';
  import Needs from '../parts/Needs.svelte';
  import Notice from '../parts/Notice.svelte';
  import Remedies from '../parts/Remedies.svelte';
  import type { Workbench } from '../workbench.svelte';
  import TimeBudget from './TimeBudget.svelte';

  const { bench }: { bench: Workbench } = $props();

  let isBudgeting = $state(false);

  const { preview, draft } = $derived(bench);
  const isRunning = $derived(bench.phase === 'running');
  const lacking = $derived([
    ...(draft.stages.length === 0 ? ['two or more stages'] : []),
    ...(draft.tasks.length === 0 ? ['a task'] : []),
  ]);
  const device = $derived(
    bench.device === 'webgpu'
      ? 'on the GPU (WebGPU)'
      : crossOriginIsolated
        ? 'on the processor (WASM)'
        : 'on one core (WASM), since this site is not served with cross-origin isolation',
  );
  const mayFit = $derived(
    !isRunning &&
      lacking.length === 0 &&
      (!preview || preview.plan !== undefined) &&
      draft.stages.some(({ outputs }) => !outputs),
  );

  $effect(() => {
    // While stages are being hashed, the work is not known and the device is not idle.
    if (preview?.plan?.itemsLeft && !preview.plan.isUpperBound) void bench.timing.askForecast(preview);
  });

  function isBase(reference: string): boolean {
    return draft.stages.some(({ model, adapters }) => model === reference && adapters?.length);
  }
</script>

<section class="card stack" aria-label="Before the run">
  <div class="run">
    <div class="stack" aria-live="polite">
      {#if isRunning}
        <p><strong>Starting…</strong></p>
      {:else if lacking.length > 0}
        <p>Add {list(lacking)} to begin.</p>
      {:else if !preview}
        <p>Checking the checkpoints and the data…</p>
      {:else if preview.needs.length > 0}
        <p><strong>The study needs these.</strong> Drop them, or a folder that holds them, anywhere on the page.</p>
      {:else if preview.plan}
        {const { items, itemsLeft, isUpperBound, downloads } = $derived(preview.plan)}
        {#if itemsLeft > 0 && bench.timing.forecast !== null}
          <p>
            {#if bench.timing.forecast === undefined}
              Working out how long the run will take…
            {:else}
              <strong>
                <time datetime="PT{bench.timing.forecast.toFixed(1)}S">
                  {describeForecast(bench.timing.forecast, downloads.length > 0)}
                </time>
              </strong>
            {/if}
          </p>
        {:else}
          <p><strong>{itemsLeft > 0 ? 'Ready to run' : `All ${count(items, 'item')} are scored already`}.</strong></p>
        {/if}
        {#if downloads.length > 0}
          <p>
            <strong>{size(sum(downloads.map(({ bytes }) => bytes)))} will be downloaded:</strong>
            {list(downloads.map(({ model, bytes }) => `${model} (${size(bytes)})`))}.
          </p>
        {/if}
        <p class="quiet">
          {#if itemsLeft > 0}
            {isUpperBound ? 'Up to' : ''}
            {count(itemsLeft, 'item')} to score, {device}.
            {#if itemsLeft < items}The other {(items - itemsLeft).toLocaleString('en')} need no new work.{/if}
          {/if}
          {#if downloads.length === 0}Nothing needs downloading.{/if}
        </p>
      {:else}
        <p><strong>This must be mended first.</strong></p>
      {/if}
    </div>
    <div class="actions">
      {#if preview?.fault}<button onclick={() => bench.checkAgain()}>Check again</button>{/if}
      {#if mayFit}
        <button class="link" aria-expanded={isBudgeting} onclick={() => (isBudgeting = !isBudgeting)}>
          Time budget
        </button>
      {/if}
      {#if isRunning}
        <button onclick={() => bench.stop()}>Stop</button>
      {:else}
        <button
          class="primary"
          disabled={lacking.length > 0 || (preview && !preview.plan)}
          onclick={() => bench.runOnceChecked()}
        >
          Run
        </button>
      {/if}
    </div>
  </div>

  {#if mayFit && isBudgeting}<TimeBudget {bench} />{/if}

  {#if preview && !isRunning}
    {#if preview.needs.length > 0}<Needs {bench} needs={preview.needs} />{/if}
    <Notice kind="fault" texts={preview.fault ? [preview.fault] : (preview.plan?.faults ?? [])} />
    {#each preview.needs.filter(({ reference }) => isBase(reference)) as { reference } (reference)}
      <p class="quiet">{reference} is the adapters’ base. A copy on the Hub will do too.</p>
      <Remedies {bench} remedy={{ model: reference }} />
    {/each}
    {#if preview.remedy}<Remedies {bench} remedy={preview.remedy} />{/if}
    <Notice
      kind="warning"
      texts={preview.changed.map((name) => `${name} is not what it was in the last run, so its part is computed anew.`)}
    />
  {/if}
</section>

<style>
  section {
    position: sticky;
    bottom: 0.75rem;
    max-height: 45vh;
    overflow-y: auto;
    border-color: var(--accent);
    box-shadow: 0 4px 24px rgb(0 0 0 / 0.14);
  }
  .run {
    display: flex;
    align-items: center;
    min-height: 3rem;
    gap: 1rem;
  }
  .run .stack {
    flex: 1;
    gap: 0.1rem;
  }
  .actions {
    display: flex;
    align-items: center;
    gap: 0.35rem 1.25rem;
    font-size: 0.875rem;
  }
  @media (max-width: 36rem) {
    .actions {
      flex-direction: column-reverse;
    }
  }
</style>
