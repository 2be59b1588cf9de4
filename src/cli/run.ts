/** `ebbline run` */
import { InputError } from '../common/errors';
import { nodeRuntime } from '../engine/runtime/runtime-node';
import { agreementOf } from '../lessons/agreement';
import { readRecording } from '../lessons/lessons';
import { BASIS_WORDS } from '../report/checkup/early';
import { evaluate, type Finished, type Update } from '../run/evaluate';
import { summarisePlan, type Plan, type PlanSummary } from '../run/plan';
import { describeForecast } from '../run/progress';
import { isAsked } from '../run/stages/source';
import { hiderOf } from '../result/shareable';
import { describeFit } from '../run/timing/budget';
import { Forecaster } from '../run/timing/forecaster';
import { newProfiler } from '../run/timing/profiler';
import { noticesOf, passedOverIn } from '../models/trainer/trainer-folder';
import { endpointsOf, isOnThisMachine } from '../study/endpoints';
import { isCheckup, startsInMidTraining, type Study } from '../study/study';
import { count, size } from '../common/words';
import { lessonFiles, nodePlatform, type NodeOptions } from './node-platform';
import { asRevised, present, type OutputOptions } from './output';
import { ProgressBar } from './progress-bar';
import { checkTargets, holdsExport, holdsFile, writeResult } from './targets';
import type { StudyFile } from './inputs';
import { verdictLines } from './table';
import type { FolderOptions } from './training-folder';

export interface RunOptions extends OutputOptions, FolderOptions, Pick<NodeOptions, 'cache' | 'device' | 'sendTo'> {
  watch?: boolean;
  port?: number;
  out?: string;
  checkRounding?: boolean;
  /** In seconds. */
  budget?: number;
}

export const EXIT_INTERRUPTED = 130;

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
  const toRepeat = fit.fits === 'some' ? ` To repeat this sample, give --limit ${fit.study.limit}.` : '';
  bar.say(describeFit(fit) + toRepeat);
  return fit.study;
}

/** A stopped run's work is in the cache, so its partial result need not replace an earlier one. */
async function onlyEmptyTargets(options: RunOptions, bar: ProgressBar): Promise<RunOptions> {
  const ifEmpty = async (path: string | undefined, isTaken: typeof holdsFile): Promise<string | undefined> => {
    if (!path || !(await isTaken(path))) return path;
    bar.say(`${path} stays as it was, since this run was stopped.`);
  };
  return {
    ...options,
    out: await ifEmpty(options.out, holdsFile),
    summary: await ifEmpty(options.summary, holdsFile),
    export: await ifEmpty(options.export, holdsExport),
  };
}

export async function runStudy(file: StudyFile, options: RunOptions): Promise<void> {
  const { study: given, root, notice, openOrder, notes = [], notices = [], lesson } = file;
  const { budget, cache, device, sendTo } = options;
  if (openOrder && options.order === undefined) {
    const names = given.stages.map(({ name }) => name).join();
    throw new InputError(`${openOrder} Give the order of training, as in --order ${names}.`);
  }
  const asked = options.checkRounding ? { ...given, roundingControl: true } : given;
  const platform = { ...(await nodePlatform({ folder: root, cache, device, sendTo })), folders: new Map() };
  const bar = new ProgressBar(process.stderr);
  // Measuring the device takes seconds, so it is done only for a budget.
  const forecaster = budget ? new Forecaster(platform, newProfiler(nodeRuntime)) : undefined;
  const study = forecaster ? await withinBudget(asked, budget!, forecaster, bar) : asked;
  const stop = new AbortController();

  // The final report repeats the early warnings, with the user's folders hidden. Each is printed only once.
  const [said, hide] = [new Set<string>(), hiderOf(study)];
  const warn = (warning: string): void => {
    if (!said.has(hide(warning))) bar.say(`warning: ${warning}`);
    said.add(hide(warning));
  };

  async function onStart(plan: Plan, finished: Finished): Promise<void> {
    await checkTargets(options);
    bar.study = plan.study;
    for (const text of [...notices, ...noticesOf(notes, study)]) plan.notices.add(text);
    for (const text of passedOverIn(notes, study)) plan.gaps.add(text);
    if (notes.length > 0 && options.base === undefined && startsInMidTraining(study)) {
      plan.gaps.add('The folder does not name the model that its training began with. Give it with --base.');
    }
    // A misspelt name in these options should show now, and not after the run.
    if (options.learned || options.order) await asRevised(finished.result(), options);
    else if (notice) plan.notices.add(`${notice} Change that with --order and --learned.`);
    process.once('SIGINT', () => stop.abort());
    if (!plan.stages.some(isAsked)) return;
    const summary = summarisePlan(plan);
    for (const endpoint of endpointsOf(study))
      bar.say(`Prompts go to ${endpoint}, ${isOnThisMachine(endpoint) ? 'on' : 'and so leave'} this machine.`);
    announce(summary).forEach((line) => bar.say(line));
    if (forecaster) bar.say(describeForecast(await forecaster.secondsFor(plan), summary.downloads.length > 0));
    finished.report().warnings.forEach(warn);
  }

  let [lastWork, lastBasis]: [string?, string?] = [];
  function onUpdate({ progress, report }: Update): void {
    // A report takes time, and a verdict can only come with the end of a task.
    const work = JSON.stringify({ ...progress.activity, share: 0, bytes: 0 });
    const { basis, summary = [], groups = [] } = (isCheckup(study) && work !== lastWork && report().checkup) || {};
    if (basis && basis !== lastBasis) {
      const worst = groups.flatMap((group) =>
        group.kind === 'loss' ? { ...group, sentences: group.sentences.slice(0, 1) } : [],
      );
      ['', ...summary, ...verdictLines(worst), BASIS_WORDS[basis], ''].forEach((line) => bar.say(line));
    }
    [lastWork, lastBasis] = [work, basis ?? lastBasis];
    bar.show(progress);
  }

  bar.flash('Checking and hashing the checkpoints and the data…');
  const evaluated = await evaluate(study, platform, {
    signal: stop.signal,
    forecaster,
    onStart,
    onUpdate,
    onNotice: warn,
  }).finally(() => bar.clear());

  const result = await asRevised(evaluated, options);
  const targets = stop.signal.aborted ? await onlyEmptyTargets(options, bar) : options;
  if (targets.out) await writeResult(targets.out, result);
  const report = await present(result, targets, warn);
  if (!report.isComplete) {
    bar.say('Stopped. Finished work is kept: run the same command to go on.');
    process.exitCode = EXIT_INTERRUPTED;
  } else if (lesson && !budget) {
    bar.say(agreementOf(await readRecording(lesson, lessonFiles), result).text);
  }
}
