<!-- Stores what a run needs before a new deployment can remove it, and says why a part of the site is missing. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { lessonPath } from '../data/references';
  import { ROOT } from '../site/control';
  import { siteName, type Miss } from '../site/copies';
  import type { Part } from '../site/files';
  import { fileList, holdForRun, settleIn } from '../site/offline';
  import { dataReferences, folderReferences } from '../study/study';
  import Notice from './parts/Notice.svelte';
  import { draft } from './state/draft.svelte';
  import { page } from './state/page.svelte';
  import { run } from './state/run.svelte';
  import { worker } from './state/worker.svelte';

  const WORDS: Record<Miss['cause'], string> = {
    replaced: 'Ebbline has been updated since this tab was opened. Reload the page to go on. Finished work is kept.',
    offline: 'This needs a part of Ebbline that is not kept for offline use. Reload the page when you are online.',
  };

  let cause = $state<Miss['cause']>();

  function partsOfRun(): Part[] {
    if (page.lesson) return page.lesson.parts;
    const [{ study }, plan] = [draft, run.preview?.plan];
    const paths = [...folderReferences(study), ...dataReferences(study)].flatMap((one) => lessonPath(one) ?? []);
    const runsModel = plan?.itemsLeft && study.stages.some(({ outputs }) => !outputs);
    return [
      'app',
      ...(runsModel && worker.device === 'webgpu' ? (['gpu'] as const) : []),
      ...(plan?.hasExports ? (['exports'] as const) : []),
      ...paths.map((path): Part => `lesson/${path.split('/')[0]}`),
    ];
  }

  const isRunning = $derived(run.isBusy && page.lesson?.work !== 'keep');

  // Where this fails, as it does offline, the run itself reports what it lacks.
  $effect(() => void (isRunning && holdForRun(untrack(partsOfRun)).catch(() => undefined)));

  onMount(() => {
    // If this fails, the next visit tries again.
    settleIn().catch(() => undefined);
    new BroadcastChannel(siteName(ROOT)).onmessage = async ({ data }: MessageEvent<Miss>) => {
      if (data.path in (await fileList())) cause = data.cause;
    };
  });
</script>

<div><Notice text={cause && WORDS[cause]} ondismiss={() => (cause = undefined)} /></div>

<style>
  div {
    position: sticky;
    top: 0;
    z-index: 3;
    max-width: 72rem;
    margin: 0 auto;
    padding: 0 clamp(1rem, 4vw, 2rem);
  }
  div:has(:global(*)) {
    padding-top: 0.5rem;
  }
</style>
