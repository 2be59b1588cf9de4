/** What `run`, `score` and `report` all do with a result. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { InputError, messageOf } from '../common/errors';
import { answered, type Answers } from '../imports/answers';
import { markdownSummary } from '../report/exports/summary';
import { checkLimits, type Limits } from '../report/verdicts/limits';
import type { Report } from '../report/report';
import { howRead, ROW_KINDS, SCALES } from '../result/reading';
import { reportOf } from '../report/report-of';
import type { Result } from '../result/result';
import { revised, type Revision } from '../result/revision';
import { shareable } from '../result/shareable';
import { PEAK_RULES } from '../study/study';
import { jsonOf } from './json';
import { formatReport, printable } from './table';
import { writeSummary } from './targets';

export interface OutputOptions extends Limits, Answers, Pick<Revision, 'peak'> {
  json?: boolean;
  export?: string;
  summary?: string;
}

function amount(text: string): number {
  const value = /^\d*[.,]?\d+%?$/.test(text) ? parseFloat(text.replace(',', '.')) : NaN;
  if (Number.isNaN(value)) throw new InvalidArgumentError('Give a number from 0 up.');
  return value;
}

const names = (text: string): string[] =>
  text
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);

/** Gathers the values of an option that may be repeated. */
export const more = (text: string, earlier: string[] = []): string[] => [...earlier, text];

function learning(text: string, earlier: Revision['learned'] = []): Revision['learned'] {
  const [, stage, tasks] = /^(.+)=([^=]*)$/.exec(text) ?? [];
  if (!stage) throw new InvalidArgumentError('Write it as STAGE=TASK,TASK.');
  return [...earlier, [stage, names(tasks!)]];
}

export function withOutputOptions(command: Command): Command {
  return command
    .option('--json', 'print one JSON object in place of the verdicts and the table')
    .option('--export <dir>', 'write the tables, the figures and the result into this folder')
    .option('--summary <file>', 'write the verdicts as short Markdown into this file, beside what it holds')
    .option(
      '--max-forgetting <points>',
      'exit 1 if a score fell beyond noise and by more than this, and 2 if that cannot be checked',
      amount,
    )
    .option('--max-perplexity-rise <percent>', 'the same for a rise in perplexity', amount)
    .option('--order <stages>', 'put imported stages in this order, separated by commas', names)
    .option('--learned <stage=tasks>', 'say what a stage learned; may be repeated', learning)
    .addOption(new Option('--peak <rule>', 'which stages count for the peak of F_t').choices(PEAK_RULES));
}

/** The answers to the questions that a table or a log may raise. */
export function withReadingOptions(command: Command): Command {
  return command
    .addOption(new Option('--rows <kind>', 'say what the rows of a table are').choices(ROW_KINDS))
    .addOption(new Option('--scale <kind>', 'say what the scores up to 1 in a table are').choices(SCALES))
    .option('--lower-is-better <task>', 'say that a task is better when low; may be repeated', more)
    .option('--higher-is-better <task>', 'say that a task is better when high; may be repeated', more);
}

export const say = (kind: string, text: string): void => void process.stderr.write(`${kind}: ${printable(text)}\n`);

export async function asRevised(result: Result, options: OutputOptions): Promise<Result> {
  return revised(await answered(result, options), { peak: options.peak });
}

export async function print(text: string): Promise<void> {
  // The callback gets the error too, and without a listener Node would end with a stack trace.
  process.stdout.once('error', () => undefined);
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) => process.stdout.write(text, done));
  // A reader such as `head` may leave early.
  if (!error || error.code === 'EPIPE') return;
  throw new InputError(`the report cannot be printed (${messageOf(error)}). Free some space and run again.`);
}

export async function writeFiles(result: Result, report: Report, options: OutputOptions): Promise<void> {
  if (options.summary) await writeSummary(options.summary, markdownSummary(report));
  if (options.export) await (await import('./export')).writeExports(options.export, result, report);
}

export async function present(
  local: Result,
  options: OutputOptions,
  warn = (warning: string): void => say('warning', warning),
): Promise<Report> {
  const result = shareable(local);
  const report = reportOf(result);
  await print(`${options.json ? JSON.stringify(jsonOf(result, report)) : formatReport(report)}\n`);
  howRead(result.provenance).forEach((sentence) => say('note', sentence));
  report.warnings.forEach((warning) => warn(warning));
  await writeFiles(result, report, options);
  const { exitCode, past, unchecked } = checkLimits(report, options);
  past.forEach((sentence) => say('past the limit', sentence));
  unchecked.forEach((sentence) => say('not checked', sentence));
  if (exitCode !== 0) process.exitCode = exitCode;
  return report;
}
