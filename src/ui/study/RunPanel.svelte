<script lang="ts">
  import { sum } from '../../common/numbers';
  import { describeForecast } from '../../run/progress';
  import { count, list, size } from '../../common/words';
  import { isAllServed } from '../../study/endpoints';
  import Needs from '../parts/Needs.svelte';
  import Notice from '../parts/Notice.svelte';
  import Remedies from '../parts/Remedies.svelte';
  import { draft } from '../state/draft.svelte';
  import { runSuite } from '../state/editing';
  import { run } from '../state/run.svelte';
  import { servers } from '../state/servers.svelte';
  import { timing } from '../state/timing.svelte';
  import { worker } from '../state/worker.svelte';
  import Explained from '../terms/Explained.svelte';
  import ServerConnection from './ServerConnection.svelte';
  import TimeBudget from './TimeBudget.svelte';

  let isBudgeting = $state(false);

  const { preview, isRunning } = $derived(run);
  const { stages, tasks } = $derived(draft.study);
  const { forecast } = $derived(timing);
  /** The everyday suite then stands in for them. */
  const lacksTasks = $derived(tasks.length === 0 && !preview?.needs.length && stages.every(({ outputs }) => !outputs));
  const localDevice = $derived(
    worker.device === 'webgpu'
      ? 'on the GPU (WebGPU)'
      : 'SharedArrayBuffer' in globalThis
        ? 'on the processor (WASM)'
        : 'on one core (WASM), since this browser gives the site no shared memory',
  );
  const isServed = $derived(servers.endpoints.length > 0);
  const device = $derived(
    isAllServed(draft.study) ? 'on a server' : `${localDevice}${isServed ? ' and on a server' : ''}`,
  );
  const mayRun = $derived(
    stages.length > 0 && !preview?.awaitsServer && (!preview || preview.plan !== undefined || lacksTasks),
  );
  const mayFit = $derived(mayRun && !isServed && !lacksTasks && !isRunning && stages.some(({ outputs }) => !outputs));

  $effect(() => {
    // While stages are being hashed, the work is not known and the device is not idle.
    if (preview?.plan?.itemsLeft && !preview.plan.isUpperBound) void timing.askForecast();
  });

  function isBase(reference: string): boolean {
    return stages.some(({ model, adapters }) => model === reference && adapters?.length);
  }
</script>

<section class="card marked stack" aria-label="Before the run">
  <!-- Run comes first, so that it stays under the pointer while a click's edit changes the text. -->
  <div class="row ends actions">
    {#if isRunning}
      <button onclick={() => run.stop()}>Stop</button>
    {:else}
      <button class="primary" disabled={!mayRun} onclick={() => (lacksTasks ? runSuite() : run.startOnceChecked())}>
        Run
      </button>
    {/if}
    {#if preview?.fault}<button onclick={() => run.checkAfter(async () => {})}>Check again</button>{/if}
    {#if mayFit}
      <button class="link" aria-expanded={isBudgeting} onclick={() => (isBudgeting = !isBudgeting)}>
        Time budget
      </button>
    {/if}
  </div>

  {#if mayFit && isBudgeting}<TimeBudget />{/if}

  <div class="stack tight" aria-live="polite">
    {#if isRunning}
      <p><strong>Starting…</strong></p>
    {:else if stages.length === 0}
      <p>Add two or more stages to begin.</p>
    {:else if preview?.awaitsServer}
      <p><strong>Connect to the study’s {servers.endpoints.length > 1 ? 'servers' : 'server'} to go on.</strong></p>
    {:else if lacksTasks}
      <p><Explained text="With no task of your own, the run checks the everyday abilities." /></p>
    {:else if !preview}
      <p>Checking the checkpoints and the data…</p>
    {:else if preview.needs.length > 0}
      <p><strong>The study needs these.</strong> Drop them, or a folder that holds them, anywhere on the page.</p>
    {:else if preview.plan}
      {const { items, itemsLeft, isUpperBound, downloads } = $derived(preview.plan)}
      {#if itemsLeft === 0 || forecast === null}
        <p><strong>{itemsLeft > 0 ? 'Ready to run' : `All ${count(items, 'item')} are scored already`}.</strong></p>
      {:else if forecast === undefined}
        <p>Working out how long the run will take…</p>
      {:else}
        <p>
          <strong>
            <time datetime="PT{forecast.toFixed(1)}S">{describeForecast(forecast, downloads.length > 0)}</time>
          </strong>
        </p>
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
      <p><strong>This must be fixed first.</strong></p>
    {/if}
  </div>
  {#each isRunning ? [] : servers.endpoints as endpoint (endpoint)}<ServerConnection {endpoint} />{/each}
  {#if preview && !isRunning}
    {#if preview.needs.length > 0}<Needs needs={preview.needs} />{/if}
    <Notice isFault text={preview.fault || preview.plan?.faults} />
    {#each preview.needs.filter(({ reference }) => isBase(reference)) as { reference } (reference)}
      <p class="quiet">{reference} is the adapters’ base. A copy on the Hub will do too.</p>
      <Remedies remedy={{ model: reference }} />
    {/each}
    {#if preview.remedy}<Remedies remedy={preview.remedy} />{/if}
    <Notice
      text={preview.changed.map((name) => `${name} is not what it was in the last run, so its part is computed anew.`)}
    />
  {/if}
</section>

<style>
  @media (min-width: 60rem) {
    section {
      position: sticky;
      top: 1rem;
    }
  }
  .actions {
    font-size: 0.875rem;
  }
  section :global(button) {
    height: auto;
    min-height: 2.25rem;
    white-space: normal;
  }
  section .primary {
    min-width: 8rem;
    min-height: 2.6rem;
  }
</style>
