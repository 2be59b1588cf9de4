/** All that the page asks of its worker. Reading, hashing, planning and storing happen here, so the page never freezes. */
import { proxy, type ProxyMarked } from 'comlink';
import listing from 'virtual:lesson-listing';
import { BENCHMARK_NAMES } from '../../benchmarks/benchmarks';
import { checkpointsIn, type DroppedFile } from '../../data/drop';
import { blobFile } from '../../data/files';
import { lessonsOnSite } from '../../data/lessons';
import { ServerClient } from '../../data/served';
import { hasHardwareAdapter } from '../../engine/runtime-webgpu';
import { isInputError, messageOf, type Remedy } from '../../errors';
import { shortHash } from '../../hash';
import type { TextExport } from '../../interchange/exports/files';
import { importFiles, reportFilesAmong } from '../../interchange/imports/files';
import { matrixFragment, openFragment, studyFragment } from '../../interchange/links';
import type { ResultView } from '../../interchange/view';
import { cutWithId } from '../../lessons/cuts';
import type { DeviceKind } from '../../requests/engine';
import type { ItemPage, ItemQuery } from '../../run/items/browse';
import { Ledger } from '../../run/ledger';
import { planRun, summarisePlan, type Plan, type PlanSummary } from '../../run/plan';
import type { Platform } from '../../run/platform';
import type { Result } from '../../run/result';
import { revised, type Revision } from '../../run/revision';
import type { Fit } from '../../run/timing/budget';
import { Forecaster } from '../../run/timing/forecaster';
import { scorerVariants, type Variants } from '../../run/variants';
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
import { keepResult, storedResult } from './archive';
import { isImage } from './dropped-images';
import { sourceOf, takeChoice, takeDrop } from './intake';
import { Lessons } from './lessons';
import { runInPage, type Means, type RunOutcome, type RunUpdate } from './page-run';
import { Pictures } from './pictures';
import { whileSoleRun } from './run-lock';
import { Shown } from './shown';
import { WorkerEngines } from './worker-engine';
import { WorkerInstruments } from './worker-instruments';
import { isSameStudy, stampsOf, Workspace, type Need, type WorkspaceState } from './workspace';

export interface StartOptions {
  isServed: boolean;
  /** The address of the page, which a worker does not know. */
  site: string;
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
  /** The drop brought only images, which the result on show may lack. */
  isImagesOnly?: boolean;
}

const checked = (draft: Study): Study => checkStudy(draft, 'The study', BENCHMARK_NAMES);

export class Backend {
  lessons!: Lessons & ProxyMarked;
  private database!: Database;
  private workspace!: Workspace;
  private platform!: Platform;
  private pictures!: Pictures;
  private instruments!: WorkerInstruments;
  private forecaster!: Forecaster;
  /** Of the latest preview. */
  private plan?: Plan;
  private shown?: Shown;
  private revisedRecording?: Shown;
  private running?: AbortController;

  constructor(
    private readonly newEngineWorker: () => Worker,
    private readonly newMeasureWorker: () => Worker,
  ) {}

  async start({ isServed, site, device }: StartOptions): Promise<Opening> {
    const server = isServed ? new ServerClient(location.origin) : undefined;
    const [database, downloads, servedStudy, hasGpu] = await Promise.all([
      openDatabase(),
      openWeightsDatabase(),
      server?.study() as Promise<Study | null> | undefined,
      device === 'webgpu' || (device !== 'wasm' && hasHardwareAdapter()),
    ]);
    this.database = database;
    this.pictures = new Pictures(database);
    const lessons = lessonsOnSite(new URL('lessons/', site).href, listing, downloads);
    this.workspace = await Workspace.open({
      database,
      downloads,
      lessons,
      server,
      servedStudy: servedStudy ?? undefined,
    });
    const { workspace } = this;
    const engines = new WorkerEngines(this.newEngineWorker);
    this.platform = {
      get sources() {
        return workspace.sources;
      },
      responses: responsesIn(database),
      devices: hasGpu ? ['webgpu', 'wasm'] : ['wasm'],
      openEngine: (order) => engines.open(order),
    };
    this.instruments = new WorkerInstruments(this.newMeasureWorker, this.platform.devices);
    this.forecaster = new Forecaster(this.platform, this.instruments, workspace.openStages);
    this.lessons = proxy(new Lessons(lessons, (work) => this.alone(work)));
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

  /** With `isHasty` it does not wait for the hashes of later stages. */
  async preview(isHasty: boolean): Promise<Preview> {
    const { draft, expected } = this.workspace.state;
    const needs = this.workspace.needs();
    if (needs.length > 0 || draft.stages.length === 0 || draft.tasks.length === 0) return { needs, changed: [] };
    try {
      const plan = await planRun(checked(draft), this.platform, this.workspace.openStages, { isHasty });
      if (draft === this.workspace.state.draft) this.plan = plan;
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

  /** The seconds that the latest preview's work will take. The first call measures the device. */
  forecast(): Promise<number> {
    return this.forecaster.secondsFor(this.plan!);
  }

  /** It leaves the draft as it is. */
  fit(budget: number): Promise<Fit> {
    return this.forecaster.fit(checked(this.workspace.state.draft), budget);
  }

  /** `need` is given where the user chose the files for one reference. */
  async drop(dropped: DroppedFile[], need?: Need): Promise<DropOutcome> {
    const { workspace } = this;
    const before = workspace.state.draft;
    const outcome: Omit<DropOutcome, 'draft'> = { notices: [], isImagesOnly: dropped.every(isImage) };
    try {
      const isProject =
        need ||
        workspace.needs().length > 0 ||
        checkpointsIn(dropped).length > 0 ||
        dropped.some(({ path }) => /study\.json5?$/i.test(path));
      const reports = isProject && dropped.length > 1 ? [] : await reportFilesAmong(dropped.map(sourceOf));
      if (need) {
        await takeChoice(workspace, dropped, need);
      } else if (reports.length > 0) {
        outcome.result = await this.take(
          await importFiles(reports, false),
          dropped.length === 1 ? dropped[0]!.file : undefined,
        );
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
    return this.alone((means) => runInPage(checked(this.workspace.state.draft), { ...means, isDraft: true, onUpdate }));
  }

  stop(): void {
    this.running?.abort();
  }

  results(): Promise<ResultSummary[]> {
    return listResults(this.database);
  }

  async openResult(id: string): Promise<ResultView> {
    return (await this.open(id)).view;
  }

  async paste(text: string): Promise<ResultView> {
    return this.take(await importFiles([blobFile('Pasted matrix', new Blob([text]))]));
  }

  /** A study becomes the draft, and nothing runs or downloads until the user says so. */
  async openLink(fragment: string): Promise<{ draft: Study; result?: ResultView }> {
    const held = await openFragment(fragment);
    if ('result' in held) return { draft: this.workspace.state.draft, result: await this.take(held.result) };
    await this.startOver(held.study);
    return { draft: held.study };
  }

  async fragmentOf(id?: string): Promise<string> {
    return id === undefined
      ? studyFragment(this.workspace.state.draft)
      : matrixFragment((await this.open(id)).view.report);
  }

  async revise(id: string, revision: Revision): Promise<ResultView> {
    const shown = (this.shown = new Shown(id, revised((await this.open(id)).result, revision)));
    if (cutWithId(id)) this.revisedRecording = shown;
    else await keepResult(this.database, shown.view, shown.result);
    return shown.view;
  }

  /** A recording's revision lasts until the lesson shows something else. */
  forgetRevision(): void {
    if (this.shown === this.revisedRecording) this.shown = undefined;
  }

  async browse(id: string, query: ItemQuery): Promise<ItemPage> {
    return (await this.open(id)).browse(query);
  }

  async variants(id: string): Promise<Variants[]> {
    return scorerVariants((await this.open(id)).result);
  }

  async exportFile(id: string, name: TextExport): Promise<Blob> {
    return (await this.open(id)).file(name);
  }

  async picture({ name, hash }: { name: string; hash?: string }): Promise<Blob | undefined> {
    const kept = hash === undefined ? undefined : await this.pictures.get(hash);
    return kept ?? (await this.lessons.image(name, this.shown?.result.study)) ?? this.workspace.images.findById(name);
  }

  /** Makes the result's study the draft. */
  async takeUp(id: string): Promise<Study> {
    const { study, provenance } = (await this.open(id)).result;
    await this.workspace.adopt(study, provenance);
    await this.workspace.save();
    return study;
  }

  async deleteResult(id: string): Promise<void> {
    if (this.workspace.state.unfinished?.id === id) await this.workspace.save({ unfinished: undefined });
    await deleteResult(this.database, id);
    if (this.shown?.view.id === id) this.shown = undefined;
  }

  private async open(id: string): Promise<Shown> {
    return this.shown?.view.id === id ? this.shown : (this.shown = new Shown(id, await this.read(id)));
  }

  private async read(id: string): Promise<Result> {
    return (await this.lessons.recorded(id)) ?? storedResult(this.database, id);
  }

  private alone<T>(work: (means: Means) => Promise<T>): Promise<T> {
    const { workspace, database, platform, pictures, forecaster } = this;
    const { signal } = (this.running = new AbortController());
    // The run may add to the result that was last on show. A recording stays as it is.
    if (this.shown && !cutWithId(this.shown.view.id)) this.shown = undefined;
    return whileSoleRun(() =>
      this.instruments.pausedFor(() => work({ workspace, database, platform, pictures, forecaster, signal })),
    );
  }

  /** Under an id of its own, so that it never replaces a result that was made here. `file` spares writing it out again. */
  private async take(result: Result, file?: Blob): Promise<ResultView> {
    const { study, provenance, totals, savedAt } = result;
    const id = await shortHash([study, provenance, totals, !provenance.reading && savedAt]);
    const shown = (this.shown = new Shown(id, result));
    await keepResult(this.database, shown.view, result, provenance.reading ? undefined : file);
    return shown.view;
  }
}
