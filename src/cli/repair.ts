/** `ebbline repair` */
import { isAbsolute, resolve } from 'node:path';
import { InputError } from '../common/errors';
import { nodeRuntime } from '../engine/runtime/runtime-node';
import { repair, type Repair, type RepairProgress } from '../repair/repair';
import { figureRows, percent } from '../repair/words';
import { reportOf } from '../report/report-of';
import { shareable } from '../result/shareable';
import { Forecaster } from '../run/timing/forecaster';
import { newProfiler } from '../run/timing/profiler';
import { startsInMidTraining } from '../study/study';
import type { StudyFile } from './inputs';
import { jsonOf } from './json';
import { nodePlatform, type NodeOptions } from './node-platform';
import { checkOutFolder, writeFolder } from './out-folder';
import { print } from './output';
import { ProgressBar } from './progress-bar';
import { EXIT_INTERRUPTED } from './run';
import { baseOnDisk } from './save';
import { formatReport, printable, table } from './table';
import { checkTargets, writeResult } from './targets';
import type { FolderOptions } from './training-folder';

export interface RepairCommandOptions extends FolderOptions, Pick<NodeOptions, 'cache' | 'device'> {
  out: string;
  train?: string;
  stage?: string;
  /** In seconds. */
  budget?: number;
  result?: string;
  json?: boolean;
}

const EXIT_CODES: Record<Repair['outcome'], number> = {
  repaired: 0,
  needless: 0,
  failed: 1,
  stopped: EXIT_INTERRUPTED,
};

export const STEP_WORDS: Record<RepairProgress['step'], string> = {
  checking: 'Finding what was learned and what was forgotten.',
  searching: 'Trying candidates, on a few rows of the task and on general material.',
  confirming: 'Confirming the best candidate on items that it never saw.',
};

function formatRepair({ summary, confirmed, result, outcome }: Repair): string {
  if (!confirmed) return summary.map(printable).join('\n');
  const [base, tuned] = result!.study.stages.map(({ name }) => name);
  const rows = figureRows(confirmed);
  const headings = ['', 'items', base!, tuned!, confirmed.name, ''];
  const columns = headings.map((heading, column) => ({ heading: [heading], values: rows.map((row) => row[column]!) }));
  const report = outcome === 'repaired' ? [formatReport(reportOf(result!)), ''] : [];
  return [...report, ...[...table(columns), ...summary].map(printable)].join('\n');
}

function jsonOfRepair({ outcome, summary, tried, confirmed, result }: Repair): object {
  const candidates = tried.map(({ stage: { name }, kind, kept, undone }) => ({ name, kind, kept, undone }));
  return { outcome, summary, candidates, confirmed, report: result && jsonOf(result, reportOf(result)) };
}

export async function repairCommand(file: StudyFile, options: RepairCommandOptions): Promise<void> {
  const { study, root, notes = [], notices = [] } = file;
  const { out, cache, device, stage, budget } = options;
  await checkOutFolder(out);
  await checkTargets({ result: options.result });
  if (notes.length > 0 && options.base === undefined && startsInMidTraining(study))
    throw new InputError('the folder does not name the model that its training began with. Give it with --base.');
  const platform = { ...(await nodePlatform({ folder: root, cache, device })), folders: new Map() };
  const [bar, stop, said] = [new ProgressBar(process.stderr), new AbortController(), new Set<string>()];
  const sayOnce = (line: string): void => void (said.has(line) || (said.add(line), bar.say(line)));
  const onNotice = (notice: string): void => sayOnce(`note: ${notice}`);
  notices.forEach(onNotice);
  const beside = study.tasks.find(({ trainData }) => trainData)?.trainData;
  if (beside && options.train === undefined) onNotice(`To fit on the training rows, give --train ${beside}.`);

  function onProgress({ step, sentence, share, tried }: RepairProgress): void {
    for (const { stage, kept, undone } of tried)
      sayOnce(`  ${stage.name}: ${percent(kept)} of the learning kept, ${percent(undone)} of the forgetting undone`);
    sayOnce(STEP_WORDS[step]);
    bar.draw(step, share, sentence);
  }

  // A study's paths are relative to its own folder, and those of options to the working directory.
  const fromRoot = (path: string): string => (isAbsolute(path) || root === process.cwd() ? path : resolve(path));
  const onInterrupt = (): void => stop.abort();
  process.once('SIGINT', onInterrupt);
  const own = await repair(study, platform, {
    stage,
    train: options.train && fromRoot(options.train),
    out: resolve(out),
    budget: budget
      ? { seconds: budget, spent: process.uptime(), forecaster: new Forecaster(platform, newProfiler(nodeRuntime)) }
      : undefined,
    signal: stop.signal,
    baseFor: (opened) => baseOnDisk(opened, root),
    onProgress,
    onNotice,
  }).finally(() => (bar.clear(), process.off('SIGINT', onInterrupt)));

  const { saved, result, outcome } = own;
  if (saved) await writeFolder(out, saved.folder, saved.card);
  const shown = { ...own, result: result && shareable(result) };
  await print(`${options.json ? JSON.stringify(jsonOfRepair(shown)) : formatRepair(shown)}\n`);
  const form = saved?.isAdapter ? `a PEFT adapter on ${saved.base}` : 'a whole transformers model';
  bar.say(saved ? `Saved the repair to ${out}, as ${form}.` : `Nothing was written to ${out}.`);
  if (result && options.result) {
    // Only now is it known which files were read.
    await checkTargets({ result: options.result });
    await writeResult(options.result, result, '--result');
  }
  process.exitCode = EXIT_CODES[outcome];
}
