#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { description, version } from '../../package.json';
import { InputError, messageOf, suggest } from '../common/errors';
import { OpenQuestions } from '../imports/questions';
import { LESSON_NAMES } from '../lessons/names';
import { parseDuration } from '../run/timing/durations';
import { isOnThisMachine } from '../study/endpoints';
import { benchCommand } from './bench';
import { readStudyFile } from './inputs';
import { DEFAULT_PORT, defaultCache } from './node-platform';
import { more, withOutputOptions, withReadingOptions } from './output';
import { repairCommand, type RepairCommandOptions } from './repair';
import { reportCommand } from './report';
import { runStudy, type RunOptions } from './run';
import { saveCommand, type SaveCommandOptions } from './save';
import { scoreCommand } from './score';
import { serveCommand, type ServeOptions } from './serve';
import { printable } from './table';
import { watchCommand } from './watch/watch';

/** Exit code 1 is reserved for forgetting past a limit. */
const EXIT_FAULT = 2;

/** Node's own `fetch` reads no proxy from the environment. */
async function useProxyFromEnvironment(): Promise<void> {
  // The library takes a moment to load, which a command with no proxy need not wait for.
  if (!Object.entries(process.env).some(([name, value]) => /^https?_proxy$/i.test(name) && value)) return;
  const { Agent, EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  const direct = new Agent();
  // What is meant for this machine must not leave it. Servers often print 0.0.0.0 as their address.
  const isLocal = (origin: string): boolean => isOnThisMachine(origin) || new URL(origin).hostname === '0.0.0.0';
  setGlobalDispatcher(
    new EnvHttpProxyAgent().compose(
      (proxied) => (request, handler) =>
        isLocal(String(request.origin)) ? direct.dispatch(request, handler) : proxied(request, handler),
    ),
  );
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

function time(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function bytes(text: string): number {
  const [, amount, unit = ''] = /^(\d*\.?\d+) ?([KMG])B$/i.exec(text) ?? [];
  if (!Number(amount)) throw new InvalidArgumentError('Give a size such as 500MB or 2GB.');
  return Number(amount) * 1000 ** ('KMG'.indexOf(unit.toUpperCase()) + 1);
}

function items(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.');
  return Number(text);
}

function withStudyOptions(command: Command): Command {
  return command
    .option('--eval <file>', "held-out rows of the task that a folder's training taught; may be repeated", more)
    .option('--prompts <file>', 'prompts of your own to measure drift on; may be repeated', more)
    .option('--base <model>', "the model that a folder's training began with, in place of any that it names")
    .option('--limit <items>', 'score at most this many items of each task', items)
    .option('--enable-thinking', 'let a thinking model think before it answers')
    .option('--thought-tokens <number>', 'how many tokens a thought may take', items);
}

const withFolderOptions = (command: Command): Command =>
  withStudyOptions(command).option('--port <number>', 'the port on localhost that serves the page', port, DEFAULT_PORT);

const program = new Command('ebbline')
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .exitOverride();

withFolderOptions(program)
  .argument('[study]', "a study file, a lesson or a trainer's output folder, to open in the page with its files ready")
  .action((study: string | undefined, options: ServeOptions) => {
    if (program.args.length < 2) return serveCommand(study, options);
    const commands = program.commands.map((command) => command.name());
    if (existsSync(study!)) throw new InputError('give one study. A path with spaces needs quotation marks.');
    throw new InputError(`there is no command "${study}". ${suggest(study!, commands)}`);
  });

withOutputOptions(withFolderOptions(program.command('run')))
  .description('check a fine-tune, or run a study, and print the report')
  .argument(
    '<study>',
    `a study file, a trainer's output folder, an adapter, a GGUF file, a folder of predictions, or a lesson: ${LESSON_NAMES.join(', ')}`,
  )
  .addOption(
    new Option('--watch', "follow a running trainer's folder, here and in the page").conflicts([
      'budget',
      'checkRounding',
      'order',
      'learned',
    ]),
  )
  .option('--out <result>', 'write the result file')
  .option('--cache <dir>', 'the folder that keeps responses', defaultCache())
  .addOption(new Option('--device <kind>', 'use this runtime and no other').choices(['native', 'wasm', 'webgpu']))
  .option(
    '--send-to <endpoint>',
    "allow a study's prompts to go to this server on another machine; may be repeated",
    more,
  )
  .option('--budget <time>', 'pick the largest limit that fits this time, such as 2m or "half an hour"', time)
  .option('--check-rounding', 'repeat a sample at a higher precision, and say whether each verdict survives')
  .action(async (path: string, options: RunOptions) =>
    options.watch ? watchCommand(path, options) : runStudy(await readStudyFile(path, options), options),
  );

withStudyOptions(program.command('repair'))
  .description('win back what a fine-tune forgot, and save the repaired model')
  .argument('<study>', "a trainer's output folder, an adapter, a study file or a lesson")
  .requiredOption('--out <dir>', 'a new or empty folder for the repaired model')
  .option('--train <file>', "the training rows to fit on, in place of the fine-tune's own replies")
  .option('--stage <name>', 'the stage to repair, in place of the last')
  .option('--budget <time>', 'end within this time, such as 5m or "half an hour"', time)
  .option('--result <file>', 'write the result with the base, the fine-tune and the repair')
  .option('--json', 'print one JSON object in place of the report')
  .option('--cache <dir>', 'the folder that keeps responses and unfinished fits', defaultCache())
  .addOption(new Option('--device <kind>', 'use this runtime and no other').choices(['native', 'wasm', 'webgpu']))
  .action(async (path: string, options: RepairCommandOptions) =>
    repairCommand(await readStudyFile(path, options), options),
  );

withStudyOptions(program.command('save'))
  .description('write a stage, such as a merge, as PEFT or transformers would, with a card that has its stored scores')
  .argument('<study>', 'what "ebbline run" takes')
  .argument('<stage>', "the stage's name")
  .requiredOption('--out <dir>', 'a new or empty folder')
  .option('--whole', 'write a whole model, even if an adapter would do')
  .option('--float32', 'store a whole model as float32, so that no weight is rounded')
  .option('--shard-size <size>', "the largest file of a whole model's weights, in place of 5GB", bytes)
  .option('--cache <dir>', 'the folder that keeps responses', defaultCache())
  .action(async (path: string, stage: string, options: SaveCommandOptions) =>
    saveCommand(await readStudyFile(path, options), stage, options),
  );

withReadingOptions(withOutputOptions(program.command('report')))
  .description('report on a result, on tables, or on logs of lm-evaluation-harness, lmms-eval, lighteval or a trainer')
  .argument('<files...>', 'files or folders, in the order of training')
  .action(reportCommand);

withOutputOptions(program.command('score'))
  .description('score predictions files against their annotations')
  .argument('<predictions...>', 'one file a stage, in the order of training')
  .requiredOption('--benchmark <name>', 'such as textvqa, gqa or flickr30k')
  .requiredOption('--annotations <file>', 'the ids and the references')
  .option('--questions <file>', 'the questions, where the annotations lack them')
  .option('--scorer <name>', 'another variant of the scorer')
  .option('--split <name>', 'the split to take from annotations that hold several')
  .action(scoreCommand);

program
  .command('bench')
  .description('check and time each backend on this machine, and make the fastest the default')
  .option('--json', 'print one JSON object in place of the report')
  .option('--cache <dir>', 'the folder that keeps the speeds', defaultCache())
  .action((options: { cache: string; json?: boolean }) => benchCommand(options));

// This comes last, or the commands above would inherit it.
program.allowExcessArguments();

// A reader such as `head` may leave early, which must not cost the files that are still to be written.
process.stderr.on('error', () => undefined);

try {
  await useProxyFromEnvironment();
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_FAULT;
  } else {
    const lines = error instanceof OpenQuestions ? error.lines : [messageOf(error)];
    process.stderr.write(`error: ${lines.map(printable).join('\n')}\n`);
    process.exitCode = EXIT_FAULT;
  }
}
