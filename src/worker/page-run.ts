/** Runs a study in the page. The result is shown live and saved as it grows, so that a closed tab loses nothing. */
import { messageOf } from '../common/errors';
import type { ResultView } from '../report/view';
import { evaluate, type Finished, type Update } from '../run/evaluate';
import { summarisePlan, type Plan } from '../run/plan';
import type { Platform } from '../run/platform';
import type { Progress } from '../run/progress';
import { passedOverIn } from '../models/trainer/trainer-folder';
import type { Forecaster } from '../run/timing/forecaster';
import type { Database } from '../store/database';
import { dataReferences, isWholeSuite, type Study } from '../study/study';
import { shownOf, type Archive } from './archive';
import { filesOf } from './draft';
import { paced } from './paced';
import type { Pictures } from './pictures';
import { RunEntry } from './run-entry';
import { stampsOf } from './stamps';
import type { Workspace } from './workspace';

/** Responses are stored at once. The result that shows them is saved at most this often. */
const SAVE_MS = 5000;
/** Saving takes longer as the result grows, so the pause is also at least this many times the last save. */
const PAUSE_IN_SAVES = 30;

export interface RunUpdate {
  view: ResultView;
  progress?: Progress;
}

export interface RunOutcome {
  view: ResultView;
  failure?: string;
}

/** What every run in the page works with. */
export interface RunContext {
  workspace: Workspace;
  database: Database;
  archive: Archive;
  platform: Platform;
  signal: AbortSignal;
  pictures: Pictures;
  forecaster: Forecaster;
}

/** Does the work while no other run of any tab does. It first waits for `measuring`. */
export type Alone = <T>(work: (context: RunContext) => Promise<T>, measuring?: Promise<void>) => Promise<T>;

interface PageRun extends RunContext {
  /** A lesson's run leaves the study under edit as it is. */
  isDraft: boolean;
  /** The id of the result that the run goes on from. */
  continued?: string;
  onUpdate(update: RunUpdate): void;
}

/** Resolves with undefined if the run is stopped before it has begun. */
export async function runInPage(
  study: Study,
  { workspace, archive, platform, pictures, forecaster, signal: stopped, isDraft, continued, onUpdate }: PageRun,
): Promise<RunOutcome | undefined> {
  const entry = new RunEntry(archive, isDraft ? workspace.state.resultId : continued);
  const needless = new AbortController();
  let [id, lastSave, saveMs, lastKind] = ['', -Infinity, 0, ''];
  let shareBefore = 0;
  let running: Finished | undefined;
  let imported: ResultView | undefined;
  let saving: Promise<unknown> = Promise.resolve();

  /** `onReopening` is what the page does if the tab closes after this save. */
  async function save(finished: Finished, onReopening?: 'resume' | 'ask'): Promise<ResultView> {
    const [started, result] = [performance.now(), finished.result()];
    id = await entry.idFor(result);
    const { view } = shownOf(id, result);
    const written = archive.keep(view, result, { files: isDraft ? filesOf(workspace.state) : undefined });
    saveMs = performance.now() - started;
    await written;
    await entry.wroteTo(id);
    const unfinished = onReopening && { id, shouldResume: onReopening === 'resume' };
    if (isDraft) await workspace.save({ resultId: id, isImport: false, unfinished, expected: stampsOf(result) });
    return view;
  }

  async function onStart(plan: Plan, finished: Finished): Promise<void> {
    const { items, itemsLeft } = summarisePlan(plan);
    shareBefore = 1 - itemsLeft / items || 0;
    pictures.know(plan.tasks);
    for (const reference of dataReferences(study)) await workspace.keepDataSet(await platform.sources.file(reference));
    for (const notice of isDraft ? await workspace.folderNotices() : []) plan.notices.add(notice);
    for (const gap of isDraft ? await workspace.folderNotices(passedOverIn) : []) plan.gaps.add(gap);
    const first = finished.result();
    // Predictions that were imported before open with the corrections that the user has made since.
    const earlier = isDraft && workspace.state.isImport ? await entry.earlier(first) : undefined;
    if (earlier) {
      const { id, result } = earlier;
      await workspace.save({ draft: result.study, resultId: id, isImport: false, expected: stampsOf(result) });
      imported = shownOf(id, result).view;
      return needless.abort();
    }
    id = await entry.idFor(first);
    // The notices of the result that this run continues still hold.
    for (const notice of (await entry.read(id))?.provenance.notices ?? []) plan.notices.add(notice);
    // A draft must be the very study of its result, and that has the everyday suite spelt out.
    if (isDraft && study.tasks.some(isWholeSuite)) workspace.state.draft = plan.study;
    // A run that was already resumed once must make progress before it resumes by itself again, or a crash would loop.
    await save(finished, workspace.state.unfinished?.id === id ? 'ask' : 'resume');
    onUpdate({ view: { id, report: finished.report() } });
    running = finished;
  }

  const show = paced(({ progress, report }: Update) => {
    // A resumed run goes on from the share that it had reached.
    const isModelWork = ['load', 'score'].includes(progress.activity.kind);
    const share = isModelWork ? shareBefore + (1 - shareBefore) * progress.share : progress.share;
    onUpdate({ view: { id, report: report() }, progress: { ...progress, share } });
  });
  function showAndSave(update: Update): void {
    const [now, { activity, share }] = [performance.now(), update.progress];
    const hasStageEnded = lastKind === 'score' && activity.kind !== 'score';
    lastKind = activity.kind;
    show(update);
    if (!hasStageEnded && (activity.kind === 'load' || share === 0 || now - lastSave < SAVE_MS)) return;
    if (now - lastSave < PAUSE_IN_SAVES * saveMs) return;
    lastSave = now;
    // Whatever keeps this from being saved also shows at the last save.
    saving = saving.then(() => save(update, 'resume')).catch(() => undefined);
  }

  // A file on disk or on the Hub may have changed since the preview.
  workspace.forgetOpened();
  const signal = AbortSignal.any([stopped, needless.signal]);
  let failure: string | undefined;
  await evaluate(study, platform, { signal, forecaster, onStart, onUpdate: showAndSave }).catch((error: unknown) => {
    if (!running && !signal.aborted) throw error;
    failure = messageOf(error);
  });
  show.cancel();
  if (!running) return imported && { view: imported };
  await saving;
  void pictures.keepAll();
  try {
    return { view: await save(running), failure };
  } catch (error) {
    failure ??= `The result could not be saved (${messageOf(error)}). Free some space, and run again.`;
    return { view: shownOf(id, running.result()).view, failure };
  }
}
