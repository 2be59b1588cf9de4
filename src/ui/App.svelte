<script lang="ts">
  import { LESSON_NAMES } from '../lessons/names';
  import { titleOf } from '../study/study';
  import { lessonAddress, STORAGE_ADDRESS, STUDY_ADDRESS } from './address';
  import LessonPage from './lesson/LessonPage.svelte';
  import LinkOffer from './link/LinkOffer.svelte';
  import DropOverlay from './parts/DropOverlay.svelte';
  import Notice from './parts/Notice.svelte';
  import StorageNotice from './parts/StorageNotice.svelte';
  import WorkerFailure from './parts/WorkerFailure.svelte';
  import ResultPage from './result/ResultPage.svelte';
  import StoragePage from './storage/StoragePage.svelte';
  import StudyPage from './study/StudyPage.svelte';
  import type { Workbench } from './workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const progress = $derived(bench.progress ?? bench.classroom?.progress);
  const percent = $derived(progress ? `${Math.floor(progress.share * 100)}% · ` : '');

  /** A table that is pasted anywhere but in a field. */
  function paste({ target, clipboardData }: ClipboardEvent): void {
    const text = clipboardData?.getData('text/plain') ?? '';
    const isInField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (!isInField && !bench.isBusy && text.trim().includes('\n')) void bench.paste(text);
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
    {#if bench.isBusy}
      <span class="quiet">Runs on this machine. Nothing is uploaded.</span>
    {:else if !bench.worker.failure}
      <nav class="row" aria-label="Ebbline">
        {#each LESSON_NAMES as lesson (lesson)}
          <a href={lessonAddress({ lesson })} aria-current={bench.classroom?.walk.lesson === lesson && 'page'}>
            Lesson: {lesson}
          </a>
        {/each}
        <a href={STUDY_ADDRESS} aria-current={!bench.view && !bench.aside && 'page'}>Your study and results</a>
        <a href={STORAGE_ADDRESS} aria-current={bench.aside?.kind === 'storage' && 'page'}>Storage and Hub</a>
      </nav>
    {/if}
  </header>

  <StorageNotice worker={bench.worker} />

  {#if bench.messages.length > 0}
    <div class="messages">
      <Notice kind="fault" texts={bench.messages} ondismiss={() => (bench.messages = [])} />
    </div>
  {/if}

  <main>
    {#if bench.worker.failure}
      <WorkerFailure failure={bench.worker.failure} />
    {:else if bench.aside?.kind === 'link'}
      <LinkOffer {bench} study={bench.aside.study} />
    {:else if bench.aside}
      <StoragePage {bench} />
    {:else if bench.classroom && bench.view}
      {#key bench.classroom}<LessonPage {bench} classroom={bench.classroom} view={bench.view} />{/key}
    {:else if bench.view}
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
  nav {
    gap: 0.25rem 1.25rem;
    font-size: 0.9375rem;
  }
  nav a {
    color: var(--quiet);
    text-decoration: none;
  }
  nav a:hover,
  nav [aria-current='page'] {
    color: var(--ink);
    text-decoration: underline 2px var(--accent);
    text-underline-offset: 0.45em;
  }
  .messages {
    position: sticky;
    top: 0.5rem;
    z-index: 2;
  }
</style>
