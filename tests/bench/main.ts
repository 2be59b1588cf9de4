/**
 * npm run bench [-- --runs N] [-- --no-peer]
 *
 * Times the reference study in lm-evaluation-harness, on the command line and in Chromium, one after another and with
 * empty response caches. PYTHON names an interpreter that has tools/requirements.txt; the default is .venv's.
 */
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { gaps } from '../support/parity';
import { REFERENCE, ROOT } from '../support/paths';
import { portable, readJson } from '../support/studies';
import { inChromium, inHarness, onCommandLine, withManyStages } from './contenders';

const STUDY = join(REFERENCE, 'first.study.json');
const MANY_STAGES = 8;

const { values: options } = parseArgs({
  options: { runs: { type: 'string', default: '1' }, peer: { type: 'boolean', default: true } },
  allowNegative: true,
});
const python = process.env.PYTHON ?? join(ROOT, '.venv/bin/python');
if (!existsSync(STUDY)) throw new Error(`The benchmark needs the reference study at ${STUDY}.`);
if (options.peer && !process.env.PYTHON && !existsSync(python)) {
  throw new Error('The peer needs Python: python3 -m venv .venv && .venv/bin/pip install -r tools/requirements.txt');
}

const study = portable(STUDY);
const at = (precision: string) => ({ ...study, precision });
const contenders = {
  'command line f32': () => onCommandLine(at('f32')),
  'command line q8': () => onCommandLine(at('q8')),
  'Chromium f32': () => inChromium(at('f32')),
  'Chromium q8': () => inChromium(at('q8')),
  ...(options.peer && { harness: () => inHarness(python, STUDY) }),
};

const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
for (let round = 1; round <= Number(options.runs); round++) {
  for (const [name, contender] of Object.entries(contenders)) {
    console.error(`run ${round}: ${name}`);
    runs[name].push(await contender());
  }
}
console.error(`memory with ${MANY_STAGES} stages`);
const many = await inChromium(await withManyStages(at('q8'), MANY_STAGES));

const median = (values: number[]) => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};
const perStage = (values: number[]) => values.reduce((a, b) => a + b) / values.length;
const measures = [
  ...study.tasks.map(({ name }, task) => [name, (run) => perStage(run.seconds.map((row) => row[task]))]),
  ['loading', (run) => run.loading && perStage(run.loading)],
  ['whole study', (run) => run.total],
];
const row = (cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

console.log(`\n${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}, ${many.browser}.`);
console.log(
  `Seconds a stage (the last row: both, with start-up), median of ${options.runs}; times as fast as the harness.\n`,
);
row(['work', ...Object.keys(runs)]);
row(['work', ...Object.keys(runs)].map(() => '---'));
for (const [label, measure] of measures) {
  const peer = runs.harness && median(runs.harness.map(measure));
  const cells = Object.entries(runs).map(([name, own]) => {
    const seconds = median(own.map(measure));
    const ratio = peer && name !== 'harness' ? ` (${(peer / seconds).toPrecision(peer / seconds < 1 ? 2 : 3)}×)` : '';
    return seconds ? seconds.toFixed(1) + ratio : '';
  });
  row([label, ...cells]);
}

const megabytes = (list) => `${Math.round(Math.max(...list.map((run) => run.peakBytes)) / 1e6)} MB`;
console.log(`\nTab's peak at q8: ${megabytes(runs['Chromium q8'])}; with ${MANY_STAGES} stages: ${megabytes([many])}.`);
console.log(`Tab's peak at f32: ${megabytes(runs['Chromium f32'])}.`);
const longest = Math.max(...[...runs['Chromium f32'], ...runs['Chromium q8']].map((run) => run.longestTaskMs));
console.log(`Longest task on the page's thread: ${longest ? `${Math.round(longest)} ms` : 'under 50 ms'}.`);
const expected = readJson(join(REFERENCE, 'first.expected.json')).items;
for (const name of ['command line f32', 'Chromium f32']) {
  const { choice, token, scoredOtherwise } = gaps(runs[name][0].items, expected);
  console.log(
    `${name} against the reference: ${choice.toPrecision(1)} nats a choice, ${token.toPrecision(1)} a token, ${scoredOtherwise} items scored otherwise.`,
  );
}
