<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { DeviceKind } from '../../requests/engine';
  import { isOfflinePossible } from '../../site/offline';
  import { addressOf, lessonAddress } from '../address';
  import RunProgress from '../result/RunProgress.svelte';
  import type { Classroom } from './classroom.svelte';
  import KeepOffline from './KeepOffline.svelte';

  const { classroom, device, children }: { classroom: Classroom; device: DeviceKind; children: Snippet } = $props();

  const { walk, work, own, agreement } = $derived(classroom);
  const { study } = $derived(walk.cuts.all!.view.report);

  function run(): void {
    location.hash = lessonAddress({ lesson: walk.lesson, step: 'run' });
    void classroom.run();
  }
</script>

<div class="row top">
  <div class="words">{@render children()}</div>
  <div class="stack action">
    <button class="primary" disabled={work !== undefined} onclick={run}>Run it on this machine</button>
    <p class="quiet">{walk.download}</p>
    {#if isOfflinePossible()}<KeepOffline {classroom} {device} />{/if}
  </div>
</div>

{#if work && work !== 'keep'}
  <RunProgress
    study={work === 'run' ? study : { ...study, tasks: [{ ...study.tasks[0]!, name: 'your text' }] }}
    progress={classroom.progress}
    onstop={() => classroom.stop()}
  />
{:else if own && agreement}
  <p class={['card', agreement.isSame ? 'same' : 'different']} role="status">
    <span aria-hidden="true">{agreement.isSame ? '✓' : '!'}</span>
    {agreement.text}
    <a href={addressOf(own.id)}>Open this run’s report</a>
  </p>
{:else if own}
  <p class="card" role="status">This run is not finished. Its work is kept, so the button goes on from there.</p>
{/if}

<style>
  .top {
    align-items: start;
    gap: 0.75rem 2.5rem;
  }
  .words {
    flex: 999 1 26rem;
  }
  .action {
    flex: 1 1 22rem;
    gap: 0.3rem;
  }
  .action p {
    font-size: 0.8125rem;
    line-height: 1.35;
  }
  .same {
    border-color: var(--accent);
  }
  .different {
    border-color: var(--loss);
    background: var(--loss-wash);
  }
  span {
    margin-right: 0.25rem;
    font-weight: 700;
  }
</style>
