/** Does a plan's missing work, stage by stage. Each response is stored before the next pass starts. */
import { InputError, isInputError, located, messageOf } from '../errors';
import { sha256 } from '../hash';
import { Memo } from '../memo';
import { range } from '../numbers';
import { DEVICE_NAMES, type DeviceKind, type Engine, type Images } from '../requests/engine';
import { imagesIn, type Request } from '../requests/requests';
import type { StoredResponse } from '../store/responses';
import { capitalised } from '../words';
import { controlOf, controlStudy } from './control';
import { findDistance, type Measurable } from './distances';
import { fetchImages, startDownloads } from './downloads';
import { costOf, Estimator } from './estimate';
import { Ledger } from './ledger';
import { findStoredWork, planRun, type Plan } from './plan';
import type { Platform } from './platform';
import type { Activity, Progress } from './progress';

/** An engine tokenises a batch before its first pass, and computes shared shots once for each batch. */
const BATCH_REQUESTS = 512;
const BATCH_CHARACTERS = 1e6;

type Keyed = [key: string, request: Request];

function* batches(requests: readonly Keyed[]): Generator<Keyed[]> {
  let [batch, characters]: [Keyed[], number] = [[], 0];
  for (const entry of requests) {
    characters += costOf([entry[1]]);
    if (batch.push(entry) < BATCH_REQUESTS && characters < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

const requestsOf = (keyed: readonly Keyed[]): Request[] => keyed.map(([, request]) => request);

/** Returns the seconds since it was last called. */
function stopwatch(): () => number {
  let last = performance.now();
  return () => {
    const before = last;
    last = performance.now();
    return (last - before) / 1000;
  };
}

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
  private readonly estimator: Estimator;
  private readonly devices: DeviceKind[];
  private readonly tasks: number[];
  private readonly passedChecks = new Set<string>();
  private readonly imageHashes = new Memo<string>(Infinity);

  constructor(
    private readonly plan: Plan,
    private readonly platform: Platform,
    private readonly listener: RunListener,
    private readonly signal: AbortSignal,
  ) {
    this.ledger = new Ledger(plan);
    this.devices = [...platform.devices];
    this.tasks = range(plan.tasks.length);
    this.estimator = new Estimator(
      plan.stages.map(({ itemsLeft }, stage) =>
        this.tasks.map((task) => (itemsLeft > 0 ? this.costLeft(stage, task) : 0)),
      ),
    );
  }

  /** Resolves when all is done or the signal stops it. */
  async execute({ isScoresOnly = false } = {}): Promise<void> {
    const ended = new AbortController();
    const downloads = startDownloads(this.plan.stages, AbortSignal.any([this.signal, ended.signal]));
    try {
      for (const [stage, { name }] of this.plan.study.stages.entries()) {
        await located(`Stage "${name}"`, async () => {
          await downloads.waitFor(stage, (progress) => this.listener.onProgress(progress));
          await this.completeStage(stage);
        });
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

  private costLeft(stage: number, task: number): number {
    return costOf(requestsOf(this.ledger.missing(stage, task)));
  }

  private report(activity: Activity): void {
    this.listener.onProgress({ activity, share: this.estimator.share, secondsLeft: this.estimator.secondsLeft });
  }

  private async completeStage(stage: number): Promise<void> {
    const { model } = this.plan.stages[stage]!;
    if (!model) return;
    // Asked anew, since an identical stage or another tab may have done the work by now.
    const stored = await findStoredWork(model, this.plan, this.platform.responses);
    this.ledger.setStored(stage, stored);
    for (;;) {
      this.signal.throwIfAborted();
      for (const task of this.tasks) this.estimator.setLeft(stage, task, this.costLeft(stage, task));
      if (this.tasks.every((task) => this.ledger.missing(stage, task).length === 0)) return;
      await this.fetchImages(stage);
      try {
        return await this.runStage(stage, stored.modelKey);
      } catch (error) {
        if (this.signal.aborted || isInputError(error)) throw error;
        this.replaceDevice(stage, error);
      }
    }
  }

  /** Beforehand, so that a broken connection ends the run and is not taken for a broken image. */
  private async fetchImages(stage: number): Promise<void> {
    for (const [task, { images }] of this.plan.tasks.entries()) {
      if (!images) continue;
      const wanted = imagesIn(requestsOf(this.ledger.missing(stage, task)));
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

  private async runStage(stage: number, modelKey: string): Promise<void> {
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
      for (const task of this.tasks) {
        const place = `task "${this.plan.study.tasks[task]!.name}"`;
        await located(place, () => this.runCell(engine, modelKey, stage, task));
      }
    } finally {
      await engine.close();
    }
  }

  private async runCell(engine: Engine, modelKey: string, stage: number, task: number): Promise<void> {
    const activity: Activity = { kind: 'score', stage, task, device: engine.device };
    const { responses: store } = this.platform;
    const source = this.plan.tasks[task]!.images;
    const images: Images | undefined = source && {
      read: (image) => source.read(image),
      sha256: (image) => this.imageHashes.get(image, async () => sha256(await source.read(image))),
      getEncoding: (key) => store.getEncoding(key),
      putEncoding: (key, encoding) => store.putEncoding(key, encoding),
    };
    const lap = stopwatch();
    for (const batch of batches(this.ledger.missing(stage, task))) {
      this.signal.throwIfAborted();
      this.report(activity);
      const requests = requestsOf(batch);
      const cost = costOf(requests);
      let shareDone = 0;
      await engine.answer(
        requests,
        async ({ finished, share }) => {
          const responses = finished.map(
            ({ index, response }) => [batch[index]![0], { response, device: engine.device }] as const,
          );
          await this.keep(stage, modelKey, new Map(responses));
          const seconds = lap();
          this.ledger.seconds[stage]!.tasks[task]! += seconds;
          this.estimator.recordWork(stage, task, cost * (share - shareDone), seconds);
          shareDone = share;
          this.report(activity);
          this.signal.throwIfAborted();
        },
        images,
      );
    }
    this.estimator.setLeft(stage, task, 0);
  }

  private async keep(stage: number, modelKey: string, responses: Map<string, StoredResponse>): Promise<void> {
    if (responses.size === 0) return;
    this.ledger.add(stage, responses);
    // A failure is not stored, so that the next run tries again. A full disk is no fault of the device.
    const lasting = new Map([...responses].filter(([, { response }]) => response.kind !== 'failure'));
    await this.platform.responses.put(modelKey, lasting).catch((error: unknown) => {
      throw isInputError(error)
        ? error
        : new InputError(`responses cannot be stored (${messageOf(error)}). Free some space.`);
    });
  }
}
