/** The door of this folder. A repair wins back what a fine-tune forgot, or says why it cannot. It writes nothing itself. */
import { baseName } from '../data/references';
import type { Result } from '../result/result';
import type { Platform } from '../run/platform';
import type { WeightsStage } from '../run/stages/source';
import { modelCard } from '../saving/card';
import { baseOf, type SavedForm } from '../saving/saved-form';
import type { Study } from '../study/study';
import { Budget, type BudgetOptions } from './budget';
import { meritOf, type Standing } from './measures';
import * as words from './words';
import { bestOf, Workflow, type Tried } from './workflow';
import { lineageOf, Workshop } from './workshop';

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
  budget?: BudgetOptions;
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

export async function repair(study: Study, platform: Platform, options: RepairOptions): Promise<Repair> {
  const { out, onNotice, signal: stop } = options;
  const lineage = lineageOf(study, options.stage);
  let [step, tried]: [RepairProgress['step'], Tried[]] = ['checking', []];
  const onWork = (sentence: string, share: number): void => options.onProgress({ step, sentence, share, tried });
  const workshop = new Workshop(study, platform, stop, { onWork, onNotice });
  const budget = options.budget && new Budget(options.budget, workshop, lineage);
  const leave = (seconds = 1): void => void (workshop.signal = budget?.signalFor(seconds, stop) ?? stop);

  async function work(): Promise<Omit<Repair, 'tried'>> {
    leave();
    await budget?.limitItems();
    const own = await Workflow.begin(workshop, lineage, workshop.settings.tasks, options.train);
    const { result } = own.before;
    if (own.measures.forgotten.length === 0) return { outcome: 'needless', summary: words.unharmed(lineage), result };
    if (own.measures.learned.length === 0) return { outcome: 'failed', summary: words.unlearned(lineage), result };

    [step, tried] = ['searching', own.tried];
    const reserves = await budget?.reserves(result.study, own.tuned);
    leave(reserves?.confirming);
    let isCutShort = false;
    await own.search().catch((error: unknown) => {
      if (stop.aborted || !workshop.signal.aborted) throw error;
      isCutShort = true;
    });
    const best = bestOf(tried);
    const ofTime = { outcome: 'stopped', summary: words.stopped(true) } as const;
    if (!best || meritOf(best) <= 0)
      return isCutShort ? ofTime : { outcome: 'failed', summary: words.unpromising(lineage, best), result };

    step = 'confirming';
    leave(reserves?.writing);
    const confirmation = await own.confirm(best, out, options.baseFor);
    const { learned, forgotten, kept, undone, saved, report } = confirmation;
    const confirmed = { name: best.stage.name, learned, forgotten, kept, undone };
    if (words.objectionTo(confirmation)) {
      if (isCutShort) return ofTime;
      return { outcome: 'failed', summary: words.unconfirmed(lineage, best, confirmation), confirmed, result };
    }
    if (isCutShort) onNotice(words.CUT_SHORT);
    const summary = words.repaired(lineage, best, confirmation, own.fitItems);
    const base = saved.base ?? baseOf(own.before.plan.stages[0] as WeightsStage);
    const card = modelCard({ name: baseName(out), base, isAdapter: saved.isAdapter, howMade: summary, report });
    confirmed.name = report.study.stages[2]!.name;
    return { outcome: 'repaired', summary, confirmed, result: confirmation.result, saved: { ...saved, card } };
  }

  try {
    return { ...(await work()), tried };
  } catch (error) {
    if (!workshop.signal.aborted) throw error;
    return { outcome: 'stopped', summary: words.stopped(!stop.aborted), tried };
  } finally {
    budget?.close();
  }
}
