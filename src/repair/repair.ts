/** The door of this folder. A repair wins back what a fine-tune forgot, or says why it cannot. It writes nothing itself. */
import { InputError } from '../common/errors';
import { baseName } from '../data/references';
import type { Result } from '../result/result';
import { planRun } from '../run/plan';
import type { Platform } from '../run/platform';
import type { WeightsStage } from '../run/stages/source';
import { describeFit } from '../run/timing/budget';
import { exactDuration } from '../run/timing/durations';
import type { Forecaster } from '../run/timing/forecaster';
import { modelCard } from '../saving/card';
import { baseOf, type SavedForm } from '../saving/saved-form';
import type { Study } from '../study/study';
import { scaled } from './candidates';
import { meritOf, type Standing } from './measures';
import * as words from './words';
import { bestOf, Workflow, type Tried } from './workflow';
import { lineageOf, Workshop, type Lineage } from './workshop';

/** The scores before and after may take this share of a budget. The search gets the rest. */
const SCORING_SHARE = 0.45;
/** The confirmation is given this many times its forecast, and some seconds for opening its files. */
const RESERVE = { factor: 1.5, seconds: 3 };
/** No candidate has this scale, so none of its responses are stored, and it can stand in for a repair in a forecast. */
const STAND_IN_SCALE = 0.77;

export interface RepairProgress {
  step: 'checking' | 'searching' | 'confirming';
  sentence: string;
  /** How much of what the sentence names is done. */
  share: number;
  tried: readonly Tried[];
}

export interface RepairOptions {
  /** The name of the fine-tune's stage. By default it is the last. */
  stage?: string;
  /** The training file. */
  train?: string;
  /** The path of the folder that the repair will be written to. */
  out: string;
  budget?: { seconds: number; forecaster: Forecaster };
  signal: AbortSignal;
  /** What a saved adapter names as the checkpoint that it builds on. */
  baseFor?(stage: WeightsStage): Promise<string>;
  onProgress(progress: RepairProgress): void;
  onNotice(notice: string): void;
}

export interface Repair {
  /** It is `needless` if nothing was clearly forgotten, and `failed` if nothing beats the fine-tune. */
  outcome: 'repaired' | 'needless' | 'failed' | 'stopped';
  summary: string[];
  tried: Tried[];
  /** The best candidate's figures, on items that it never saw. */
  confirmed?: Standing & { name: string };
  /** The base and the fine-tune, and the repair if there is one. */
  result?: Result;
  saved?: SavedForm & { card: string };
}

const withStandIn = (workshop: Workshop, lineage: Lineage, study: Study): Study =>
  workshop.studyOf([lineage.base, lineage.tuned, scaled(lineage, STAND_IN_SCALE)], study.tasks);

async function withinBudget(
  workshop: Workshop,
  lineage: Lineage,
  budget: NonNullable<RepairOptions['budget']>,
): Promise<void> {
  workshop.listener.onWork('Measuring this device, and finding the largest sample that fits', 0);
  const fit = await budget.forecaster.fit(
    withStandIn(workshop, lineage, workshop.settings),
    SCORING_SHARE * budget.seconds,
  );
  if (fit.fits === 'none') {
    const needed = exactDuration(Math.ceil(fit.seconds / SCORING_SHARE));
    throw new InputError(`even a repair on the smallest sample takes about ${needed}. Allow more time.`);
  }
  workshop.settings = { ...workshop.settings, limit: fit.study.limit, tasks: fit.study.tasks };
  if (fit.fits === 'some') workshop.listener.onNotice(describeFit({ ...fit, budget: budget.seconds }));
}

export async function repair(study: Study, platform: Platform, options: RepairOptions): Promise<Repair> {
  const { budget, out, onNotice } = options;
  const lineage = lineageOf(study, options.stage);
  const end = performance.now() + 1000 * (budget?.seconds ?? Infinity);
  /** It stops the work so many seconds before the budget ends. */
  const signalFor = (seconds: number): AbortSignal =>
    AbortSignal.any([
      options.signal,
      ...(budget ? [AbortSignal.timeout(Math.max(0, Math.floor(end - performance.now() - 1000 * seconds)))] : []),
    ]);
  const signal = signalFor(1);
  let [step, tried]: [RepairProgress['step'], Tried[]] = ['checking', []];
  const onWork = (sentence: string, share: number): void => options.onProgress({ step, sentence, share, tried });
  const workshop = new Workshop(study, platform, signal, { onWork, onNotice });

  async function work(): Promise<Omit<Repair, 'tried'>> {
    if (budget) await withinBudget(workshop, lineage, budget);
    const own = await Workflow.begin(workshop, lineage, workshop.settings.tasks);
    tried = own.tried;
    const { result } = own.before;
    if (own.measures.forgotten.length === 0) return { outcome: 'needless', summary: words.unharmed(lineage), result };
    if (own.measures.learned.length === 0) return { outcome: 'failed', summary: words.unlearned(lineage), result };

    step = 'searching';
    const forecast = await budget?.forecaster.secondsFor(
      await planRun(withStandIn(workshop, lineage, result.study), platform),
    );
    workshop.signal = signalFor(RESERVE.factor * (forecast ?? 0) + RESERVE.seconds);
    let isCutShort = false;
    await own.search(options.train).catch((error: unknown) => {
      if (signal.aborted || !workshop.signal.aborted) throw error;
      isCutShort = true;
    });
    const best = bestOf(own.tried);
    if (!best || meritOf(best) <= 0) {
      if (isCutShort) return { outcome: 'stopped', summary: words.stopped(true) };
      return { outcome: 'failed', summary: words.unpromising(lineage, best), result };
    }
    if (isCutShort)
      onNotice(
        'The time ran out before the search ended. The same repair goes on from there, and may find a better one.',
      );

    [step, workshop.signal] = ['confirming', signal];
    const confirmation = await own.confirm(best, out, options.baseFor);
    const { learned, forgotten, kept, undone, saved, report } = confirmation;
    const confirmed = { name: best.stage.name, learned, forgotten, kept, undone };
    if (words.objectionTo(confirmation))
      return { outcome: 'failed', summary: words.unconfirmed(lineage, best, confirmation), confirmed, result };
    const summary = words.repaired(lineage, best, confirmation, own.lessons);
    const base = saved.base ?? baseOf(own.before.plan.stages[0] as WeightsStage);
    const card = modelCard({ name: baseName(out), base, isAdapter: saved.isAdapter, howMade: summary, report });
    return { outcome: 'repaired', summary, confirmed, result: confirmation.result, saved: { ...saved, card } };
  }

  const ending = await work().catch((error: unknown): Omit<Repair, 'tried'> => {
    if (!signal.aborted) throw error;
    return { outcome: 'stopped', summary: words.stopped(!options.signal.aborted) };
  });
  return { ...ending, tried };
}
