/** What `run`, `score` and `report` all do with a result. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { located } from '../errors';
import type { Report } from '../metrics/report';
import { describeFinding, pastLimits, type Limits } from '../metrics/verdicts';
import { reportOf } from '../run/report';
import type { Result } from '../run/result';
import { revised, type Revision } from '../run/revision';
import { PEAK_RULES } from '../study/study';
import { jsonOf } from './json';
import { formatReport, printable } from './table';

const EXIT_PAST_LIMIT = 1;

export interface OutputOptions extends Limits, Pick<Revision, 'learned' | 'peak'> {
  json?: boolean;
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
    .option('--max-forgetting <points>', 'exit 1 if a score fell beyond noise, and by more than this', amount)
    .option(
      '--max-perplexity-rise <percent>',
      'exit 1 if a perplexity rose beyond noise, and by more than this',
      amount,
    )
    .option('--learned <stage=tasks>', 'say what a stage learned; may be repeated', learning)
    .addOption(new Option('--peak <rule>', 'which stages count for the peak of F_t').choices(PEAK_RULES));
}

export const say = (kind: string, text: string): void => void process.stderr.write(`${kind}: ${printable(text)}\n`);

export const asRevised = (result: Result, options: OutputOptions): Promise<Result> =>
  located('--learned', async () => revised(result, options));

export async function present(
  given: Result,
  options: OutputOptions,
  warn = (warning: string): void => say('warning', warning),
): Promise<Report> {
  const result = await asRevised(given, options);
  const report = reportOf(result);
  process.stdout.write(`${options.json ? JSON.stringify(jsonOf(result, report)) : formatReport(report)}\n`);
  result.provenance.reading?.forEach((sentence) => say('note', sentence));
  report.warnings.forEach((warning) => warn(warning));
  if (options.export) await (await import('./export')).writeExports(options.export, result, report);
  for (const finding of pastLimits(report, options)) {
    say('past the limit', describeFinding(report, finding));
    process.exitCode = EXIT_PAST_LIMIT;
  }
  return report;
}
