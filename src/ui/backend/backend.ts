/** All that the page asks of its worker. Reading, hashing, planning and storing happen here, so the page never freezes. */
import { BENCHMARK_NAMES } from '../../benchmarks/benchmarks';
import type { DroppedFile } from '../../data/drop';
import { ServerClient } from '../../data/served';
import { hasHardwareAdapter } from '../../engine/runtime-browser';
import { isInputError, messageOf, type Remedy } from '../../errors';
import type { DeviceKind } from '../../requests/engine';
import { Ledger } from '../../run/ledger';
import { planRun, summarisePlan, type PlanSummary } from '../../run/plan';
import type { Platform } from '../../run/platform';
import {
  deleteResult,
  listResults,
  openDatabase,
  responsesIn,
  type Database,
  type ResultSummary,
} from '../../store/database';
import { openWeightsDatabase } from '../../store/weights-database';
import { checkStudy } from '../../study/parse';
import type { Study } from '../../study/study';
import { keepResult, readResult, resultFile, storedResult, viewOf, type ResultView } from './archive';
import { jsonFilesWith, sourceOf, takeChoice, takeDrop } from './intake';
import { runInPage, whileSoleRun, type RunOutcome, type RunUpdate } from './page-run';
import { openWorkerEngine } from './worker-engine';
import { isSameStudy, stampsOf, Workspace, type Need, type WorkspaceState } from './workspace';

export interface StartOptions {
  isServed: boolean;
  /** From `?device=`. Asking for WebGPU takes a software adapter too. */
  device: string | null;
}

export interface Opening extends Pick<WorkspaceState, 'draft' | 'unfinished'> {
  device: DeviceKind;
}

/** What stands between a draft and its run. */
export interface Preview {
  needs: Need[];
  fault?: string;
  remedy?: Remedy;
  plan?: PlanSummary;
  /** References whose content is not what it was in the last run. */
  changed: string[];
}

export interface DropOutcome {
  draft: Study;
  notices: string[];
  result?: ResultView;
}

const checked = (draft: Study): Study => checkStudy(draft, 'The study', BENCHMARK_NAMES);

export class Backend {
  private database!: Database;
  private workspace!: Workspace;
  private platform!: Platform;
  private running?: AbortController;

  constructor(private readonly newEngineWorker: () => Worker) {}

  async start({ isServed, device }: StartOptions): Promise<Opening> {
    const server = isServed ? new ServerClient(location.origin) : undefined;
    const [database, downloads, servedStudy, hasGpu] = await Promise.all([
      openDatabase(),
      openWeightsDatabase(),
      server?.study() as Promise<Study | null> | undefined,
      device === 'webgpu' || (device !== 'wasm' && hasHardwareAdapter()),
    ]);
    this.database = database;
    this.workspace = await Workspace.open({ database, downloads, server, servedStudy: servedStudy ?? undefined });
    const { workspace } = this;
    this.platform = {
      get sources() {
        return workspace.sources;
      },
      responses: responsesIn(database),
      devices: hasGpu ? ['webgpu', 'wasm'] : ['wasm'],
      openEngine: (order) => openWorkerEngine(this.newEngineWorker(), order),
    };
    const { draft, unfinished } = this.workspace.state;
    return { draft, unfinished, device: this.platform.devices[0]! };
  }

  saveDraft(draft: Study): Promise<void> {
    return this.workspace.save({ draft, unfinished: undefined });
  }

  async startOver(draft: Study): Promise<void> {
    this.workspace.startOver(draft);
    await this.workspace.save();
  }

  setToken(token: string): void {
    this.workspace.setToken(token);
  }

  async preview(): Promise<Preview> {
    const { draft, expected } = this.workspace.state;
    const needs = this.workspace.needs();
    if (needs.length > 0 || draft.stages.length === 0 || draft.tasks.length === 0) return { needs, changed: [] };
    try {
      const plan = await planRun(checked(draft), this.platform, this.workspace.openStages);
      const changed = [...stampsOf(new Ledger(plan).provenance())].filter(([reference, now]) => {
        const before = expected.get(reference);
        return before?.length && now.length > 0 && JSON.stringify(before) !== JSON.stringify(now);
      });
      return { needs, plan: summarisePlan(plan), changed: changed.map(([reference]) => reference) };
    } catch (error) {
      // What was opened may be the cause, and the next check must look again.
      this.workspace.forgetOpened();
      return { needs, fault: messageOf(error), remedy: isInputError(error) ? error.remedy : undefined, changed: [] };
    }
  }

  /** `need` is given where the user chose the files for one reference. */
  async drop(dropped: DroppedFile[], need?: Need): Promise<DropOutcome> {
    const { workspace, database } = this;
    const before = workspace.state.draft;
    const outcome: Omit<DropOutcome, 'draft'> = { notices: [] };
    try {
      const [resultEntry] = need || dropped.length > 1 ? [] : await jsonFilesWith(/"ebbline-result\//, dropped);
      if (need) {
        await takeChoice(workspace, dropped, need);
      } else if (resultEntry) {
        const result = await readResult(sourceOf(resultEntry));
        // Its own id, so that it never replaces a result that was made here.
        outcome.result = viewOf((await sourceOf(resultEntry).sha256()).slice(0, 16), result);
        await keepResult(database, outcome.result, result);
      } else {
        outcome.notices = await takeDrop(workspace, dropped);
      }
    } catch (error) {
      outcome.notices = [messageOf(error)];
    }
    await workspace.save(isSameStudy(before, workspace.state.draft) ? {} : { unfinished: undefined });
    return { ...outcome, draft: workspace.state.draft };
  }

  run(onUpdate: (update: RunUpdate) => void): Promise<RunOutcome> {
    const { workspace, database, platform } = this;
    const { signal } = (this.running = new AbortController());
    return whileSoleRun(() =>
      runInPage(checked(workspace.state.draft), { workspace, database, platform, signal, onUpdate }),
    );
  }

  stop(): void {
    this.running?.abort();
  }

  results(): Promise<ResultSummary[]> {
    return listResults(this.database);
  }

  async openResult(id: string): Promise<ResultView> {
    return viewOf(id, await storedResult(this.database, id));
  }

  /** Makes the result's study the draft. */
  async takeUp(id: string): Promise<Study> {
    const { study, provenance } = await storedResult(this.database, id);
    await this.workspace.adopt(study, provenance);
    await this.workspace.save();
    return study;
  }

  resultFile(id: string): Promise<Blob> {
    return resultFile(this.database, id);
  }

  async deleteResult(id: string): Promise<void> {
    if (this.workspace.state.unfinished?.id === id) await this.workspace.save({ unfinished: undefined });
    await deleteResult(this.database, id);
  }
}
