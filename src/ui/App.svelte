<script lang="ts">
  import { MISS_SENTENCES } from '../site/copies';
  import { titleOf } from '../study/study';
  import type { StorageTrouble } from '../worker/stores';
  import HomePage from './home/HomePage.svelte';
  import LessonPage from './lesson/LessonPage.svelte';
  import DropOverlay from './parts/DropOverlay.svelte';
  import Notice from './parts/Notice.svelte';
  import ResultPage from './result/ResultPage.svelte';
  import { DEVICE_ADDRESS, HOME_ADDRESS, lessonAddress, STORAGE_ADDRESS, STUDY_ADDRESS } from './state/address';
  import { pasteMatrix } from './state/drops.svelte';
  import { messages } from './state/messages.svelte';
  import { followAddress, ready } from './state/navigation';
  import { page } from './state/page.svelte';
  import { run } from './state/run.svelte';
  import { servers } from './state/servers.svelte';
  import { watchSite } from './state/site.svelte';
  import { worker } from './state/worker.svelte';
  import LinkOffer from './study/LinkOffer.svelte';
  import StudyPage from './study/StudyPage.svelte';
  import Tip from './terms/Tip.svelte';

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

  const { content, view, lesson } = $derived(page);
  const progress = $derived(run.progress ?? lesson?.progress);
  const percent = $derived(progress ? `${Math.floor(progress.share * 100)}% · ` : '');
  const troubles = $derived([...worker.storageTroubles].map((trouble) => TROUBLES[trouble]));

  let isReady = $state(false);
  void ready.then(() => (isReady = true));

  let missingPart = $state<string>();
  watchSite((cause) => (missingPart = MISS_SENTENCES[cause]));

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

<div class="page">
  <header class="row ends">
    <!-- Leaving the page would stop a lesson's run. -->
    <a class="line brand" href={run.isBusy ? undefined : HOME_ADDRESS}>
      <img src="./icon.svg" alt="" width="26" height="26" />Ebbline
    </a>
    {#if !run.isBusy && !worker.failure}
      <nav class="line" aria-label="Ebbline">
        <a href={lessonAddress(lesson?.walk.lesson ?? 'pictures')} aria-current={lesson && 'page'}>Learn</a>
        <a href={STUDY_ADDRESS} aria-current={isReady && content.kind === 'study' && 'page'}>Your study and results</a>
      </nav>
    {/if}
  </header>

  <Notice text={troubles} ondismiss={() => worker.storageTroubles.clear()} />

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
    {:else if content.kind === 'home'}
      <HomePage />
    {:else if content.kind === 'link'}
      <LinkOffer study={content.study} />
    {:else if content.kind === 'storage'}
      {#await import('./storage/StoragePage.svelte') then { default: StoragePage }}<StoragePage />{/await}
    {:else if content.kind === 'device'}
      {#await import('./device/DevicePage.svelte') then { default: DevicePage }}<DevicePage />{/await}
    {:else if content.kind === 'repair'}
      {#await import('./repair/RepairPage.svelte') then { default: RepairPage }}
        <RepairPage repair={content.repair} back={content.back} />
      {/await}
    {:else if content.kind === 'playground'}
      {#await import('./playground/PlaygroundPage.svelte') then { default: PlaygroundPage }}
        <PlaygroundPage playground={content.playground} />
      {/await}
    {:else if lesson && view}
      {#key lesson}<LessonPage {lesson} {view} />{/key}
    {:else if view}
      <ResultPage {view} />
    {:else if isReady}
      <StudyPage />
    {/if}
    <Tip />
  </main>

  <footer class="row ends quiet">
    <p>Ebbline runs on this machine. {servers.uploads}</p>
    {#if !run.isBusy && !worker.failure}
      <p class="line loose">
        <a href={DEVICE_ADDRESS}>Test this device</a> <a href={STORAGE_ADDRESS}>Storage and Hub</a>
      </p>
    {/if}
  </footer>
</div>

<style>
  .page {
    display: flex;
    flex-direction: column;
    max-width: 72rem;
    min-height: 100vh;
    margin: 0 auto;
    padding: clamp(0.6rem, 2vw, 1.25rem) clamp(1rem, 4vw, 2rem);
    gap: clamp(0.9rem, 2.5vw, 1.75rem);
  }
  header {
    min-height: 2.25rem;
  }
  main {
    flex: 1;
    padding-bottom: 1.5rem;
  }
  footer {
    padding-top: 0.9rem;
    border-top: 1px solid var(--rule);
  }
  .brand {
    gap: 0.55rem;
    color: var(--ink);
    font-size: 1.125rem;
    font-weight: 650;
    text-decoration: none;
  }
  nav {
    gap: clamp(0.8rem, 2.5vw, 1.5rem);
    font-size: clamp(0.85rem, 2vw, 0.9375rem);
  }
  nav a {
    color: var(--quiet);
    text-decoration: none;
  }
  nav a:hover,
  nav [aria-current='page'] {
    color: var(--ink);
    text-decoration: underline;
    text-decoration-color: var(--accent);
    text-decoration-thickness: 2px;
    text-underline-offset: 0.45em;
  }
</style>
