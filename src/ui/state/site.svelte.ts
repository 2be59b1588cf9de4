/** On a static host, stores what a run needs before a new deployment can remove it, and notices what is missing. */
import { untrack } from 'svelte';
import { lessonPath } from '../../data/references';
import { isControlled, ROOT } from '../../site/control';
import { siteName, type Miss } from '../../site/copies';
import { partOf, type Part } from '../../site/files';
import { fileList, holdForRun, settleIn } from '../../site/offline';
import { dataReferences, folderReferences } from '../../study/study';
import { draft } from './draft.svelte';
import { ready } from './navigation';
import { page } from './page.svelte';
import { run } from './run.svelte';
import { worker } from './worker.svelte';

function partsOfRun(): Part[] {
  if (page.lesson) return page.lesson.parts;
  const [{ study }, plan] = [draft, run.preview?.plan];
  const paths = [...folderReferences(study), ...dataReferences(study)].flatMap((one) => lessonPath(one) ?? []);
  const runsModel = page.repair || (plan?.itemsLeft && study.stages.some(({ outputs }) => !outputs));
  return [
    'app',
    ...(runsModel && worker.device === 'webgpu' ? (['gpu'] as const) : []),
    ...(plan?.hasExports ? (['exports'] as const) : []),
    ...paths.map((path): Part => `lesson/${path.split('/')[0]}`),
  ];
}

export function watchSite(onMissing: (cause: Miss['cause']) => void): void {
  if (!isControlled()) return;
  const isRunning = $derived(run.isBusy && page.lesson?.work !== 'keep');
  // Where this fails, as it does offline, the run itself reports what it lacks.
  $effect(() => void (isRunning && holdForRun(untrack(partsOfRun)).catch(() => undefined)));
  // If this fails, the next visit tries again.
  settleIn(ready).catch(() => undefined);
  new BroadcastChannel(siteName(ROOT)).onmessage = async ({ data }: MessageEvent<Miss>) => {
    // The run then goes on with WASM, and says so itself.
    if (data.cause === 'offline' && partOf(data.path) === 'gpu') return;
    if (data.path in (await fileList())) onMissing(data.cause);
  };
}
