/** `ebbline run` */
import { InputError } from '../errors';
import { agreementOf } from '../lessons/agreement';
import { readRecording } from '../lessons/lessons';
import type { DeviceKind } from '../requests/engine';
import { planRun, summarisePlan, type OpenStages, type PlanSummary } from '../run/plan';
import { describeForecast } from '../run/progress';
import { Run } from '../run/run';
import { describeFit } from '../run/timing/budget';
import { Forecaster } from '../run/timing/forecaster';
import { noticesOf, passedOverIn } from '../run/trainer-folder';
import { startsInMidTraining, type Study } from '../study/study';
import { count, size } from '../words';
import { lessonFiles, nodePlatform } from './environment';
import { nodeInstruments } from './instruments';
import { asRevised, present, type OutputOptions } from './output';
import { ProgressBar } from './progress-bar';
import { checkOut, makeExportFolder, writeResult } from './targets';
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

export async function runCommand(path: string, options: RunOptions): Promise<void> {
  await runStudy(await readStudyFile(path, options.base), options);
}

export async function runStudy(
  { study: given, root, notice, notes = [], lesson }: StudyFile,
  options: RunOptions,
): Promise<void> {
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
  if (options.export) await makeExportFolder(options.export);

  const hasModel = plan.stages.some(({ model }) => model);
  if (hasModel) announce(summarisePlan(plan)).forEach((line) => bar.say(line));
  const survey = hasModel ? await forecaster?.survey(plan) : undefined;
  if (survey) bar.say(describeForecast(await forecaster!.secondsFor(plan), summarisePlan(plan).downloads.length > 0));
  const said = new Set<string>();
  const warn = (warning: string): void => {
    if (!said.has(warning)) bar.say(`warning: ${warning}`);
    said.add(warning);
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
  if (options.out) await writeResult(options.out, result);
  const report = await present(result, options, warn);
  if (!report.isComplete) {
    bar.say('Stopped. Finished work is kept: run the same command to go on.');
    process.exitCode = EXIT_INTERRUPTED;
  } else if (lesson && !budget) {
    bar.say(agreementOf(await readRecording(lesson, lessonFiles), result).text);
  }
}
