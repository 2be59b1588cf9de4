/** Checks the draft, and finds what its run would take. */
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { isInputError, messageOf, type Remedy } from '../common/errors';
import { Ledger } from '../run/ledger';
import { planRun, summarisePlan, type Plan, type PlanSummary } from '../run/plan';
import type { Fit } from '../run/timing/budget';
import { checkStudy } from '../study/parse';
import type { Study } from '../study/study';
import type { Means } from './page-run';
import { changedSince, stampsOf } from './stamps';
import type { Need } from './workspace';

/** What stands between a draft and its run. */
export interface Preview {
  needs: Need[];
  fault?: string;
  remedy?: Remedy;
  plan?: PlanSummary;
  /** References whose content is not what it was in the last run. */
  changed: string[];
  /** What was passed over in a trainer's folder. */
  notices?: string[];
}

export const checked = (draft: Study): Study => checkStudy(draft, 'The study', BENCHMARK_NAMES);

export class Previewer {
  /** Of the latest preview. */
  private plan?: Plan;

  constructor(private readonly means: Pick<Means, 'workspace' | 'platform' | 'forecaster'>) {}

  /** With `isHasty` it does not wait for the hashes of later stages. */
  async preview(isHasty: boolean): Promise<Preview> {
    // A server that is gone shows as the check's fault.
    const notices = await this.means.workspace.folderNotices().catch(() => []);
    return { ...(await this.check(isHasty)), notices };
  }

  private async check(isHasty: boolean): Promise<Preview> {
    const { workspace, platform } = this.means;
    try {
      await workspace.forgetLostData();
      const [{ draft, expected }, needs] = [workspace.state, workspace.needs()];
      if (needs.length > 0 || draft.stages.length === 0 || draft.tasks.length === 0) return { needs, changed: [] };
      const plan = await planRun(checked(draft), platform, workspace.openStages, { isHasty });
      if (draft === workspace.state.draft) this.plan = plan;
      const now = stampsOf({ study: plan.study, tasks: plan.tasks, provenance: new Ledger(plan).provenance() });
      return { needs, plan: summarisePlan(plan), changed: changedSince(expected, now) };
    } catch (error) {
      // What was opened may be the cause, and the next check must look again.
      workspace.forgetOpened();
      const remedy = isInputError(error) ? error.remedy : undefined;
      return { needs: [], fault: messageOf(error), remedy, changed: [] };
    }
  }

  /** The seconds that the latest preview's work will take. The first call measures the device. */
  forecast(): Promise<number> {
    return this.means.forecaster.secondsFor(this.plan!);
  }

  /** It leaves the draft as it is. */
  fit(budget: number): Promise<Fit> {
    return this.means.forecaster.fit(checked(this.means.workspace.state.draft), budget);
  }
}
