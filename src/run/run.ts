/**
 * Does a plan's missing work: it loads each stage into an engine, sends it the schedule's batches, and stores the
 * responses. A long run makes two rounds, so that every stage has a small sample of every task early on.
 */
import { InputError, isInputError, located, messageOf } from '../common/errors';
import { range, stopwatch, sum } from '../common/numbers';
import { isDiverged, isOutOfMemory } from '../engine/faults';
import type { Checkpoint } from '../models/checkpoint';
import type { DeviceKind, Engine, Images, Step } from '../requests/engine';
import { imagesIn, type Request } from '../requests/requests';
import type { ServedModel } from '../servers/open';
import { modelKey, requestKey, type ResponseStore, type StoredResponse } from '../store/responses';
import { lastTrained } from '../study/exported';
import { isCheckup } from '../study/study';
import { briefMessage } from './devices';
import { checkStoredCopies, fetchImages, startDownloads } from './downloads';
import { withDrafts } from './drafts';
import { readStored, type AskedStage, type Plan, type PlannedModel } from './plan';
import type { Platform } from './platform';
import { andOthers, type Activity, type Progress } from './progress';
import { LiveReport } from './result-of';
import { Schedule, type Batch } from './schedule';
import { hasModel, isAsked } from './stages/source';
import { secondAsking } from './thinking';
import { Costs, type DeviceProfile } from './timing/costs';
import { Estimator } from './timing/estimator';

/** A stage waits for the second round only if loading it again takes at most this share of the scoring that waits. */
const RELOAD_SHARE = 0.05;
/** Nobody needs an early estimate of work that takes less than this. */
const SHORT_STAGE_SECONDS = 15;

const unsureNotice = (stage: string): string =>
  `The server of "${stage}" answered its test prompts a little differently during the run. It was busy, or its weights ` +
  'changed. The responses of that time are scored, but not kept for a later run.';

/** Stores one forward pass's responses while the next pass runs. */
export class ResponseWriter {
  /** Resolves once everything is stored. */
  written: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: Pick<ResponseStore, 'put'>) {}

  /** Starts at once, and waits only for the write before it. So the model is never more than a pass ahead. */
  async write(model: string, responses: ReadonlyMap<string, StoredResponse>): Promise<void> {
    // A failure is not stored, so that the next run tries again.
    const lasting = new Map([...responses].filter(([, { response }]) => response.kind !== 'failure'));
    if (lasting.size === 0) return;
    // An InputError ends the run. Any other error would be blamed on the device.
    const writing = this.store.put(model, lasting).catch((error: unknown) => {
      if (isInputError(error)) throw error;
      throw new InputError(`responses cannot be stored (${messageOf(error)}). Free some space.`);
    });
    const earlier = this.written;
    this.written = Promise.all([earlier, writing]);
    // Whoever awaits it next gets the error.
    this.written.catch(() => undefined);
    await earlier;
  }
}

/** Turns a failed read into an InputError, so that it is not blamed on the device. */
function withReadErrors(checkpoint: Checkpoint): Checkpoint {
  const read: Checkpoint['read'] = (file, start, end) =>
    checkpoint.read(file, start, end).catch((error: unknown) => {
      if (isInputError(error) || isOutOfMemory(error)) throw error;
      const cause = `${checkpoint.files[file]!.file.label} cannot be read (${briefMessage(error)}).`;
      throw new InputError(`${cause} Finished work is kept: run it again to go on.`);
    });
  return { ...checkpoint, read };
}

export class Run {
  readonly live: LiveReport;
  readonly estimator: Estimator;
  private readonly schedule: Schedule;
  private readonly writer: ResponseWriter;
  /** By stage: the reading of the store that is under way. */
  private readonly readings: (Promise<void> | undefined)[] = [];

  constructor(
    readonly plan: Plan,
    readonly platform: Platform,
    readonly signal: AbortSignal,
    readonly listener: { onProgress(progress: Progress): void; onNotice(notice: string): void },
    profile?: DeviceProfile,
  ) {
    this.live = new LiveReport(plan);
    this.schedule = new Schedule(plan, new Costs(plan, profile));
    this.estimator = new Estimator(this.schedule.costs, this.schedule.costsLeft());
    this.writer = new ResponseWriter(platform.responses);
  }

  /** Rejects if the signal stops it. The plan holds all finished work, however this ends. */
  async scoreStages(): Promise<void> {
    const { stages, study } = this.plan;
    const ended = new AbortController();
    const whileRunning = AbortSignal.any([this.signal, ended.signal]);
    const downloads = startDownloads(stages, whileRunning);
    void this.hashAhead(whileRunning);
    try {
      const queue = range(stages.length);
      // A checkup's verdicts need only the base and the last stage. The base gives way after its first items.
      // The run that writes drift's replies has the whole study, and only its first stage.
      const last = lastTrained(
        study,
        stages.map((stage) => (hasModel(stage) ? stage.checkpoint.quantization : undefined)),
      );
      if (isCheckup(study) && last > 0) queue.splice(1, 0, ...queue.splice(last, 1), 0);
      const firstRound = isCheckup(study) ? 1 : stages.length;
      for (let turn = 0; queue.length > 0; turn++) {
        const stage = queue.shift()!;
        // A stage may leave work for a second turn, if the next stage with work can start at once.
        const mayWait = (): boolean => {
          const next = queue.find((other) => other !== stage && this.schedule.hasWork(other));
          return turn < firstRound && next !== undefined && downloads.isDone(next);
        };
        await located(`Stage "${study.stages[stage]!.name}"`, async () => {
          await downloads.waitFor(stage, this.listener.onProgress);
          if (isAsked(stages[stage]!)) await this.takeTurn(stage, mayWait);
        }).catch((error: unknown) => this.giveUp(stage, error));
        if (turn < firstRound && this.schedule.hasWork(stage)) queue.push(stage);
      }
    } finally {
      ended.abort();
    }
  }

  /** Works until the stage is done or leaves the rest for the second round. If a device fails, it tries the next. */
  private async takeTurn(stage: number, mayWait: () => boolean): Promise<void> {
    const { plan, schedule, listener } = this;
    const [model, { name }] = [this.modelAt(stage), plan.study.stages[stage]!];
    // An identical stage or another tab may have done the work since it was planned.
    await this.refresh(stage);
    const isAhead = !schedule.hasEarlyWork(stage) && plan.stages.some((_, other) => schedule.hasEarlyWork(other));
    // Waiting is free before the stage is loaded, and a repeat's twin is going to do its work.
    if ((isAhead || model.isRepeat) && mayWait()) return;
    while (schedule.hasWork(stage)) {
      this.signal.throwIfAborted();
      // The images come first, so that a broken connection ends the run and is not taken for a broken image.
      for (const [task, { images }] of plan.tasks.entries()) {
        if (!images) continue;
        const wanted = imagesIn([...schedule.missingRequests(stage, task).values()]);
        await fetchImages(images, wanted, stage, listener.onProgress, this.signal);
      }
      if (model.kind === 'server') return this.scoreServed(stage, model.server, mayWait);
      const { device, notice } = plan.devices.choose(name, model);
      if (notice) listener.onNotice(notice);
      try {
        return await this.scoreOn(device, stage, mayWait);
      } catch (error) {
        if (this.signal.aborted || isInputError(error)) throw error;
        listener.onNotice(plan.devices.recover(name, model, device, error));
      } finally {
        this.estimator.recordUnload();
        this.reschedule(stage);
      }
    }
  }

  private async scoreServed(stage: number, server: ServedModel, mayWait: () => boolean): Promise<void> {
    // However the turn ends, the requests that are still under way are called off.
    const ended = new AbortController();
    try {
      await this.scoreWith(server.openEngine(AbortSignal.any([this.signal, ended.signal])), stage, 0, mayWait);
    } finally {
      ended.abort();
      this.estimator.recordUnload();
      this.reschedule(stage);
    }
  }

  private async scoreOn(device: DeviceKind, stage: number, mayWait: () => boolean): Promise<void> {
    const { signal, plan } = this;
    const { passedChecks } = plan.devices;
    const [model, { precision }, lap] = [this.modelAt(stage) as PlannedModel, plan.study, stopwatch()];
    const onShare = (share: number): void => this.report({ kind: 'load', stage, share });
    onShare(0);
    await checkStoredCopies(model.checkpoint.files, signal);
    const checkpoint = withReadErrors(model.checkpoint);
    const engine = await this.platform.openEngine({ device, checkpoint, precision, passedChecks, onShare, signal });
    await this.scoreWith(engine, stage, lap(), mayWait);
  }

  /** `seconds` is how long the engine took to load. */
  private async scoreWith(engine: Engine, stage: number, seconds: number, mayWait: () => boolean): Promise<void> {
    const { plan } = this;
    try {
      this.modelAt(stage).seconds.loading += seconds;
      this.estimator.recordLoad(stage, seconds);
      const [early, late] = this.schedule.roundsAt(stage);
      for (const group of early) await this.scoreBatch(engine, stage, group);
      const { loading, scoring } = this.estimator.secondsAt(stage);
      const isWorthReloading = isCheckup(plan.study) || loading <= RELOAD_SHARE * scoring;
      if (early.length > 0 && mayWait() && scoring >= SHORT_STAGE_SECONDS && isWorthReloading) return;
      for (const group of late) await this.scoreBatch(engine, stage, group);
    } finally {
      // A broken device may fail to close too, which must not hide the first fault.
      await engine.close().catch(() => undefined);
      await this.writer.written;
    }
  }

  /** Sends a group's requests to the engine as one batch. Each forward pass's responses go into the plan and into the store. */
  private async scoreBatch(engine: Engine, stage: number, group: readonly Batch[]): Promise<void> {
    this.signal.throwIfAborted();
    const [{ study }, { device }, tasks] = [this.plan, engine, group.map(({ task }) => task)];
    const cost = sum(group.map((batch) => batch.cost));
    const [model, lap] = [this.modelAt(stage), stopwatch()];
    const storeKey = await modelKey(model.identity!.fingerprint, study.precision);
    // Another task may have had the same requests since the batch was made.
    const missing = group.map((batch) => this.schedule.missingRequests(stage, batch.task, [batch]));
    const requests = new Map(missing.flatMap((own) => [...own]));
    const again = new Map<string, Request>();
    let [keys, shareDone] = [[...requests.keys()], 0];
    let storedAs = keys;
    const onStep = async ({ finished, share: own, isUnsure }: Step): Promise<void> => {
      for (const { index, response } of finished) {
        const key = keys[index]!;
        const task = tasks[missing.findIndex((own) => own.has(key))]!;
        const request = again.has(key) ? undefined : secondAsking(model.tasks[task]!, key, response);
        if (request) again.set(key, request);
        else model.responses.set(key, { response, device });
      }
      this.live.recount(
        stage,
        finished.map(({ index }) => keys[index]!).filter((key) => model.responses.has(key)),
      );
      const responses = new Map(finished.map(({ index, response }) => [storedAs[index]!, { response, device }]));
      if (isUnsure) this.listener.onNotice(unsureNotice(study.stages[stage]!.name));
      else await this.writer.write(storeKey, responses);
      // The batch's cost does not hold the second askings.
      const share = Math.max(own, shareDone);
      const seconds = lap();
      for (const batch of group) {
        const spent = seconds * (batch.cost / cost || 1 / group.length);
        model.seconds.tasks[batch.task]! += spent;
        this.estimator.recordWork(stage, batch.task, batch.cost * (share - shareDone), spent);
      }
      shareDone = share;
      this.report({ kind: 'score', stage, tasks, device });
      this.signal.throwIfAborted();
    };
    const ask = async (byKey: Map<string, Request>): Promise<void> => {
      if (byKey.size === 0) return;
      // A server is never shown what another model replied.
      const asked = model.kind === 'server' ? [...byKey.values()] : withDrafts(this.plan, stage, byKey);
      this.report({ kind: 'score', stage, tasks, device });
      const place = `task "${study.tasks[tasks[0]!]!.name}"${andOthers(tasks)}`;
      await located(place, () => engine.answer(asked, onStep, this.imagesOf(tasks[0]!)));
    };
    await ask(requests);
    [keys, storedAs] = [[...again.keys()], await Promise.all([...again.values()].map(requestKey))];
    await ask(again);
    for (const { task, endsPart } of group) if (endsPart) this.live.resample(stage, [task]);
  }

  private imagesOf(task: number): Images | undefined {
    const { images } = this.plan.tasks[task]!;
    const { getEncoding, putEncoding } = this.platform.responses;
    return images && { read: (id) => images.read(id), sha256: (id) => images.sha256(id), getEncoding, putEncoding };
  }

  /** A diverged checkpoint costs only its own scores, as long as another stage is left. Any other fault ends the run. */
  private giveUp(stage: number, error: unknown): void {
    const isLastLeft = this.plan.stages.every(({ fault }, other) => fault !== undefined || other === stage);
    if (isLastLeft || !isInputError(error) || !(error.remedy.isDamaged || isDiverged(error))) throw error;
    this.plan.stages[stage]!.fault = error.message;
    this.reschedule(stage);
  }

  /** Hashes the stages that the plan deferred, while an earlier one runs. A fault shows when its stage's turn comes. */
  private async hashAhead(signal: AbortSignal): Promise<void> {
    for (const [stage, { isHashDeferred, identity }] of this.plan.stages.entries()) {
      if (!isHashDeferred || identity || signal.aborted) continue;
      await this.refresh(stage).catch(() => undefined);
    }
  }

  /** The turn and `hashAhead` share one reading. A second one could reschedule a stage in the middle of its work. */
  private refresh(stage: number): Promise<void> {
    const reading = async (): Promise<void> => {
      await readStored(this.modelAt(stage), this.plan.study, this.platform.responses);
      this.live.resample(stage);
      this.reschedule(stage);
    };
    return (this.readings[stage] ??= reading().finally(() => delete this.readings[stage]));
  }

  private reschedule(stage: number): void {
    this.schedule.renew(stage);
    if (!this.plan.stages[stage]!.isRepeat) this.estimator.setLeft(stage, this.schedule.costsAt(stage));
  }

  private report(activity: Activity): void {
    this.listener.onProgress({ activity, share: this.estimator.share, secondsLeft: this.estimator.secondsLeft });
  }

  private modelAt(stage: number): AskedStage {
    return this.plan.stages[stage] as AskedStage;
  }
}
