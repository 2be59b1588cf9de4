/** What `run`, `score` and `report` all do with a result. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { InputError, located, messageOf } from '../errors';
import { checkLimits, type Limits } from '../metrics/limits';
import type { Report } from '../metrics/report';
import { reportOf } from '../run/report';
import { isAllImported, type Result } from '../run/result';
import { revised, type Revision } from '../run/revision';
import { shareable } from '../run/shareable';
import { PEAK_RULES } from '../study/study';
import { jsonOf } from './json';
import { formatReport, printable } from './table';

export interface OutputOptions extends Limits, Pick<Revision, 'learned' | 'peak'> {
  json?: boolean;
  order?: string;
  export?: string;
}

function amount(text: string): number {
  const value = /^\d*[.,]?\d+%?$/.test(text) ? parseFloat(text.replace(',', '.')) : NaN;
  if (Number.isNaN(value)) throw new InvalidArgumentError('Give a number from 0 up.');
  return value;
}

function learning(text: string, earlier: Revision['learned'] = []): Revision['learned'] {
  const [, stage, tasks] = /^(.+)=([^=]*)$/.exec(text) ?? [];
  if (!stage) throw new InvalidArgumentError('Write it as STAGE=TASK,TASK.');
  return [
    ...earlier,
    [
      stage,
      tasks!
        .split(',')
        .map((task) => task.trim())
        .filter(Boolean),
    ],
  ];
}

export function withOutputOptions(command: Command): Command {
  return command
    .option('--json', 'print one JSON object in place of the verdicts and the table')
    .option('--export <dir>', 'write the tables, the figures and the result into this folder')
    .option(
      '--max-forgetting <points>',
      'exit 1 if a score fell beyond noise and by more than this, and 2 if that cannot be checked',
      amount,
    )
    .option('--max-perplexity-rise <percent>', 'the same for a rise in perplexity', amount)
    .option('--order <stages>', 'put imported stages in this order, parted by commas')
    .option('--learned <stage=tasks>', 'say what a stage learned; may be repeated', learning)
    .addOption(new Option('--peak <rule>', 'which stages count for the peak of F_t').choices(PEAK_RULES));
}

export const say = (kind: string, text: string): void => void process.stderr.write(`${kind}: ${printable(text)}\n`);

/** `order` is the stages' names. */
async function inOrder(result: Result, order: string): Promise<Result> {
  const { stages } = result.study;
  const names = order.split(',').map((name) => name.trim());
  const positions = names.map((name) => stages.findIndex((stage) => stage.name === name));
  if (!isAllImported(result.provenance) || stages.some(({ after }) => after)) {
    throw new InputError('only one sequence of imported stages can be put in order. Edit the study instead.');
  }
  if (positions.includes(-1) || new Set(positions).size !== stages.length || names.length !== stages.length) {
    throw new InputError(`name each of the stages once: ${stages.map(({ name }) => name).join(',')}.`);
  }
  return revised(result, { order: positions });
}

export async function asRevised(result: Result, { order, learned, peak }: OutputOptions): Promise<Result> {
  const ordered = order === undefined ? result : await located('--order', () => inOrder(result, order));
  return located('--learned', async () => revised(ordered, { learned, peak }));
}

async function print(text: string): Promise<void> {
  // The callback gets the error too, and without a listener Node would end with a stack trace.
  process.stdout.once('error', () => undefined);
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) => process.stdout.write(text, done));
  // A reader such as `head` may leave early.
  if (!error || error.code === 'EPIPE') return;
  throw new InputError(`the report cannot be printed (${messageOf(error)}). Free some space and run again.`);
}

export async function present(
  local: Result,
  options: OutputOptions,
  warn = (warning: string): void => say('warning', warning),
): Promise<Report> {
  const result = shareable(local);
  const report = reportOf(result);
  await print(`${options.json ? JSON.stringify(jsonOf(result, report)) : formatReport(report)}\n`);
  result.provenance.reading?.forEach((sentence) => say('note', sentence));
  report.warnings.forEach((warning) => warn(warning));
  if (options.export) await (await import('./export')).writeExports(options.export, result, report);
  const { exitCode, past, unchecked } = checkLimits(report, options);
  past.forEach((sentence) => say('past the limit', sentence));
  unchecked.forEach((sentence) => say('not checked', sentence));
  if (exitCode !== 0) process.exitCode = exitCode;
  return report;
}
