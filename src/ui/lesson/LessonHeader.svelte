<script lang="ts">
  import { size } from '../../common/words';
  import { isControlled } from '../../site/control';
  import RunProgress from '../result/RunProgress.svelte';
  import { lessonAddress, resultAddress } from '../state/address';
  import type { Lesson } from '../state/lesson.svelte';

  const { lesson }: { lesson: Lesson } = $props();

  const { walk, work, own, agreement, missingBytes } = $derived(lesson);
  const { study } = $derived(walk.cuts.all!.view.report);

  $effect(() => void (isControlled() && !work && lesson.countMissingBytes()));

  function run(): void {
    location.hash = lessonAddress(walk.lesson, 'run');
    void lesson.run();
  }
</script>

<div class="row top">
  <div class="words">
    <h1>{walk.title}</h1>
    <p>{walk.lead}</p>
  </div>
  <div class="stack tight action">
    <button class="primary" disabled={work !== undefined} onclick={run}>Run it on this machine</button>
    <p class="quiet small">{walk.download}</p>
    {#if isControlled()}
      <div class="row quiet small offline">
        {#if missingBytes && work === 'keep'}
          <progress class="fill" value={lesson.keptBytes} max={missingBytes} aria-label="Keeping it for offline use"
          ></progress>
          <button class="link" onclick={() => lesson.stop()}>Stop</button>
        {:else if missingBytes}
          <button class="link" disabled={work !== undefined} onclick={() => lesson.keepOffline()}>
            Keep for offline use ({size(missingBytes)})
          </button>
        {:else if missingBytes === 0}
          <span role="status"><span aria-hidden="true">✓</span> Kept for offline use</span>
        {/if}
      </div>
    {/if}
  </div>
</div>

{#if work && work !== 'keep'}
  <RunProgress
    study={work === 'run' ? study : { ...study, tasks: [{ ...study.tasks[0]!, name: 'your text' }] }}
    progress={lesson.progress}
    onstop={() => lesson.stop()}
  />
{:else if own && agreement}
  <p class={['card', agreement.isSame ? 'marked' : 'worse']} role="status">
    <span aria-hidden="true">{agreement.isSame ? '✓' : '!'}</span>
    {agreement.text}
    <a href={resultAddress(own.id)}>Open this run’s report</a>
  </p>
{:else if own}
  <p class="card" role="status">This run is not finished. Its work is kept, so the button goes on from there.</p>
{/if}

<style>
  .top {
    gap: 0.75rem 2.5rem;
  }
  .words {
    flex: 999 1 26rem;
  }
  h1 {
    margin-bottom: 0.25rem;
    font-size: 1.5rem;
  }
  .action {
    flex: 1 1 22rem;
  }
  .action p {
    line-height: 1.35;
  }
  .offline {
    min-height: 1.5rem;
  }
  .worse {
    border-color: var(--loss);
    background: var(--loss-wash);
  }
  .card span {
    margin-right: 0.25rem;
    font-weight: 700;
  }
</style>
