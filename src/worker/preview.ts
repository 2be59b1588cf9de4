/** Checks the draft, and finds what its run would take. */
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { isInputError, messageOf, type Remedy } from '../common/errors';
import { planRun, summarisePlan, type Plan, type PlanSummary } from '../run/plan';
import { provenanceOf } from '../run/result-of';
import { hasModel } from '../run/stages/source';
import type { Fit } from '../run/timing/budget';
import { endpointsOf } from '../study/endpoints';
import { checkStudy } from '../study/parse';
import type { Study } from '../study/study';
import type { PageDevices } from './page-devices';
import type { RunContext } from './page-run';
import type { ServerAccess } from './server-access';
import { changedSince, stampsOf } from './stamps';
import type { Need } from './workspace';

/** What a draft still lacks, or else what its run would do. */
export interface Preview {
  needs: Need[];
  /** The draft has a server that the user has yet to connect to. */
  awaitsServer?: boolean;
  fault?: string;
  remedy?: Remedy;
  plan?: PlanSummary;
  /** References whose content is not what it was in the last run. */
  changed: string[];
  /** What was left out of a trainer's folder. */
  notices?: string[];
}

export const checked = (draft: Study): Study => checkStudy(draft, 'The study', BENCHMARK_NAMES);

export class Previewer {
  /** The plan of the latest preview. */
  private plan?: Plan;

  constructor(
    private readonly context: Pick<RunContext, 'workspace' | 'platform' | 'forecaster'>,
    private readonly servers: ServerAccess,
    private readonly devices: PageDevices,
  ) {}

  /** With `defersHashing`, it does not wait for the hashes of later stages. */
  async preview(defersHashing: boolean): Promise<Preview> {
    const { workspace, platform } = this.context;
    // If the server is gone, that shows as the fault below.
    const notices = await workspace.folderNotices().catch(() => []);
    try {
      await workspace.forgetLostData();
      const [{ draft, expected }, needs] = [workspace.state, workspace.needs()];
      if (!endpointsOf(draft).every((endpoint) => this.servers.isAllowed(endpoint)))
        return { needs, notices, awaitsServer: true, changed: [] };
      const isIncomplete = needs.length > 0 || draft.stages.length === 0 || draft.tasks.length === 0;
      if (isIncomplete) return { needs, notices, changed: [] };
      const plan = await planRun(checked(draft), platform, { defersHashing });
      if (draft === workspace.state.draft) this.plan = plan;
      const now = stampsOf({ study: plan.study, tasks: plan.tasks, provenance: provenanceOf(plan) });
      return { needs, notices, plan: summarisePlan(plan), changed: changedSince(expected, now) };
    } catch (error) {
      // What was opened may be the cause, and the next check must look again.
      workspace.forgetOpened();
      const remedy = isInputError(error) ? error.remedy : undefined;
      return { needs: [], notices, fault: messageOf(error), remedy, changed: [] };
    }
  }

  /** The seconds that the latest preview's work will take. The first call measures the devices. */
  async forecast(): Promise<number> {
    const [plan, { forecaster }] = [this.plan!, this.context];
    if (plan.stages.some(hasModel)) await this.devices.rank(forecaster);
    return forecaster.secondsFor(plan);
  }

  /** Finds the largest limit that fits the budget, without changing the draft. */
  async fit(budget: number): Promise<Fit> {
    await this.devices.rank(this.context.forecaster);
    return this.context.forecaster.fit(checked(this.context.workspace.state.draft), budget);
  }
}
