<script lang="ts">
  import { DEVICE_NAMES } from '../../requests/engine';
  import Notice from '../parts/Notice.svelte';
  import { deviceTest } from '../state/device-test.svelte';

  const { isRunning, testing, report, failure } = $derived(deviceTest);

  let copying = $state('');

  async function copy(): Promise<void> {
    copying = await navigator.clipboard.writeText(report!).then(
      () => 'Copied.',
      () => 'This browser does not allow copying. Select the text below instead.',
    );
  }

  function start(): void {
    copying = '';
    void deviceTest.start();
  }
</script>

<section class="stack">
  <h1>Test this device</h1>
  <p>
    Ebbline checks that the processor and the GPU compute the right answers, and times each. This takes under a minute
    and downloads no model. Close other busy programs first, since runs will use whichever is faster.
  </p>
  <div class="row">
    <button class={{ primary: !report }} disabled={isRunning} onclick={start}>
      {report ? 'Test again' : 'Start the test'}
    </button>
    {#if report}<button class="primary" onclick={copy}>Copy</button>{/if}
    <p class="quiet" aria-live="polite">{isRunning ? `Testing ${DEVICE_NAMES[testing]}…` : copying}</p>
  </div>
  <Notice isFault text={failure} />
  {#if report}
    <section class="card" aria-label="The report">
      <pre>{#each report.split('\n') as line, index (index)}<span
            class={{ detail: line.startsWith(' '), bad: line.includes('FAILED') }}>{line.trim() || ' '}</span
          >{/each}</pre>
    </section>
    <p class="quiet">Paste this into a bug report. It names your browser and your GPU, and none of your files.</p>
  {/if}
</section>

<style>
  section {
    max-width: 48rem;
  }
  pre {
    margin: 0;
    font-size: 0.8125rem;
    line-height: 1.55;
    white-space: pre-wrap;
  }
  span {
    display: block;
  }
  .detail {
    padding-left: 4ch;
    text-indent: -2ch;
  }
</style>
