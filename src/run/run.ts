/** Does a plan's missing work, stage by stage. A long run first gives every stage a small sample of every task. */
import { isInputError, located, messageOf } from '../errors';
import { range, stopwatch } from '../numbers';
import { DEVICE_NAMES, type DeviceKind, type Engine, type Images, type Step } from '../requests/engine';
import { imagesIn, type Request } from '../requests/requests';
import { capitalised } from '../words';
import { controlOf, controlStudy } from './control';
import { findDistance, type Measurable } from './distances';
import { fetchImages, startDownloads, type Downloads } from './downloads';
import { Keeper } from './keeper';
import { Ledger } from './ledger';
import { findStoredWork, planRun, type Plan } from './plan';
import type { Platform } from './platform';
import type { Activity, Progress } from './progress';
import { Schedule, type Batch } from './schedule';
import { Estimator } from './timing/estimator';
import type { Paces } from './timing/paces';
import { Prices, type Survey } from './timing/prices';

/** A stage waits for a second round only if loading it again is at most this share of the scoring that waits. */
const RELOAD_SHARE = 0.05;
/** Nobody needs an early estimate of work that takes less. */
const SHORT_STAGE_SECONDS = 15;

/** onnxruntime's messages open with a source location, and end with the cause. */
function brief(error: unknown): string {
  const line = messageOf(error).split('\n')[0]!;
  return line.length > 200 ? `…${line.slice(-200)}` : line;
}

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
  private readonly devices: DeviceKind[];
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
    this.devices = [...platform.devices];
    this.schedule = new Schedule(plan, new Prices(plan, survey), (stage, key) => this.ledger.isAnswered(stage, key));
    this.estimator = Estimator.of(this.schedule);
  }

  /** How far the survey was off. It says nothing where the device was replaced, or the tokens were only guessed. */
  get corrections(): Paces {
    const isCounted = this.plan.stages.every(({ model }, stage) => !model || this.survey?.tokenizers[stage]);
    return isCounted && this.devices.length === this.platform.devices.length ? this.estimator.corrections : {};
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
        });
        this.begun.add(stage);
        if (!isDone) queue.push(stage);
      }
      if (isScoresOnly) return;
      await this.measureDistances();
      await this.runControl();
    } catch (error) {
      if (!this.signal.aborted) throw error;
    } finally {
      ended.abort();
    }
  }

  /** Hashes what the plan put off while an earlier stage runs. A fault shows when its stage's turn comes. */
  private async identifyAhead(signal: AbortSignal): Promise<void> {
    for (const [stage, { model, isUnhashed }] of this.plan.stages.entries()) {
      if (!isUnhashed || signal.aborted) continue;
      const stored = await findStoredWork(model!, this.plan, this.platform.responses).catch(() => undefined);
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

  /** Returns false where the stage has left work for a second round. */
  private async visit(stage: number, mayWait: () => boolean): Promise<boolean> {
    const { model, isRepeat } = this.plan.stages[stage]!;
    if (!model) return true;
    // Asked anew, since an identical stage or another tab may have done the work by now.
    const stored = await findStoredWork(model, this.plan, this.platform.responses, this.ledger.storedAt(stage));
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
      try {
        return await this.runStage(stage, stored.modelKey, mayWait);
      } catch (error) {
        if (this.signal.aborted || isInputError(error)) throw error;
        this.replaceDevice(stage, error);
      } finally {
        this.estimator.recordUnload();
        this.reschedule(stage);
      }
    }
    return true;
  }

  private requestsIn(stage: number, task: number, batches: readonly Batch[]): Map<string, Request> {
    const { requests, probes } = this.plan.tasks[task]!;
    const keys = batches.flatMap(({ pieces }) => pieces.flatMap((piece) => piece.keys));
    const missing = keys.filter((key) => !this.ledger.isAnswered(stage, key));
    return new Map(missing.map((key) => [key, requests.get(key) ?? probes!.requests.get(key)!]));
  }

  private missing(stage: number, task: number): Request[] {
    return [...this.requestsIn(stage, task, this.schedule.batches[stage]![task]!).values()];
  }

  /** Beforehand, so that a broken connection ends the run and is not taken for a broken image. */
  private async fetchImages(stage: number): Promise<void> {
    for (const [task, { images }] of this.plan.tasks.entries()) {
      if (!images) continue;
      const wanted = imagesIn(this.missing(stage, task));
      await fetchImages(images, wanted, stage, (progress) => this.listener.onProgress(progress), this.signal);
    }
  }

  private async runControl(): Promise<void> {
    const study = controlStudy(this.plan);
    if (!study) return;
    const control = new Run(await planRun(study, this.platform), this.platform, this.listener, this.signal);
    await located(`The rounding control at ${study.precision}`, () => control.execute());
    this.signal.throwIfAborted();
    this.ledger.control = controlOf(this.plan, control.ledger.result());
  }

  /** Last, so that no score waits for them. */
  private async measureDistances(): Promise<void> {
    const { stages, study } = this.plan;
    const measurable = (stage: number): Measurable => ({ ...stages[stage]!.model!, ...this.ledger.identity(stage)! });
    const left = range(stages.length).filter(
      (stage) => stages[0]!.model && stages[stage]!.model && !stages[stage]!.distance,
    );
    for (const [done, stage] of left.entries()) {
      const lap = stopwatch();
      let lastPercent = -1;
      const onShare = (share: number): void => {
        this.signal.throwIfAborted();
        if (Math.floor(share * 100) === lastPercent) return;
        lastPercent = Math.floor(share * 100);
        const activity: Activity = { kind: 'distance', stage, share };
        this.listener.onProgress({ activity, share: (done + share) / left.length, secondsLeft: null });
      };
      this.ledger.distances[stage] = await located(`Stage "${study.stages[stage]!.name}"`, () =>
        findDistance(measurable(0), measurable(stage), this.platform.responses, onShare),
      );
      if (lastPercent >= 0) this.estimator.recordDistance(stage, lap());
    }
  }

  private replaceDevice(stage: number, error: unknown): void {
    const failure = `${DEVICE_NAMES[this.devices.shift()!]} failed (${brief(error)})`;
    const [next] = this.devices;
    if (!next) {
      const { name } = this.plan.study.stages[stage]!;
      throw new Error(
        `Stage "${name}": ${failure}. Finished work is kept. If memory ran out, choose a lower precision.`,
      );
    }
    const notice = `${capitalised(failure)}, so the run went on with ${DEVICE_NAMES[next]}.`;
    this.ledger.notices.push(notice);
    this.listener.onNotice?.(notice);
  }

  private async runStage(stage: number, modelKey: string, mayWait: () => boolean): Promise<boolean> {
    const lap = stopwatch();
    const onShare = (share: number): void => this.report({ kind: 'load', stage, share });
    onShare(0);
    const engine = await this.platform.openEngine({
      device: this.devices[0]!,
      checkpoint: this.plan.stages[stage]!.model!.checkpoint,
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
      await this.runRound(engine, modelKey, stage, true);
      if (hasEarlyWork && mayWait() && this.isWorthReloading(stage)) return false;
      await this.runRound(engine, modelKey, stage, false);
      return true;
    } finally {
      await engine.close().finally(() => this.keeper.flush());
    }
  }

  private async runRound(engine: Engine, modelKey: string, stage: number, isEarly: boolean): Promise<void> {
    const round = this.schedule.batches[stage]!.map((cell) => cell.filter((batch) => batch.isEarly === isEarly));
    for (const [task, batches] of round.entries()) {
      await located(`task "${this.plan.study.tasks[task]!.name}"`, async () => {
        for (const batch of batches) await this.runBatch(engine, modelKey, stage, task, batch);
      });
    }
  }

  private async runBatch(engine: Engine, modelKey: string, stage: number, task: number, batch: Batch): Promise<void> {
    this.signal.throwIfAborted();
    const lap = stopwatch();
    const activity: Activity = { kind: 'score', stage, task, device: engine.device };
    const { responses: store } = this.platform;
    const source = this.plan.tasks[task]!.images;
    const images: Images | undefined = source && {
      read: (image) => source.read(image),
      sha256: (image) => source.sha256(image),
      getEncoding: (key) => store.getEncoding(key),
      putEncoding: (key, encoding) => store.putEncoding(key, encoding),
    };
    // Another task may have had the same requests.
    const requests = this.requestsIn(stage, task, [batch]);
    const keys = [...requests.keys()];
    let shareDone = 0;
    const onStep = async ({ finished, share }: Step): Promise<void> => {
      const responses = new Map(
        finished.map(({ index, response }) => [keys[index]!, { response, device: engine.device }]),
      );
      this.ledger.add(stage, responses);
      await this.keeper.keep(modelKey, responses);
      const seconds = lap();
      this.ledger.seconds[stage]!.tasks[task]! += seconds;
      this.estimator.recordWork(stage, task, batch.price * (share - shareDone), seconds);
      shareDone = share;
      this.report(activity);
      this.signal.throwIfAborted();
    };
    if (requests.size > 0) {
      this.report(activity);
      await engine.answer([...requests.values()], onStep, images);
    }
    if (batch.endsPart) this.ledger.closeSample(stage, task);
  }
}
