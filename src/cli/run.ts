/** `ebbline run` */
import { InputError } from '../common/errors';
import { TEXT_EXPORTS } from '../report/exports/files';
import { agreementOf } from '../lessons/agreement';
import { readRecording } from '../lessons/lessons';
import type { DeviceKind } from '../requests/engine';
import { planRun, summarisePlan, type OpenStages, type PlanSummary } from '../run/plan';
import { describeForecast } from '../run/progress';
import { Run } from '../run/run';
import { hiderOf } from '../result/shareable';
import { describeFit } from '../run/timing/budget';
import { Forecaster } from '../run/timing/forecaster';
import { noticesOf, passedOverIn } from '../models/trainer/trainer-folder';
import { startsInMidTraining, type Study } from '../study/study';
import { count, size } from '../common/words';
import { lessonFiles, nodePlatform } from './environment';
import { checkExportFolder, holdsExport } from './export-folder';
import { nodeInstruments } from './instruments';
import { asRevised, present, type OutputOptions } from './output';
import { ProgressBar } from './progress-bar';
import { checkOut, holdsFile, writeResult } from './targets';
import { readStudyFile, type StudyFile } from './study-file';

export interface RunOptions extends OutputOptions {
  base?: string;
  out?: string;
  cache: string;
  device?: DeviceKind;
  checkRounding?: boolean;
  /** In seconds. */
  budget?: number;
}

const EXIT_INTERRUPTED = 130;

function announce({ items, itemsLeft, isUpperBound, downloads, faults }: PlanSummary): string[] {
  const left = `${isUpperBound ? 'Up to ' : ''}${count(itemsLeft, 'item')} to score`;
  return [
    ...faults.map((fault) => `Not to be scored: ${fault}`),
    ...downloads.map(({ model, bytes }) => `To download: ${size(bytes)} of ${model}.`),
    itemsLeft === items ? `${left}.` : `${left}; ${items - itemsLeft} need no new work.`,
  ];
}

async function withinBudget(study: Study, budget: number, forecaster: Forecaster, bar: ProgressBar): Promise<Study> {
  bar.flash('Measuring this device, and finding the largest sample that fits…');
  const fit = await forecaster.fit(study, budget).finally(() => bar.clear());
  if (fit.fits === 'none') throw new InputError(`--budget: ${describeFit(fit)}`);
  const toRepeat = fit.fits === 'some' ? ` To repeat this sample, put "limit": ${fit.study.limit} in the study.` : '';
  bar.say(describeFit(fit) + toRepeat);
  return fit.study;
}

/** What a stopped run has is in the cache, so it need not take the place of an earlier result. */
async function emptyTargets(options: RunOptions, bar: ProgressBar): Promise<RunOptions> {
  const kept = { ...options };
  for (const [option, isTaken] of [
    ['out', holdsFile],
    ['export', holdsExport],
  ] as const) {
    const path = options[option];
    if (!path || !(await isTaken(path))) continue;
    bar.say(`${path} stays as it was, since this run was stopped.`);
    kept[option] = undefined;
  }
  return kept;
}

export async function runCommand(path: string, options: RunOptions): Promise<void> {
  await runStudy(await readStudyFile(path, options.base), options);
}

export async function runStudy(
  { study: given, root, notice, openOrder, notes = [], lesson }: StudyFile,
  options: RunOptions,
): Promise<void> {
  if (openOrder && options.order === undefined) {
    const names = given.stages.map(({ name }) => name).join();
    throw new InputError(`${openOrder} Give the order of training, as in --order ${names}.`);
  }
  const asked = options.checkRounding ? { ...given, roundingControl: true } : given;
  const platform = await nodePlatform(root, options.cache, options.device);
  const bar = new ProgressBar(asked, process.stderr);
  const opened: OpenStages = new Map();
  const { budget } = options;
  // Measuring takes seconds, so only a budget brings it about.
  const forecaster = budget ? new Forecaster(platform, nodeInstruments(platform.devices), opened) : undefined;
  const study = forecaster ? await withinBudget(asked, budget!, forecaster, bar) : asked;
  bar.flash('Checking and hashing the checkpoints and the data…');
  const plan = await planRun(study, platform, opened, { isHasty: true }).finally(() => bar.clear());
  if (options.out) await checkOut(options.out);
  if (options.export)
    await checkExportFolder(options.export, new Map(Object.keys(TEXT_EXPORTS).map((name) => [name, undefined])));

  const hasModel = plan.stages.some(({ model }) => model);
  if (hasModel) announce(summarisePlan(plan)).forEach((line) => bar.say(line));
  const survey = hasModel ? await forecaster?.survey(plan) : undefined;
  if (survey) bar.say(describeForecast(await forecaster!.secondsFor(plan), summarisePlan(plan).downloads.length > 0));
  const said = new Set<string>();
  // The report says the early warnings again, without the user's folders.
  const hide = hiderOf(study);
  const warn = (warning: string): void => {
    if (!said.has(hide(warning))) bar.say(`warning: ${warning}`);
    said.add(hide(warning));
  };

  const stop = new AbortController();
  process.once('SIGINT', () => stop.abort());
  const run = new Run(
    plan,
    platform,
    { onProgress: (progress) => bar.show(progress), onNotice: warn },
    stop.signal,
    survey,
  );
  run.ledger.notices.push(...noticesOf(notes, study));
  run.ledger.gaps.push(...passedOverIn(notes, study));
  if (notes.length > 0 && options.base === undefined && startsInMidTraining(study)) {
    run.ledger.gaps.push('The folder does not name the model that its training began with. Give it with --base.');
  }
  // A misspelt name must not wait for the end.
  if (options.learned || options.order) await asRevised(run.ledger.result(), options);
  else if (notice) run.ledger.notices.push(`${notice} Change that with --order and --learned.`);
  if (hasModel) run.ledger.liveReport().warnings.forEach(warn);
  await run.execute().finally(() => bar.clear());
  if (survey) await forecaster!.learn(study.precision, survey, run.corrections);

  const result = await asRevised(run.ledger.result(), options);
  const targets = stop.signal.aborted ? await emptyTargets(options, bar) : options;
  if (targets.out) await writeResult(targets.out, result);
  const report = await present(result, targets, warn);
  if (!report.isComplete) {
    bar.say('Stopped. Finished work is kept: run the same command to go on.');
    process.exitCode = EXIT_INTERRUPTED;
  } else if (lesson && !budget) {
    bar.say(agreementOf(await readRecording(lesson, lessonFiles), result).text);
  }
}
