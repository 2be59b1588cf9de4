<script lang="ts">
  import type { Snippet } from 'svelte';
  import { addressOf, lessonAddress } from '../address';
  import RunProgress from '../result/RunProgress.svelte';
  import type { Classroom } from './classroom.svelte';

  const { classroom, children }: { classroom: Classroom; children: Snippet } = $props();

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
  </div>
</div>

{#if work}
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
