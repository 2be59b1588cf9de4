/** Does a plan's missing work, stage by stage. A long run first gives every stage a small sample of every task. */
import { isDiverged } from '../engine/faults';
import { isInputError, located } from '../common/errors';
import { range, stopwatch } from '../common/numbers';
import type { DeviceKind } from '../requests/engine';
import { imagesIn } from '../requests/requests';
import { controlOf, controlStudy } from './control';
import { blamingFiles, Devices } from './devices';
import { measureDistances } from './distances';
import { checkStoredCopies, fetchImages, startDownloads, type Downloads } from './downloads';
import { Keeper } from './response-writer';
import { Ledger } from './ledger';
import type { RunParts } from './parts';
import { planRun, type Plan } from './plan';
import type { Platform } from './platform';
import type { Activity, Progress } from './progress';
import { Schedule } from './schedule';
import { Scorer } from './batch-runner';
import { splitNotices } from './stages/split-notices';
import { findStoredWork } from './stored-work';
import { Estimator } from './timing/estimator';
import type { Paces } from './timing/paces';
import { Prices, type Survey } from './timing/prices';

/** A stage waits for a second round only if loading it again is at most this share of the scoring that waits. */
const RELOAD_SHARE = 0.05;
/** Nobody needs an early estimate of work that takes less. */
const SHORT_STAGE_SECONDS = 15;

export interface RunListener {
  onProgress(progress: Progress): void;
  onNotice?(notice: string): void;
}

export class Run {
  /** Holds all finished work, however the run ends. */
  readonly ledger: Ledger;
  private readonly schedule: Schedule;
  private readonly estimator: Estimator;
  private readonly keeper: Keeper;
  private readonly parts: RunParts;
  private readonly scorer: Scorer;
  private readonly devices: Devices;
  private readonly passedChecks = new Set<string>();
  /** The stages that have had their first round. */
  private readonly begun = new Set<number>();

  /** With a `survey` of the device, the time left is known from the start. */
  constructor(
    private readonly plan: Plan,
    private readonly platform: Platform,
    private readonly listener: RunListener,
    private readonly signal: AbortSignal,
    private readonly survey?: Survey,
  ) {
    this.ledger = new Ledger(plan);
    this.keeper = new Keeper(platform.responses);
    this.devices = new Devices(plan, platform.devices, (notice) => this.notify(notice));
    this.schedule = new Schedule(plan, new Prices(plan, survey), (stage, key) => this.ledger.isAnswered(stage, key));
    this.estimator = Estimator.of(this.schedule);
    this.parts = {
      plan,
      ledger: this.ledger,
      keeper: this.keeper,
      estimator: this.estimator,
      store: platform.responses,
      signal,
      onProgress: (progress) => listener.onProgress(progress),
      report: (activity) => this.report(activity),
      notify: (notice) => this.notify(notice),
    };
    this.scorer = new Scorer(this.parts);
  }

  /** How far the survey was off. It says nothing where the device was replaced, or the tokens were only guessed. */
  get corrections(): Paces {
    const isCounted = this.plan.stages.every(({ model }, stage) => !model || this.survey?.tokenizers[stage]);
    return isCounted && this.devices.usedOnlyBest ? this.estimator.corrections : {};
  }

  /** Resolves when all is done or the signal stops it. */
  async execute({ isScoresOnly = false } = {}): Promise<void> {
    const ended = new AbortController();
    const whileRunning = AbortSignal.any([this.signal, ended.signal]);
    const downloads = startDownloads(this.plan.stages, whileRunning);
    void this.identifyAhead(whileRunning);
    try {
      const queue = range(this.plan.stages.length);
      while (queue.length > 0) {
        const stage = queue.shift()!;
        const isDone = await located(`Stage "${this.plan.study.stages[stage]!.name}"`, async () => {
          await downloads.waitFor(stage, (progress) => this.listener.onProgress(progress));
          return this.visit(stage, () => this.mayMakeWay(stage, queue, downloads));
        }).catch((error: unknown) => this.giveUp(stage, error));
        this.begun.add(stage);
        if (!isDone) queue.push(stage);
      }
      if (isScoresOnly) return;
      // Last, so that no score waits for them.
      for (const notice of await splitNotices(this.plan)) this.notify(notice);
      await measureDistances(this.parts);
      await this.runControl();
    } catch (error) {
      if (!this.signal.aborted) throw error;
    } finally {
      ended.abort();
    }
  }

  /** A diverged checkpoint costs only its own scores, as long as another stage is left. Any other fault ends the run. */
  private giveUp(stage: number, error: unknown): true {
    const isLastLeft = this.ledger.faults.every((fault, other) => fault !== undefined || other === stage);
    if (isLastLeft || !isInputError(error) || !(error.remedy.isDamaged || isDiverged(error))) throw error;
    this.ledger.setFault(stage, error.message);
    this.reschedule(stage);
    return true;
  }

  /** Hashes what the plan put off while an earlier stage runs. A fault shows when its stage's turn comes. */
  private async identifyAhead(signal: AbortSignal): Promise<void> {
    for (const [stage, { model, tasks, isUnhashed }] of this.plan.stages.entries()) {
      if (!isUnhashed || signal.aborted) continue;
      const stored = await findStoredWork(model!, { ...this.plan, tasks }, this.platform.responses).catch(
        () => undefined,
      );
      if (!stored || signal.aborted || this.ledger.identity(stage)) continue;
      this.ledger.setStored(stage, stored);
      this.reschedule(stage);
    }
  }

  private reschedule(stage: number): void {
    this.schedule.renew(stage);
    if (!this.plan.stages[stage]!.isRepeat) this.estimator.setLeft(stage, this.schedule.pricesAt(stage));
  }

  /** Whether the rest of a stage may wait until the stages in the queue have had their turn. None waits twice. */
  private mayMakeWay(stage: number, queue: readonly number[], downloads: Downloads): boolean {
    const next = queue.find((other) => this.schedule.hasWork(other));
    return next !== undefined && !this.begun.has(stage) && downloads.isDone(next);
  }

  private isWorthReloading(stage: number): boolean {
    const { loading, scoring } = this.estimator.secondsAt(stage);
    return scoring >= SHORT_STAGE_SECONDS && loading <= RELOAD_SHARE * scoring;
  }

  private report(activity: Activity): void {
    this.listener.onProgress({ activity, share: this.estimator.share, secondsLeft: this.estimator.secondsLeft });
  }

  private notify(notice: string): void {
    if (this.ledger.notices.includes(notice)) return;
    this.ledger.notices.push(notice);
    this.listener.onNotice?.(notice);
  }

  /** Returns false where the stage has left work for a second round. */
  private async visit(stage: number, mayWait: () => boolean): Promise<boolean> {
    const { model, tasks, isRepeat } = this.plan.stages[stage]!;
    if (!model) return true;
    // Asked anew, since an identical stage or another tab may have done the work by now.
    const stored = await findStoredWork(
      model,
      { ...this.plan, tasks },
      this.platform.responses,
      this.ledger.storedAt(stage),
    );
    this.ledger.setStored(stage, stored);
    this.reschedule(stage);
    // Its first round was done before, so it can wait at no cost.
    const isAhead =
      !this.schedule.hasEarlyWork(stage) && this.plan.stages.some((_, other) => this.schedule.hasEarlyWork(other));
    // A repeat's work is its twin's.
    if ((isAhead || isRepeat) && this.schedule.hasWork(stage) && mayWait()) return false;
    while (this.schedule.hasWork(stage)) {
      this.signal.throwIfAborted();
      await this.fetchImages(stage);
      const device = this.devices.choose(stage);
      try {
        return await this.runStage(stage, device, mayWait);
      } catch (error) {
        if (this.signal.aborted || isInputError(error)) throw error;
        this.devices.recover(stage, device, error);
      } finally {
        this.estimator.recordUnload();
        this.reschedule(stage);
      }
    }
    return true;
  }

  /** Beforehand, so that a broken connection ends the run and is not taken for a broken image. */
  private async fetchImages(stage: number): Promise<void> {
    for (const [task, { images }] of this.plan.tasks.entries()) {
      if (!images) continue;
      const wanted = imagesIn([...this.scorer.missingIn(stage, task, this.schedule.batches[stage]![task]!).values()]);
      await fetchImages(images, wanted, stage, (progress) => this.listener.onProgress(progress), this.signal);
    }
  }

  private async runControl(): Promise<void> {
    const study = controlStudy(this.plan);
    if (!study) return;
    const place = `The rounding control at ${study.precision}`;
    const plan = await located(place, () => planRun(study, this.platform));
    const control = new Run(plan, this.platform, this.listener, this.signal);
    await located(place, () => control.execute());
    this.signal.throwIfAborted();
    this.ledger.control = controlOf(this.plan, control.ledger.result());
  }

  private async runStage(stage: number, device: DeviceKind, mayWait: () => boolean): Promise<boolean> {
    const lap = stopwatch();
    const onShare = (share: number): void => this.report({ kind: 'load', stage, share });
    const { checkpoint } = this.plan.stages[stage]!.model!;
    onShare(0);
    await checkStoredCopies(checkpoint.files, this.signal);
    const engine = await this.platform.openEngine({
      device,
      checkpoint: blamingFiles(checkpoint),
      precision: this.plan.study.precision,
      passedChecks: this.passedChecks,
      onShare,
      signal: this.signal,
    });
    try {
      const seconds = lap();
      this.ledger.seconds[stage]!.loading += seconds;
      this.estimator.recordLoad(stage, seconds);
      const hasEarlyWork = this.schedule.hasEarlyWork(stage);
      await this.scorer.score(engine, stage, this.schedule.roundAt(stage, 'first'));
      if (hasEarlyWork && mayWait() && this.isWorthReloading(stage)) return false;
      await this.scorer.score(engine, stage, this.schedule.roundAt(stage, 'second'));
      return true;
    } finally {
      // A broken device may fail to close too, which must not hide the first fault.
      await engine.close().catch(() => undefined);
      await this.keeper.flush();
    }
  }
}
