/** The user's changes to the draft. The draft is checked again after each. */
import type { Study } from '../../study/study';
import { addSuite } from '../../tasks/checkup/suite';
import type { Kind } from '../../tasks/presets';
import type { HubChange } from '../../worker/hub-access';
import { linkTo, repairAddress } from './address';
import { draft } from './draft.svelte';
import { showDraft } from './navigation';
import { page } from './page.svelte';
import { run } from './run.svelte';
import { api, worker } from './worker.svelte';

/** `answer` is the worker's answer to the change. `next` is done before the check. */
function change(answer: Promise<Study>, next?: () => unknown): Promise<void> {
  return run.checkAfter(() => draft.follow(answer).then(next));
}

function mayLeaveLesson(): boolean {
  return !page.lesson?.work || confirm('This will stop the lesson’s run. Finished work is kept.');
}

export function edit(study: Study): Promise<void> {
  draft.study = study;
  return change(api.drafts.save(study));
}

/** Gives a study with no task the everyday suite, and runs it unless a download must be announced first. */
export function runSuite(): Promise<void> {
  draft.study = addSuite(draft.study);
  return change(api.drafts.save(draft.study), () => ([run.request, run.announcedBytes] = ['run', 0]));
}

export const changeKind = (kind: Kind): Promise<void> => change(api.drafts.changeKind(kind));

export const reopenEarlier = (key: string): Promise<void> => change(api.drafts.reopen(key), () => scrollTo(0, 0));

/** Makes the study the draft. Nothing runs or downloads until the user says so. */
export async function openStudy(study: Study): Promise<void> {
  if (mayLeaveLesson()) await change(api.drafts.startOver(study), showDraft);
}

/** Makes the study of the result that is showing the draft, to change it. */
export async function editResult(): Promise<void> {
  if (!mayLeaveLesson()) return;
  await change(api.drafts.openStudyOf(page.view!.id), () => {
    run.phase = 'idle';
    return showDraft();
  });
}

export async function resumeResult(): Promise<void> {
  if (mayLeaveLesson()) await change(api.drafts.openStudyOf(page.view!.id), () => (run.phase = 'waiting'));
}

export function repairResult(): void {
  if (mayLeaveLesson()) location.hash = repairAddress(page.view!.id);
}

/** Grows the study of the result that is showing, and runs it at once unless that takes a download or a fix. */
export async function extendResult(grow: (study: Study) => Study): Promise<void> {
  if (!mayLeaveLesson()) return;
  const grown = api.drafts.openStudyOf(page.view!.id).then((study) => api.drafts.save(grow(study)));
  await change(grown, async () => {
    await showDraft();
    [run.request, run.announcedBytes] = ['run on the same files', 0];
  });
}

export function setHub(setting: HubChange): Promise<void> {
  return run.checkAfter(async () => (worker.hub = await api.setHub(setting)));
}

/** `locked` lists the addresses that the link holds without their keys. */
export async function draftLink(): Promise<{ link: string; locked: string[] }> {
  const { fragment, locked } = await api.drafts.link();
  return { link: linkTo(fragment), locked };
}
