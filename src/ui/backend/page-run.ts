/** A run in the page: reported live, and saved as it goes so that a closed tab loses nothing. */
import { messageOf } from '../../errors';
import { viewOf, type ResultView } from '../../interchange/view';
import { planRun } from '../../run/plan';
import type { Platform } from '../../run/platform';
import type { Progress } from '../../run/progress';
import { Run } from '../../run/run';
import type { Forecaster } from '../../run/timing/forecaster';
import { deleteResult, type Database } from '../../store/database';
import { dataReferences, type Study } from '../../study/study';
import { keepResult, resultId, storedResult } from './archive';
import { paced } from './paced';
import type { Pictures } from './pictures';
import { stampsOf, type Workspace } from './workspace';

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

export async function runInPage(
  study: Study,
  { workspace, database, platform, pictures, forecaster, signal, isDraft, onUpdate }: PageRun,
): Promise<RunOutcome> {
  // Planned afresh, since a file on disk or on the Hub may have changed since the preview.
  workspace.forgetOpened();
  const plan = await planRun(study, platform, workspace.openStages, { isHasty: true });
  // Nothing is measured during a run, so this is only what is known already.
  const survey = await forecaster.survey(plan).catch(() => undefined);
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
  if (isDraft) run.ledger.notices.push(...(await workspace.folderNotices()));
  let id = await resultId({ study, provenance: run.ledger.provenance() });
  const earlier = await storedResult(database, id).catch(() => undefined);
  run.ledger.notices.push(
    ...(earlier?.provenance.notices.filter((notice) => !run.ledger.notices.includes(notice)) ?? []),
  );

  /** `onReopening` is what the page does if the tab closes after this. */
  async function save(onReopening?: 'resume' | 'ask'): Promise<ResultView> {
    const started = performance.now();
    const result = run.ledger.result();
    // The result has no final id until all weights are downloaded and hashed.
    const provisional = id;
    id = await resultId(result);
    const view = viewOf(id, result);
    const written = keepResult(database, view, result);
    saveMs = performance.now() - started;
    await written;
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
  if (survey) await forecaster.learn(study.precision, survey, run.corrections);
  void pictures.keepAll();
  return save().then(
    (view) => ({ view, failure }),
    (error: unknown) => ({
      view: viewOf(id, run.ledger.result()),
      failure: failure ?? `The result could not be saved (${messageOf(error)}). Free some space, and run again.`,
    }),
  );
}
