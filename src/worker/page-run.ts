/** A run in the page: reported live, and saved as it goes so that a closed tab loses nothing. */
import { messageOf } from '../common/errors';
import type { ResultView } from '../report/view';
import { planRun } from '../run/plan';
import type { Platform } from '../run/platform';
import type { Progress } from '../run/progress';
import { Run } from '../run/run';
import { passedOverIn } from '../models/trainer/trainer-folder';
import type { Forecaster } from '../run/timing/forecaster';
import type { Database } from '../store/database';
import { dataReferences, type Study } from '../study/study';
import { keepResult } from './archive';
import { filesOf } from './draft';
import { paced } from './paced';
import type { Pictures } from './pictures';
import { RunEntry } from './run-entry';
import { Shown } from './shown';
import { stampsOf } from './stamps';
import type { Workspace } from './workspace';

/** Responses are stored at once. The result that shows them is written anew no more often than this. */
const SAVE_MS = 5000;
/** Writing it takes longer as it grows, so the pause grows with it. */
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
export interface Means {
  workspace: Workspace;
  database: Database;
  platform: Platform;
  signal: AbortSignal;
  pictures: Pictures;
  forecaster: Forecaster;
}

interface PageRun extends Means {
  /** A lesson's run leaves the study under edit as it is. */
  isDraft: boolean;
  onUpdate(update: RunUpdate): void;
}

/** Planning has no signal of its own, and may hash gigabytes or wait for a host. What it leaves undone harms nothing. */
function untilStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    work.then(resolve, reject);
    if (signal.aborted) resolve(undefined);
    signal.addEventListener('abort', () => resolve(undefined));
  });
}

/** Undefined where it is stopped before it has begun. */
export async function runInPage(
  study: Study,
  { workspace, database, platform, pictures, forecaster, signal, isDraft, onUpdate }: PageRun,
): Promise<RunOutcome | undefined> {
  // Planned afresh, since a file on disk or on the Hub may have changed since the preview.
  workspace.forgetOpened();
  const plan = await untilStopped(planRun(study, platform, workspace.openStages, { isHasty: true }), signal);
  if (!plan) return undefined;
  // Nothing is measured during a run, so this is only what is known already.
  const survey = await untilStopped(
    forecaster.survey(plan).catch(() => undefined),
    signal,
  );
  if (signal.aborted) return undefined;
  pictures.know(plan.tasks);
  for (const reference of dataReferences(study)) await workspace.keepDataSet(await platform.sources.file(reference));

  let [lastSave, saveMs, lastKind] = [-Infinity, 0, ''];
  const show = paced((progress: Progress) => onUpdate({ view: { id, report: run.ledger.liveReport() }, progress }));
  let saving: Promise<unknown> = Promise.resolve();
  const onProgress = (progress: Progress): void => {
    const [now, { kind }] = [performance.now(), progress.activity];
    const hasStageEnded = lastKind === 'score' && kind !== 'score';
    lastKind = kind;
    show(progress);
    if (!hasStageEnded && (kind === 'load' || progress.share === 0 || now - lastSave < SAVE_MS)) return;
    if (now - lastSave < PAUSE_IN_SAVES * saveMs) return;
    lastSave = now;
    // Whatever keeps this from being saved also shows at the last save.
    saving = saving.then(() => save('resume')).catch(() => undefined);
  };
  const run = new Run(plan, platform, { onProgress }, signal, survey);
  if (isDraft) {
    run.ledger.notices.push(...(await workspace.folderNotices()));
    run.ledger.gaps.push(...(await workspace.folderNotices(passedOverIn)));
  }
  const entry = new RunEntry(database, isDraft ? workspace.state.resultId : undefined);
  const first = run.ledger.result();
  // Predictions that were imported before open as the user has corrected them since.
  const imported = isDraft && workspace.state.isImport ? await entry.earlier(first) : undefined;
  if (imported) {
    const { id, result } = imported;
    await workspace.save({ draft: result.study, resultId: id, isImport: false, expected: stampsOf(result) });
    return { view: new Shown(id, result).view };
  }
  let id = await entry.idFor(first);
  const earlier = await entry.predecessor(first);
  run.ledger.notices.push(
    ...(earlier?.provenance.notices.filter((notice) => !run.ledger.notices.includes(notice)) ?? []),
  );

  /** `onReopening` is what the page does if the tab closes after this. */
  async function save(onReopening?: 'resume' | 'ask'): Promise<ResultView> {
    const started = performance.now();
    const result = run.ledger.result();
    id = await entry.idFor(result);
    const { view } = new Shown(id, result);
    const written = keepResult(database, view, result, { files: isDraft ? filesOf(workspace.state) : undefined });
    saveMs = performance.now() - started;
    await written;
    await entry.wroteTo(id);
    const unfinished = onReopening && { id, shouldResume: onReopening === 'resume' };
    if (isDraft) await workspace.save({ resultId: id, isImport: false, unfinished, expected: stampsOf(result) });
    return view;
  }

  // A first attempt resumes wherever it is cut. A resumed one must get somewhere before it does so again.
  await save(workspace.state.unfinished?.id === id ? 'ask' : 'resume');
  onUpdate({ view: { id, report: run.ledger.liveReport() } });
  const failure = await run.execute().then(() => undefined, messageOf);
  show.cancel();
  await saving;
  if (survey) await forecaster.learn(study.precision, survey, run.corrections);
  void pictures.keepAll();
  return save().then(
    (view) => ({ view, failure }),
    (error: unknown) => ({
      view: new Shown(id, run.ledger.result()).view,
      failure: failure ?? `The result could not be saved (${messageOf(error)}). Free some space, and run again.`,
    }),
  );
}
