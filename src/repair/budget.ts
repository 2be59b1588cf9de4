/** Divides a length of time among the steps of a repair. */
import { InputError } from '../common/errors';
import { sha256 } from '../common/hash';
import { sum } from '../common/numbers';
import { count } from '../common/words';
import { planRun } from '../run/plan';
import type { WeightsStage } from '../run/stages/source';
import { exactDuration } from '../run/timing/durations';
import type { Forecaster } from '../run/timing/forecaster';
import { isPlainLora } from '../saving/saved-form';
import type { Study } from '../study/study';
import { scaled } from './candidates';
import type { Lineage, Workshop } from './workshop';

/** The scores before and after may take this share of a budget. The search gets the rest. */
const SCORING_SHARE = 0.45;
/** The confirmation is given this many times its forecast, and some seconds for opening its files. */
const RESERVE = { factor: 1.5, seconds: 3 };
/** A whole model is computed once to be hashed, once to be scored and once to be written. */
const COMPUTED_BYTES_A_SECOND = 50e6;
/** No candidate has this scale, so none of its responses are stored, and it can stand in for a repair in a forecast. */
const STAND_IN_SCALE = 0.77;

export interface BudgetOptions {
  seconds: number;
  /** How many of them have gone already. */
  spent?: number;
  forecaster: Forecaster;
}

export class Budget {
  private readonly end: number;
  private readonly timers: ReturnType<typeof setTimeout>[] = [];

  constructor(
    private readonly options: BudgetOptions,
    private readonly workshop: Workshop,
    private readonly lineage: Lineage,
  ) {
    this.end = performance.now() + 1000 * (options.seconds - (options.spent ?? 0));
  }

  /** Stops the work so many seconds before the end. Node 20 may collect `AbortSignal.timeout` before it fires. */
  signalFor(seconds: number, stop: AbortSignal): AbortSignal {
    const late = new AbortController();
    this.timers.push(setTimeout(() => late.abort(), this.end - performance.now() - 1000 * seconds));
    return AbortSignal.any([stop, late.signal]);
  }

  /** Lowers the study's limits until its scores fit. The limit is stored, so that a repair goes on with the same items. */
  async limitItems(): Promise<void> {
    const { workshop, options } = this;
    const [{ settings, listener }, { responses }] = [workshop, workshop.platform];
    const key = await sha256(JSON.stringify(['limit', settings, this.lineage, options.seconds]));
    const limit = (await responses.getEncoding(key))?.[0] ?? (await this.largestLimit());
    await responses.putEncoding(key, Float32Array.of(limit));
    if (limit >= (settings.limit ?? Infinity)) return;
    const tasks = settings.tasks.map((task) => ((task.limit ?? 0) > limit ? { ...task, limit } : task));
    workshop.settings = { ...settings, limit, tasks };
    listener.onNotice(`To end in ${exactDuration(options.seconds)}, it scores at most ${count(limit, 'item')} a task.`);
  }

  /** The seconds that must be left when the search ends, and when the confirmation does. */
  async reserves(study: Study, tuned: WeightsStage): Promise<{ confirming: number; writing: number }> {
    const forecast = await this.options.forecaster.secondsFor(
      await planRun(this.withStandIn(study), this.workshop.platform),
    );
    const bytes = isPlainLora(tuned) ? 0 : sum(tuned.checkpoint.files.map(({ file }) => file.size));
    const computing = bytes / COMPUTED_BYTES_A_SECOND;
    return { confirming: RESERVE.factor * forecast + RESERVE.seconds + 3 * computing, writing: 1 + computing };
  }

  close(): void {
    this.timers.forEach(clearTimeout);
  }

  private withStandIn({ tasks }: Study): Study {
    const { lineage, workshop } = this;
    return workshop.studyOf([lineage.base, lineage.tuned, scaled(lineage, STAND_IN_SCALE)], tasks);
  }

  private async largestLimit(): Promise<number> {
    const { workshop, options } = this;
    workshop.listener.onWork('Measuring this device, and finding the largest sample that fits', 0);
    const fit = await options.forecaster.fit(this.withStandIn(workshop.settings), SCORING_SHARE * options.seconds);
    if (fit.fits !== 'none') return fit.study.limit ?? Infinity;
    const needed = exactDuration(Math.ceil(fit.seconds / SCORING_SHARE));
    throw new InputError(`even a repair on the smallest sample takes about ${needed}. Allow more time.`);
  }
}
