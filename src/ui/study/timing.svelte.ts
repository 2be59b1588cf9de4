/** How long the draft's run will take, and the time that the user wants it to fit. */
import { messageOf } from '../../common/errors';
import { describeFit, withLimitsOf } from '../../run/timing/budget';
import { parseDuration } from '../../run/timing/durations';
import type { Preview } from '../../worker/preview';
import type { Workbench } from '../workbench.svelte';

export interface Budget {
  asked: string;
  /** Undefined while the limit is being sought. */
  answer?: string;
  isRefused?: boolean;
}

export class Timing {
  /** In seconds. Undefined while that is worked out, and null where it cannot be. */
  forecast = $state<number | null>();
  /** It lasts until the draft's next change. */
  budget = $state.raw<Budget>();
  private fitting?: Promise<void>;

  constructor(private readonly bench: Pick<Workbench, 'backend' | 'draft' | 'edit' | 'phase' | 'preview'>) {}

  reset(): void {
    [this.forecast, this.budget] = [undefined, undefined];
  }

  /** For the panel that shows it, so that the device is not measured under a lesson or a result. */
  async askForecast(preview: Preview): Promise<void> {
    const forecast = await this.bench.backend.previewer.forecast().catch(() => null);
    if (preview === this.bench.preview && this.bench.phase !== 'running') this.forecast = forecast;
  }

  /** Sets the draft's limit to what fits a time in the user's words. */
  fitTo(asked: string): Promise<void> {
    return (this.fitting = this.seekLimit(asked));
  }

  /** Waits for a limit that is being sought, and says whether the run may start. */
  async mayRun(): Promise<boolean> {
    if (this.budget === undefined || this.budget.answer !== undefined) return true;
    await this.fitting;
    return !this.budget?.isRefused;
  }

  private async seekLimit(asked: string): Promise<void> {
    const { bench } = this;
    const budget = (this.budget = { asked });
    try {
      const fit = await bench.backend.previewer.fit(parseDuration(asked));
      if (this.budget !== budget) return;
      const isRefused = fit.fits === 'none';
      const edited = isRefused ? undefined : bench.edit(withLimitsOf(bench.draft, fit.study));
      this.budget = { asked, answer: describeFit(fit), isRefused };
      await edited;
    } catch (error) {
      if (this.budget === budget) this.budget = { asked, answer: messageOf(error), isRefused: true };
    }
  }
}
