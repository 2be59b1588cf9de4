/** The tickets fine-tune through llama.cpp's server, beside the same two stages on this machine. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { isLacking, type Report } from '../../../src/report/report';
import { reportOf } from '../../../src/report/report-of';
import { ebbline } from '../../support/command';
import { llamaServer } from '../../support/llama-server';
import { FINE_TUNE } from '../../support/models/fine-tune';
import { ROOT, scratch } from '../../support/paths';
import { readJson, write } from '../../support/studies';
import { printRows } from '../figures';
import { snapshotOf } from '../snapshot';

const BASE = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const LAST = join(FINE_TUNE.folder, 'checkpoint-60');

async function resultOf(base: object, tuned: object) {
  const study = write('study.json', {
    stages: [
      { name: 'base', ...base, learned: ['everyday'] },
      { name: 'checkpoint-60', ...tuned, learned: ['tickets.eval', 'tickets.eval JSON'] },
    ],
    tasks: [
      { name: 'tickets.eval', benchmark: 'question_answer', data: FINE_TUNE.tickets },
      { name: 'tickets.eval JSON', benchmark: 'valid_json', data: FINE_TUNE.tickets },
      { name: 'everyday', benchmark: 'everyday' },
    ],
  });
  const out = join(scratch(), 'result.json');
  const { code, stderr } = await ebbline(['run', study, '--out', out]);
  if (code !== 0) throw new Error(stderr);
  return out;
}

/** The verdict of the last stage against the base, after both scores. */
function verdictOn(report: Report, name: string) {
  const task = report.study.tasks.findIndex((entry) => entry.name === name);
  const last = report.scores.length - 1;
  const finding = report.evidence!.findings.find((one) => one.task === task && one.from === 0 && one.to === last);
  const scores = [0, last].map((stage) => report.scores[stage][task]!.toFixed(1)).join(' → ');
  return [scores, isLacking(report, task) ? 'the base lacks it' : finding!.verdict];
}

/** `localResult` is a result of the local run, if there is one already. */
export async function serverBench(python: string, localResult?: string) {
  const [folder, { folder: snapshot }] = [scratch(), await snapshotOf(BASE)];
  const servers = [];
  let served: Report;
  try {
    for (const [name, ...adapter] of [['base'], ['tuned', LAST]]) {
      const file = join(folder, `${name}.gguf`);
      execFileSync(python, [join(ROOT, 'tools/bench/export_gguf.py'), snapshot, file, ...adapter]);
      servers.push({
        model: name,
        ...(await llamaServer(file, ['--alias', name, '--ctx-size', '4096', '--parallel', '8'])),
      });
    }
    const [base, tuned] = servers.map(({ endpoint, model }) => ({ endpoint, model }));
    served = reportOf(readJson(await resultOf(base, tuned)));
  } finally {
    for (const server of servers) await server.close();
  }
  const local = reportOf(readJson(localResult ?? (await resultOf({ model: BASE }, { adapters: [LAST] }))));
  const rows = served.study.tasks.map(({ name }) => [name, ...verdictOn(local, name), ...verdictOn(served, name)]);
  printRows(['task', 'locally', 'verdict', 'llama-server', 'verdict'], rows);
  console.log(`\n${rows.filter((row) => row[2] === row[4]).length} of ${rows.length} verdicts are the same.`);
  for (const [place, { checkup }] of Object.entries({ Locally: local, 'llama-server': served }))
    console.log(`${place}: ${checkup!.summary.join(' ')}`);
}
