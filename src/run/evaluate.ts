/** The door to a run. The command line, the page and the library all run a study through `evaluate`. */
import { isInputError, located } from '../common/errors';
import { stopwatch } from '../common/numbers';
import type { Report } from '../report/report';
import type { Result } from '../result/result';
import type { Study } from '../study/study';
import { findDistance, needsChecksum } from './distances';
import { takeReplies } from './drift';
import { isHashed, planRun, type Plan } from './plan';
import type { Platform } from './platform';
import type { Progress } from './progress';
import { checkingStudy, controlOf } from './quantization-check';
import { resultOf } from './result-of';
import { Run } from './run';
import { splitNotices } from './stages/shared-tokens';
import type { Forecaster } from './timing/forecaster';

/** What is finished so far. Both take time in a large study, so they are computed only when called. */
export interface Finished {
  result(): Result;
  report(): Report;
}

export interface Update extends Finished {
  progress: Progress;
}

export interface EvaluateOptions {
  /** Stops the run, which then resolves with what is finished. Before the study is planned, it rejects instead. */
  signal?: AbortSignal;
  /** Called after every forward pass, and while files download and load. */
  onUpdate?(update: Update): void;
}

/** What the page and the command line need beyond the library's options. */
interface ShellOptions {
  /** Awaited between the planning and the work. It may add notices and gaps to the plan, or throw to refuse the run. */
  onStart?(plan: Plan, finished: Finished): Promise<void>;
  /** Called for each notice that comes up during the work. The result holds them too. */
  onNotice?(notice: string): void;
  /** With one, the time left is known from the start, and the run's timings correct later forecasts. */
  forecaster?: Forecaster;
  /** Leaves out the tokenizer notices, the weight distances and the quantization check. */
  isScoresOnly?: boolean;
  /** Scores nothing, and only has the replies of drift written. The result then holds every request. */
  isRepliesOnly?: boolean;
}

/** Planning takes no signal, and may hash gigabytes or wait for a host. Leaving it behind does no harm. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** A trainer may have removed a checkpoint by now. That costs its distance, but no score. */
async function measureDistances(run: Run, withChecksum = false): Promise<void> {
  const { plan, platform, signal, listener } = run;
  const first = plan.stages[0]!;
  const left = [...plan.stages.entries()].filter(
    ([, stage]) =>
      isHashed(stage) && !stage.fault && (withChecksum ? needsChecksum(stage, plan.stages) : !stage.distance),
  );
  for (const [done, [position, stage]] of left.entries()) {
    if (!isHashed(first) || first.fault || !isHashed(stage)) return;
    const lap = stopwatch();
    let lastPercent = -1;
    const onShare = (share: number): void => {
      signal.throwIfAborted();
      if (Math.floor(share * 100) === lastPercent) return;
      lastPercent = Math.floor(share * 100);
      const activity = { kind: 'distance', stage: position, share } as const;
      listener.onProgress({ activity, share: (done + share) / left.length, secondsLeft: null });
    };
    try {
      stage.distance = await findDistance(first, stage, platform.responses, onShare, withChecksum);
      if (lastPercent >= 0 && !withChecksum) run.estimator.recordDistance(position, lap());
    } catch (error) {
      if (!isInputError(error)) throw error;
      const { name } = plan.study.stages[position]!;
      listener.onNotice(`The distance of "${name}" from the first stage was not measured: ${error.message}`);
    }
  }
  if (!withChecksum) await measureDistances(run, true);
}

/** Has the first stage write the replies that drift is measured on. A run of the plan must be made after this. */
async function writeReplies(plan: Plan, { platform, signal, listener }: Run): Promise<void> {
  const { replying, study, stages } = plan;
  if (!replying) return;
  // This is a small part of the work, so its own share and time would mislead.
  const onProgress = (progress: Progress): void =>
    listener.onProgress(
      progress.activity.kind === 'download' ? progress : { ...progress, share: 0, secondsLeft: null },
    );
  const own = { ...plan, stages: [replying], tasks: replying.tasks };
  await new Run(own, platform, signal, { ...listener, onProgress }).scoreStages();
  await takeReplies(study, stages, replying);
  stages[0]!.downloads = [];
  plan.replying = undefined;
}

async function checkQuantization(run: Run, { onNotice }: ShellOptions): Promise<void> {
  const { plan, platform, signal, listener } = run;
  const study = checkingStudy(plan.study, plan.stages);
  if (!study) return;
  await located(`The quantization check at ${study.precision}`, async () => {
    const check = await planRun(study, platform);
    await writeReplies(check, run);
    // The check's notices are about another precision, so they stay out of the result.
    await new Run(check, platform, signal, { ...listener, onNotice: (notice) => onNotice?.(notice) }).scoreStages();
    plan.control = controlOf(resultOf(check), plan.tasks);
  });
}

/** Computes the responses that the platform's store lacks, stores each as it arrives, and returns the study's result. */
export async function evaluate(
  study: Study,
  platform: Platform,
  options: EvaluateOptions & ShellOptions = {},
): Promise<Result> {
  const { signal = new AbortController().signal, forecaster } = options;
  const plan = await unlessAborted(planRun(study, platform, { defersHashing: true }), signal);
  // A run works without a profile, so a device that cannot be measured now is no fault.
  const profile = forecaster && (await unlessAborted(forecaster.profile(plan), signal).catch(() => undefined));
  signal.throwIfAborted();

  const finished: Finished = { result: () => resultOf(plan), report: () => run.live.current() };
  const onProgress = (progress: Progress): void => options.onUpdate?.({ progress, ...finished });
  const onNotice = (notice: string): void => {
    if (!plan.notices.has(notice)) options.onNotice?.(notice);
    plan.notices.add(notice);
  };
  const newRun = (): Run => new Run(plan, platform, signal, { onProgress, onNotice }, profile);
  let run = newRun();
  await options.onStart?.(plan, finished);
  try {
    if (plan.replying) run = await writeReplies(plan, run).then(newRun);
    if (!options.isRepliesOnly) await run.scoreStages();
    // These come last, so that no score waits for them.
    if (!options.isScoresOnly) {
      (await splitNotices(plan.study, plan.stages)).forEach(onNotice);
      await measureDistances(run);
      await checkQuantization(run, options);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    if (profile) await forecaster.learn(plan, profile, run.estimator.corrections);
  }
  return resultOf(plan);
}
