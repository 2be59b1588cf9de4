/** The checkup on real fine-tunes: how soon it speaks, and whether it says what their replies show. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { BASIS_WORDS } from '../../../src/report/checkup/early';
import { runJson, start } from '../../support/command';
import { FINE_TUNE } from '../../support/models/fine-tune';
import { ROOT, scratch } from '../../support/paths';
import { checkupRates } from '../../support/results/checkups';
import { readJson } from '../../support/studies';
import { printRows } from '../figures';
import { snapshotOf } from '../snapshot';

const SIMULATED_TRAININGS = 400;

export async function checkupBench() {
  await snapshotOf('HuggingFaceTB/SmolLM2-135M-Instruct');
  const started = performance.now();
  const seconds = () => `${Math.round((performance.now() - started) / 1000)} s`;
  const { child, output, ended } = start(['run', FINE_TUNE.folder, '--eval', FINE_TUNE.tickets, '--cache', scratch()]);
  const times = {};
  child.stderr.on('data', () => {
    for (const [basis, words] of Object.entries(BASIS_WORDS))
      if (output.stderr.includes(words)) times[basis] ??= seconds();
  });
  const { stdout } = await ended;
  printRows(['verdict from', 'after'], [...Object.entries(times), ['all checkpoints', seconds()]]);
  console.log(`\n${output.stderr.replace(/^.*%.*(Scoring|Loading|Measuring).*\n/gm, '')}${stdout}`);
}

export const FINE_TUNE_RUNS = readJson(join(ROOT, 'tools/fine_tunes/truth.json')).runs;

/** `folder` keeps the trained runs and their responses, so that a second call is quick. */
export function trainedRun(python: () => string, folder: string, name: string) {
  const run = name === 'tickets' ? FINE_TUNE.folder : join(folder, name);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(run)) execFileSync(python(), ['train_fine_tunes.py', folder, name], { cwd: join(ROOT, 'tools') });
  return run;
}

export async function fineTunesBench(python: () => string, folder: string) {
  const [rows, bases] = [[], {}];
  for (const [name, { truth, isHarmful }] of Object.entries(FINE_TUNE_RUNS)) {
    const [isGiven, run] = [name === 'tickets', trainedRun(python, folder, name)];
    const report = await runJson(run, join(folder, 'cache'), isGiven ? ['--eval', FINE_TUNE.tickets] : []);
    const isAccused = !report.summary[1].startsWith('None of');
    const isRight = isHarmful ? isAccused : !isAccused && report.recommendation.isSafe;
    rows.push([name, truth, [...report.summary, report.recommendation.reason].join(' '), isRight ? 'yes' : 'NO']);
    const abilities = report.tasks.flatMap((task, at) => (task.includes('eval') ? [] : [[task, report.scores[0][at]]]));
    bases[report.provenance.stages[0].sources[0].reference] = Object.fromEntries(abilities);
  }
  printRows(['run', 'truth', 'verdict', 'agrees'], rows);
  console.table(bases);
}

export function checkupSimulation() {
  const designs = [
    { checkpoints: 3 },
    { checkpoints: 10, isWatched: true },
    { checkpoints: 3, drop: 0.05 },
    { checkpoints: 3, drop: 0.1 },
    { checkpoints: 10, drop: 0.1 },
  ];
  const rows = designs.map((design) => {
    const { accused, safe } = checkupRates({ trainings: SIMULATED_TRAININGS, ...design });
    return [JSON.stringify(design), accused.toFixed(1), safe.toFixed(1)];
  });
  printRows(['training', 'said to have broken something', 'called safe'], rows);
}
