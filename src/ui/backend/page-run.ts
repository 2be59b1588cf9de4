/** A run in the page: reported live, and saved as it goes so that a closed tab loses nothing. */
import { InputError, messageOf } from '../../errors';
import { planRun } from '../../run/plan';
import type { Platform } from '../../run/platform';
import type { Progress } from '../../run/progress';
import { Run } from '../../run/run';
import type { Database } from '../../store/database';
import { dataReferences, type Study } from '../../study/study';
import { keepResult, resultId, viewOf, type ResultView } from './archive';
import { stampsOf, type Workspace } from './workspace';

const UPDATE_MS = 100;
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

export interface PageRun {
  workspace: Workspace;
  database: Database;
  platform: Platform;
  signal: AbortSignal;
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
  { workspace, database, platform, signal, onUpdate }: PageRun,
): Promise<RunOutcome> {
  // Planned afresh, since a file on disk or on the Hub may have changed since the preview.
  workspace.openStages.clear();
  const plan = await planRun(study, platform, workspace.openStages);
  for (const reference of dataReferences(study)) await workspace.keepDataSet(await platform.sources.file(reference));

  let [lastUpdate, lastSave, lastKind] = [0, -Infinity, ''];
  let saving: Promise<unknown> = Promise.resolve();
  const onProgress = (progress: Progress): void => {
    const [now, { kind }] = [performance.now(), progress.activity];
    // Loading reports after every tensor.
    if (kind === lastKind && kind === 'load' && now - lastUpdate < UPDATE_MS) return;
    const hasStageEnded = lastKind === 'score' && kind !== 'score';
    [lastUpdate, lastKind] = [now, kind];
    onUpdate({ view: { id, report: run.ledger.liveReport() }, progress });
    if (!hasStageEnded && (kind === 'load' || progress.share === 0 || now - lastSave < SAVE_MS)) return;
    lastSave = now;
    // Whatever keeps this from being saved also shows at the last save.
    saving = saving.then(() => save({ id, shouldResume: true })).catch(() => undefined);
  };
  const run = new Run(plan, platform, { onProgress }, signal);
  const provenance = run.ledger.provenance();
  const id = await resultId({ study, provenance });

  async function save(unfinished?: { id: string; shouldResume: boolean }): Promise<ResultView> {
    const result = run.ledger.result();
    const view = viewOf(id, result);
    await keepResult(database, view, result);
    await workspace.save({ unfinished, expected: stampsOf(study, result.provenance) });
    return view;
  }

  // A first attempt resumes wherever it is cut. A resumed one must get somewhere before it does so again.
  await save({ id, shouldResume: workspace.state.unfinished?.id !== id });
  onUpdate({ view: { id, report: run.ledger.liveReport() } });
  const failure = await run.execute().then(() => undefined, messageOf);
  await saving;
  return save().then(
    (view) => ({ view, failure }),
    (error: unknown) => ({
      view: viewOf(id, run.ledger.result()),
      failure: failure ?? `The result could not be saved (${messageOf(error)}). Free some space, and run again.`,
    }),
  );
}
