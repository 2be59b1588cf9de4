/** The repair over the whole bench of fine-tunes, beside the best of its cheap candidates on the same items. */
import { join } from 'node:path';
import { readStudyFile } from '../../../src/cli/inputs';
import { nodePlatform } from '../../../src/cli/node-platform';
import { repair } from '../../../src/repair/repair';
import { figureRows, percent } from '../../../src/repair/words';
import { bestOf, Workflow } from '../../../src/repair/workflow';
import { lineageOf, Workshop } from '../../../src/repair/workshop';
import { withSuiteSpeltOut } from '../../../src/tasks/checkup/suite';
import { FINE_TUNE } from '../../support/models/fine-tune';
import { printRows } from '../figures';
import { FINE_TUNE_RUNS, trainedRun } from './checkups';

/** Where the checkup found only a few abilities broken, a sample would miss that. So those get all their items. */
const IN_FULL = {
  replay: ['declining', 'system prompt'],
  overfit: ['declining'],
  unending: ['stopping', 'declining', 'earlier turn'],
  'dpo-refusing': ['stopping', 'declining'],
};

const shares = (standing) => (standing ? `${percent(standing.kept)}, ${percent(standing.undone)}` : '');

async function rowOf(name: string, run: string, cache: string, limit: number) {
  const [train, held] = name === 'tickets' ? [FINE_TUNE.train, [FINE_TUNE.tickets]] : [join(run, 'train.jsonl')];
  const given = (await readStudyFile(run, { eval: held })).study;
  const whole = withSuiteSpeltOut(given, { isChat: true, hasLikelihoods: false, hasBase: true });
  const isSampled = (task) => task.benchmark === 'everyday' && !IN_FULL[name]?.includes(task.name);
  const study = { ...whole, tasks: whole.tasks.map((task) => (isSampled(task) ? { ...task, limit } : task)) };
  const [platform, { signal }] = [{ ...(await nodePlatform({ cache })), folders: new Map() }, new AbortController()];
  const options = { train, out: './repaired', signal, onProgress() {}, onNotice: console.error };
  const { outcome, summary, confirmed, tried } = await repair(study, platform, options);
  console.error(
    name,
    summary,
    confirmed && figureRows(confirmed),
    tried.map((one) => `${one.stage.name}: ${shares(one)}`),
  );
  if (tried.length === 0) return [name, outcome, '', '', '', ''];

  const workshop = new Workshop(study, platform, signal, { onWork() {}, onNotice() {} });
  const workflow = await Workflow.begin(workshop, lineageOf(study), study.tasks, train);
  await workflow.search();
  const cheap = [];
  for (const kind of ['scaled', 'earlier']) {
    const best = bestOf(workflow.tried.filter((one) => one.kind === kind));
    cheap.push(best ? `${shares(await workflow.confirm(best, './repaired'))} (${best.stage.name})` : '');
  }
  return [name, outcome, bestOf(tried).stage.name, shares(confirmed), ...cheap];
}

export async function repairsBench(python: () => string, folder: string, limit: number, only = '') {
  const rows = [];
  for (const name of only ? only.split(',') : Object.keys(FINE_TUNE_RUNS)) {
    const row = rowOf(name, trainedRun(python, folder, name), join(folder, 'cache'), limit);
    rows.push(await row.catch((error) => [name, `error: ${error.message}`]));
    console.error(rows.at(-1).join(' | '));
  }
  printRows(['run', 'outcome', 'best candidate', 'kept, undone', 'best scaling', 'best earlier checkpoint'], rows);
}
