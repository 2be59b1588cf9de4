/** How long the draft's run will take, and the time that the user wants it to fit. */
import { messageOf } from '../../common/errors';
import { describeFit, withLimitsOf } from '../../run/timing/budget';
import { parseDuration } from '../../run/timing/durations';
import type { Study } from '../../study/study';
import { draft } from './draft.svelte';
import { api } from './worker.svelte';

class Timing {
  /** In seconds. It is undefined while it is being worked out, and null where it cannot be. */
  forecast = $state<number | null>();
  /** Its answer is undefined while the limit is being sought. */
  budget = $state.raw<{ asked: string; answer?: string; isRefused?: boolean }>();
  private forecasting?: Promise<number | null>;
  private fitting?: Promise<void>;

  reset(): void {
    [this.forecast, this.forecasting, this.budget] = [undefined, undefined, undefined];
  }

  /** Only the panel that shows the forecast asks for it, so that no measurement runs under a lesson or a result. */
  async askForecast(): Promise<void> {
    const forecasting = (this.forecasting = api.previewer.forecast().catch(() => null));
    const seconds = await forecasting;
    if (forecasting === this.forecasting) this.forecast = seconds;
  }

  /** Finds the limit of items that fits a time such as "10 min", and passes the limited study to `edit`. */
  fitTo(asked: string, edit: (study: Study) => unknown): void {
    const budget = (this.budget = { asked });
    const seek = async (): Promise<void> => {
      const fit = await api.previewer.fit(parseDuration(asked));
      if (this.budget !== budget) return;
      const isRefused = fit.fits === 'none';
      // The edit resets the budget, so the answer is set after the edit has begun.
      const edited = isRefused ? undefined : edit(withLimitsOf(draft.study, fit.study));
      this.budget = { asked, answer: describeFit(fit), isRefused };
      await edited;
    };
    this.fitting = seek().catch((error: unknown) => {
      if (this.budget === budget) this.budget = { asked, answer: messageOf(error), isRefused: true };
    });
  }

  /** Waits for a limit that is being sought, and says whether the run may start. */
  async mayRun(): Promise<boolean> {
    if (this.budget === undefined || this.budget.answer !== undefined) return true;
    await this.fitting;
    return !this.budget?.isRefused;
  }
}

export const timing = new Timing();
