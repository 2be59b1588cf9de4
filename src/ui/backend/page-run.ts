/** A run in the page: reported live, and saved as it goes so that a closed tab loses nothing. */
import { InputError, messageOf } from '../../errors';
import { viewOf, type ResultView } from '../../interchange/view';
import { planRun } from '../../run/plan';
import type { Platform } from '../../run/platform';
import type { Progress } from '../../run/progress';
import { Run } from '../../run/run';
import { deleteResult, type Database } from '../../store/database';
import { dataReferences, type Study } from '../../study/study';
import { keepResult, resultId, storedResult } from './archive';
import { paced } from './paced';
import type { Pictures } from './pictures';
import { stampsOf, type Workspace } from './workspace';

/** Responses are stored at once. The result that shows them is written anew no more often than this. */
const SAVE_MS = 5000;
/** A tab that is being reloaded holds the lock a moment longer. */
const LOCK_PATIENCE_MS = 1500;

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
}

interface PageRun extends Means {
  /** A lesson's run leaves the study under edit as it is. */
  isDraft: boolean;
  onUpdate(update: RunUpdate): void;
}

/** Two runs would fight for the cores and the memory. */
export async function whileSoleRun<T>(work: () => Promise<T>): Promise<T> {
  const signal = AbortSignal.timeout(LOCK_PATIENCE_MS);
  return navigator.locks.request('ebbline-run', { signal }, work).catch((error: unknown) => {
    throw error === signal.reason
      ? new InputError('Ebbline is running in another tab. Wait for it, or stop it there.')
      : error;
  });
}

export async function runInPage(
  study: Study,
  { workspace, database, platform, pictures, signal, isDraft, onUpdate }: PageRun,
): Promise<RunOutcome> {
  // Planned afresh, since a file on disk or on the Hub may have changed since the preview.
  workspace.forgetOpened();
  const plan = await planRun(study, platform, workspace.openStages);
  pictures.know(plan.tasks);
  for (const reference of dataReferences(study)) await workspace.keepDataSet(await platform.sources.file(reference));

  let [lastSave, lastKind] = [-Infinity, ''];
  const show = paced((progress: Progress) => onUpdate({ view: { id, report: run.ledger.liveReport() }, progress }));
  let saving: Promise<unknown> = Promise.resolve();
  const onProgress = (progress: Progress): void => {
    const [now, { kind }] = [performance.now(), progress.activity];
    const hasStageEnded = lastKind === 'score' && kind !== 'score';
    lastKind = kind;
    show(progress);
    if (!hasStageEnded && (kind === 'load' || progress.share === 0 || now - lastSave < SAVE_MS)) return;
    lastSave = now;
    // Whatever keeps this from being saved also shows at the last save.
    saving = saving.then(() => save('resume')).catch(() => undefined);
  };
  const run = new Run(plan, platform, { onProgress }, signal);
  let id = await resultId({ study, provenance: run.ledger.provenance() });
  const earlier = await storedResult(database, id).catch(() => undefined);
  run.ledger.notices.push(
    ...(earlier?.provenance.notices.filter((notice) => !run.ledger.notices.includes(notice)) ?? []),
  );

  /** `onReopening` is what the page does if the tab closes after this. */
  async function save(onReopening?: 'resume' | 'ask'): Promise<ResultView> {
    const result = run.ledger.result();
    // Weights at a URL have no hash, and so the result no final id, until they are downloaded.
    const provisional = id;
    id = await resultId(result);
    const view = viewOf(id, result);
    await keepResult(database, view, result);
    if (id !== provisional) await deleteResult(database, provisional);
    const unfinished = onReopening && { id, shouldResume: onReopening === 'resume' };
    if (isDraft) await workspace.save({ draft: study, unfinished, expected: stampsOf(result.provenance) });
    return view;
  }

  // A first attempt resumes wherever it is cut. A resumed one must get somewhere before it does so again.
  await save(workspace.state.unfinished?.id === id ? 'ask' : 'resume');
  onUpdate({ view: { id, report: run.ledger.liveReport() } });
  const failure = await run.execute().then(() => undefined, messageOf);
  show.cancel();
  await saving;
  void pictures.keepAll();
  return save().then(
    (view) => ({ view, failure }),
    (error: unknown) => ({
      view: viewOf(id, run.ledger.result()),
      failure: failure ?? `The result could not be saved (${messageOf(error)}). Free some space, and run again.`,
    }),
  );
}
