<!-- Guards a run against a new deployment, and says why a part of the site is not to be had. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import { lessonPath } from '../data/references';
  import { fileList } from '../site/build';
  import { ROOT } from '../site/control';
  import { siteName, type Miss } from '../site/copies';
  import type { Part } from '../site/files';
  import { holdForRun } from '../site/offline';
  import { settleIn } from '../site/update';
  import { dataReferences, folderReferences } from '../study/study';
  import Notice from './parts/Notice.svelte';
  import type { Workbench } from './workbench.svelte';

  const { bench }: { bench: Workbench } = $props();

  const WORDS: Record<Miss['cause'], string> = {
    replaced: 'Ebbline has been updated since this tab was opened. Reload the page to go on. Finished work is kept.',
    offline: 'This needs a part of Ebbline that is not kept for offline use. Reload the page when you are online.',
  };

  let cause = $state<Miss['cause']>();

  function partsOfRun(): Part[] {
    const { classroom, draft, device, preview } = bench;
    const named = [...folderReferences(draft), ...dataReferences(draft)].map((one) => lessonPath(one)?.split('/')[0]);
    const lessons = classroom ? [classroom.walk.lesson] : named.filter((name) => name !== undefined);
    const runsModel = classroom || (preview?.plan?.itemsLeft && draft.stages.some(({ outputs }) => !outputs));
    return [
      'app',
      ...(runsModel && device === 'webgpu' ? (['gpu'] as const) : []),
      ...(!classroom && preview?.plan?.hasExports ? (['exports'] as const) : []),
      ...lessons.map((name): Part => `lesson/${name}`),
    ];
  }

  const isRunning = $derived(bench.isBusy && bench.classroom?.work !== 'keep');

  // Where this fails, as it does offline, the run itself reports what it lacks.
  $effect(() => void (isRunning && holdForRun(untrack(partsOfRun)).catch(() => undefined)));

  onMount(() => {
    // The next visit tries again.
    settleIn().catch(() => undefined);
    new BroadcastChannel(siteName(ROOT)).onmessage = async ({ data }: MessageEvent<Miss>) => {
      if (data.path in (await fileList())) cause = data.cause;
    };
  });
</script>

<div><Notice kind="warning" texts={cause ? [WORDS[cause]] : []} ondismiss={() => (cause = undefined)} /></div>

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
