<script lang="ts">
  import { titleOf } from '../study/study';
  import DropOverlay from './parts/DropOverlay.svelte';
  import Notice from './parts/Notice.svelte';
  import ResultPage from './result/ResultPage.svelte';
  import StudyPage from './study/StudyPage.svelte';
  import type { Workbench } from './workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const percent = $derived(bench.progress ? `${Math.floor(bench.progress.share * 100)}% · ` : '');

  /** A table that is pasted anywhere but in a field. */
  function paste({ target, clipboardData }: ClipboardEvent): void {
    const text = clipboardData?.getData('text/plain') ?? '';
    const isInField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (!isInField && bench.phase !== 'running' && text.trim().includes('\n')) void bench.paste(text);
  }
</script>

<svelte:window onpopstate={() => bench.followAddress()} onpaste={paste} />
<svelte:head>
  <title>{bench.view ? `${percent}${titleOf(bench.view.report.study)} · Ebbline` : 'Ebbline'}</title>
</svelte:head>

<DropOverlay ondrop={(files) => bench.drop(files)} />

<div class="page stack">
  <header class="row ends">
    <span class="row brand"><img src="./icon.svg" alt="" width="26" height="26" />Ebbline</span>
    {#if bench.view && bench.phase !== 'running'}
      <button class="plain" onclick={() => bench.open()}>← Study and earlier results</button>
    {:else}
      <span class="quiet">Runs on this machine. Nothing is uploaded.</span>
    {/if}
  </header>

  {#if bench.messages.length > 0}
    <div class="messages">
      <Notice kind="fault" texts={bench.messages} ondismiss={() => (bench.messages = [])} />
    </div>
  {/if}

  <main>
    {#if bench.view}
      <ResultPage {bench} view={bench.view} />
    {:else if bench.isReady}
      <StudyPage {bench} />
    {/if}
  </main>
</div>

<style>
  .page {
    --gap: 1.75rem;
    max-width: 72rem;
    margin: 0 auto;
    padding: 1.25rem clamp(1rem, 4vw, 2rem) 5rem;
  }
  .page > * {
    --gap: 0.75rem;
  }
  header {
    min-height: 2.25rem;
  }
  .brand {
    gap: 0.55rem;
    font-size: 1.125rem;
    font-weight: 650;
  }
  .messages {
    position: sticky;
    top: 0.5rem;
    z-index: 2;
  }
</style>
