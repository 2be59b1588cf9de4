<script lang="ts">
  import { LESSON_NAMES } from '../lessons/names';
  import { titleOf } from '../study/study';
  import type { StorageTrouble } from '../worker/stores';
  import LessonPage from './lesson/LessonPage.svelte';
  import DropOverlay from './parts/DropOverlay.svelte';
  import Notice from './parts/Notice.svelte';
  import ResultPage from './result/ResultPage.svelte';
  import { lessonAddress, STORAGE_ADDRESS, STUDY_ADDRESS } from './state/address';
  import { pasteMatrix } from './state/drops.svelte';
  import { messages } from './state/messages.svelte';
  import { followAddress, ready } from './state/navigation';
  import { page } from './state/page.svelte';
  import { run } from './state/run.svelte';
  import { watchSite } from './state/site.svelte';
  import { worker } from './state/worker.svelte';
  import StoragePage from './storage/StoragePage.svelte';
  import LinkOffer from './study/LinkOffer.svelte';
  import StudyPage from './study/StudyPage.svelte';

  const IN_MEMORY = 'All still works, but nothing outlasts this tab: use “Save result” for what you want to keep.';
  const TROUBLES: Record<StorageTrouble, string> = {
    refused: `This browser does not let Ebbline store anything. ${IN_MEMORY}`,
    newer: `A newer release of Ebbline wrote this browser’s storage, so it is left untouched. Update Ebbline to see it again. ${IN_MEMORY}`,
    blocked: 'Waiting for another tab, in which an older release of Ebbline is running. Let it finish, or close it.',
    cleared:
      'The browser has cleared Ebbline’s storage, and earlier results with it. Use “Save result” for the one on show. Anything else is fetched, computed or asked for again.',
    unsaved:
      'Your latest change could not be stored, and lasts only while this tab is open. Save it as a file, or look under “Storage and Hub”.',
  };
  const MISSING_PART = {
    replaced: 'Ebbline has been updated since this tab was opened. Reload the page to go on. Finished work is kept.',
    offline: 'This needs a part of Ebbline that is not kept for offline use. Reload the page when you are online.',
  };

  const { content, view, lesson } = $derived(page);
  const progress = $derived(run.progress ?? lesson?.progress);
  const percent = $derived(progress ? `${Math.floor(progress.share * 100)}% · ` : '');
  const trouble = $derived(worker.storageTrouble && TROUBLES[worker.storageTrouble]);

  let isReady = $state(false);
  void ready.then(() => (isReady = true));

  let missingPart = $state<string>();
  watchSite((cause) => (missingPart = MISSING_PART[cause]));

  /** A table may be pasted anywhere but in a field. */
  function paste({ target, clipboardData }: ClipboardEvent): void {
    const text = clipboardData?.getData('text/plain') ?? '';
    const isInField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (!isInField && !run.isBusy && text.trim().includes('\n')) void pasteMatrix(text);
  }
</script>

<!-- No form is ever sent, since each is handled in the page. -->
<svelte:window onpopstate={followAddress} onpaste={paste} onsubmit={(event) => event.preventDefault()} />
<svelte:head><title>{view ? `${percent}${titleOf(view.report.study)} · Ebbline` : 'Ebbline'}</title></svelte:head>

<DropOverlay />

<div class="page stack">
  <header class="row ends">
    <span class="row brand"><img src="./icon.svg" alt="" width="26" height="26" />Ebbline</span>
    {#if run.isBusy}
      <span class="quiet">Runs on this machine. Nothing is uploaded.</span>
    {:else if !worker.failure}
      <nav class="row" aria-label="Ebbline">
        {#each LESSON_NAMES as name (name)}
          <a href={lessonAddress(name)} aria-current={lesson?.walk.lesson === name && 'page'}>Lesson: {name}</a>
        {/each}
        <a href={STUDY_ADDRESS} aria-current={content.kind === 'study' && 'page'}>Your study and results</a>
        <a href={STORAGE_ADDRESS} aria-current={content.kind === 'storage' && 'page'}>Storage and Hub</a>
      </nav>
    {/if}
  </header>

  <Notice text={trouble} ondismiss={() => (worker.storageTrouble = undefined)} />

  {#if missingPart || messages.texts.length > 0}
    <div class="stack snug pinned">
      <Notice text={missingPart} ondismiss={() => (missingPart = undefined)} />
      <Notice isFault text={messages.texts} ondismiss={() => (messages.texts = [])} />
    </div>
  {/if}

  <main>
    {#if worker.failure}
      <div class="stack narrow">
        <h1>Ebbline has stopped</h1>
        <Notice isFault text={worker.failure} />
        <p>Finished work is kept, and a run goes on from there after a reload.</p>
        <p><button class="primary" onclick={() => location.reload()}>Reload</button></p>
      </div>
    {:else if content.kind === 'link'}
      <LinkOffer study={content.study} />
    {:else if content.kind === 'storage'}
      <StoragePage />
    {:else if lesson && view}
      {#key lesson}<LessonPage {lesson} {view} />{/key}
    {:else if view}
      <ResultPage {view} />
    {:else if isReady}
      <StudyPage />
    {/if}
  </main>
</div>

<style>
  .page {
    max-width: 72rem;
    margin: 0 auto;
    padding: 1.25rem clamp(1rem, 4vw, 2rem) 5rem;
    gap: 1.75rem;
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
</style>
