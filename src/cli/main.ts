#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { description, version } from '../../package.json';
import { isInputError, messageOf } from '../errors';
import { defaultCache } from './environment';
import { runCommand } from './run';
import { serveCommand } from './serve';
import { printable } from './table';

/** Fixed, since the browser's storage belongs to the port. */
const DEFAULT_PORT = 7311;
const EXIT = { failure: 1, badInput: 2 };

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Give a number from 0 to 65535.');
  return Number(text);
}

const program = new Command('ebbline')
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .exitOverride();

program
  .argument('[study]', "a study file or a trainer's output folder, to open in the page with its files ready")
  .option('--port <number>', 'the port on localhost that serves the page', port, DEFAULT_PORT)
  .action(serveCommand);

program
  .command('run')
  .description('run a study here and print its matrix')
  .argument('<study>', "a study file, a trainer's output folder or an adapter")
  .option('--out <result>', 'write the result file')
  .option('--cache <dir>', 'the folder that keeps responses', defaultCache())
  .option('--json', 'print one JSON object in place of the table')
  .addOption(new Option('--device <kind>', 'use this runtime and no other').choices(['native', 'wasm']))
  .action(runCommand);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT.badInput;
  } else {
    process.stderr.write(`error: ${printable(messageOf(error))}\n`);
    process.exitCode = isInputError(error) ? EXIT.badInput : EXIT.failure;
  }
}
