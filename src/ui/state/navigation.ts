/** Shows the page that the address names. */
import { isLesson, type LessonName } from '../../lessons/names';
import type { Study } from '../../study/study';
import * as address from './address';
import { draft, earlier } from './draft.svelte';
import { loadLesson } from './lesson.svelte';
import { attempt, messages } from './messages.svelte';
import { page, type Content } from './page.svelte';
import { places } from './place.svelte';
import { run } from './run.svelte';
import { followWatch } from './watch';
import { api, worker } from './worker.svelte';

/** Resolves once the worker has started and the first page is showing. */
export const ready = start();

async function start(): Promise<void> {
  const opening = await worker.start();
  if (!opening) return;
  const { unfinished } = opening;
  draft.study = opening.draft;
  // The bare address reopens the work that is under way. The front page's own address ends in "#".
  const isBare = !location.href.includes('#');
  if (unfinished && (isBare || location.hash === address.STUDY_ADDRESS))
    history.replaceState(null, '', address.resultAddress(unfinished.id));
  else if (isBare && !draft.isEmpty) history.replaceState(null, '', address.STUDY_ADDRESS);
  await earlier.refresh();
  await attempt(showAddress);
  if (unfinished?.shouldResume && page.view?.id === unfinished.id) run.phase = 'waiting';
  void run.check();
  void followWatch();
}

export async function followAddress(): Promise<void> {
  places.follow();
  if (!worker.hub) return;
  if (run.isRunning) {
    if (address.linkInAddress()) messages.texts = ['A run is in progress. Open the link again when it has ended.'];
    return address.setResultInAddress(page.view?.id);
  }
  if (page.repair?.isRunning) {
    messages.texts = ['A repair is in progress. Stop it to leave this page.'];
    return history.pushState(null, '', address.repairAddress(page.repair.view.id));
  }
  run.phase = 'idle';
  await attempt(showAddress);
  if (!run.preview) await run.check();
}

/** The draft is read again first, since a correction to its result changes it too. */
export async function showDraft(): Promise<void> {
  await draft.follow(api.drafts.current());
  page.goTo(undefined);
}

/** The link's study becomes the draft. Without one the link is declined, and the draft stays. */
export function answerLink(study: Study | undefined): Promise<void> {
  leaveLink();
  return run.checkAfter(async () => {
    if (study) await draft.follow(api.drafts.startOver(study));
    page.goTo(undefined);
  });
}

/** Once a link is answered, a reload must not offer it again. */
function leaveLink(): void {
  history.replaceState(null, '', address.STUDY_ADDRESS);
}

/** It adds nothing to the history, or Back would lead to the same address and add it again. */
async function showAddress(): Promise<void> {
  const [link, lesson, id] = [address.linkInAddress(), address.lessonInAddress(), address.resultInAddress()];
  const [asked, repaired] = [location.hash, address.repairInAddress()];
  if (repaired) return showRepair(repaired);
  if (address.playgroundInAddress() !== undefined) return showPlayground();
  if (lesson) return showLesson(lesson.name, lesson.step);
  if (link) return showLink(link);
  if (asked === address.STORAGE_ADDRESS) return showWithoutChecks({ kind: 'storage' });
  if (asked === address.DEVICE_ADDRESS) return showWithoutChecks({ kind: 'device' });
  if (id === undefined && asked !== address.STUDY_ADDRESS) {
    page.show({ kind: 'home' });
    if (asked !== '') messages.texts = [`Ebbline has no page at ${asked}. Check the link for a typing error.`];
    return;
  }
  const view = id === undefined ? void (await draft.follow(api.drafts.current())) : await api.results.view(id);
  // The visitor may have followed another link meanwhile.
  if (location.hash === asked) page.show(view ? { kind: 'result', view } : { kind: 'study' });
}

async function showLink(link: string): Promise<void> {
  const held = await api.drafts.readLink(link);
  if (link !== address.linkInAddress()) return;
  if ('study' in held) return showWithoutChecks({ kind: 'link', study: held.study });
  leaveLink();
  page.goTo(held.view);
}

async function showRepair(id: string): Promise<void> {
  const repair = await (await import('./repair.svelte')).openRepair(id);
  // The id of a lesson's recording starts with the lesson's name.
  const [name] = id.split('/');
  const back = isLesson(name)
    ? address.lessonAddress(name, (await loadLesson(name)).step.slug)
    : address.resultAddress(id);
  if (address.repairInAddress() === id) showWithoutChecks({ kind: 'repair', repair, back });
}

async function showPlayground(): Promise<void> {
  const playground = await (await import('./playground.svelte')).openPlayground();
  const query = address.playgroundInAddress();
  if (query === undefined) return;
  playground.follow(query);
  showWithoutChecks({ kind: 'playground', playground });
}

function showWithoutChecks(content: Content): void {
  page.show(content);
  run.forgetCheck();
  run.request = undefined;
}

async function showLesson(name: LessonName, slug: string | undefined): Promise<void> {
  const lesson = await loadLesson(name);
  if (address.lessonInAddress()?.name !== name) return;
  run.phase = 'idle';
  const step = lesson.walk.steps.find((own) => own.slug === slug);
  if (slug && !step) messages.texts = [`This lesson has no step “${slug}”, so it starts at the first.`];
  lesson.step = step ?? lesson.walk.steps[0]!;
  const chosen = Object.entries(lesson.walk.cuts).find(([, { view }]) => view.id === places.current?.id);
  page.showCut(lesson, chosen?.[0] ?? lesson.step.cut);
}
