/**
 * npm run bench [-- PART...] [--runs N] [--stages N] [--precision P] [--no-peer]
 *
 * PYTHON names an interpreter that has tools/requirements.txt; the default is .venv's. docs/performance.md has the method.
 */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { runJson } from '../support/command';
import { gaps } from '../support/parity';
import { REFERENCE, ROOT, scratch } from '../support/paths';
import { rates, SCENARIOS } from '../support/simulation';
import { portable, readJson, write } from '../support/studies';
import { inChromium, withManyStages } from './contenders';
import { lessonsBench } from './lessons';
import { megabytes, printRows, race } from './race';
import { reportBench } from './report';
import { scoringBench } from './scoring';
import { imageMemoryBench, visionBench } from './vision';

const MANY_STAGES = 8;
const SIMULATED_STUDIES = 500;

const { values: options, positionals } = parseArgs({
  options: {
    runs: { type: 'string', default: '1' },
    stages: { type: 'string' },
    precision: { type: 'string', multiple: true, default: ['f32', 'q8'] },
    peer: { type: 'boolean', default: true },
  },
  allowNegative: true,
  allowPositionals: true,
});
if (!existsSync(REFERENCE)) throw new Error(`The benchmark needs the reference studies at ${REFERENCE}.`);

function python() {
  const own = join(ROOT, '.venv/bin/python');
  if (process.env.PYTHON || existsSync(own)) return process.env.PYTHON ?? own;
  throw new Error('This needs Python: python3 -m venv .venv && .venv/bin/pip install -r tools/requirements.txt');
}

const reference = (name: string) => ({
  study: portable(join(REFERENCE, `${name}.study.json`)),
  expected: readJson(join(REFERENCE, `${name}.expected.json`)).items,
});
const against = (study: object) => race(study, Number(options.runs), options.peer && python(), options.precision);
const EXACT = options.precision.includes('f32') ? ['command line f32', 'Chromium f32'] : [];

const PARTS = {
  async likelihood() {
    const { study, expected } = reference('first');
    const stages = study.stages.slice(0, Number(options.stages ?? Infinity));
    const runs = await against({ ...study, stages });
    for (const name of EXACT) {
      const { choice, token, scoredOtherwise } = gaps(runs[name][0].items, expected.slice(0, stages.length));
      console.log(
        `${name} against the reference: ${choice.toPrecision(1)} nats a choice, ${token.toPrecision(1)} a token, ${scoredOtherwise} items scored otherwise.`,
      );
    }
  },

  async generation() {
    const { study, expected } = reference('benchmarks');
    const task = study.tasks.findIndex(({ benchmark }) => benchmark === 'gsm8k');
    const runs = await against({ ...study, tasks: [study.tasks[task]] });
    for (const name of EXACT) {
      const same = runs[name][0].items[0][0].filter(({ text }, item) => text === expected[0][task][item].text);
      console.log(
        `${name} against the reference: the same text for ${same.length} of ${expected[0][task].length} items.`,
      );
    }
  },

  async stages() {
    const run = await inChromium(await withManyStages({ ...reference('first').study, precision: 'q8' }, MANY_STAGES));
    console.log(`Tab's peak at q8 with ${MANY_STAGES} stages: ${megabytes([run])}.`);
  },

  async large() {
    const [model, adapter] = [scratch(), scratch()];
    execFileSync(python(), [join(ROOT, 'tools/make_large_model.py'), model, adapter], { stdio: 'ignore' });
    const text = (language: string) => ({
      name: language,
      benchmark: 'perplexity',
      language,
      data: 'ebbline:passages',
      limit: 2,
    });
    const run = await inChromium({
      transfer: { source: 'en', target: 'de' },
      stages: [
        { name: 'base', model },
        { name: 'tuned', adapters: [adapter] },
      ],
      tasks: [text('en'), text('de'), { ...reference('first').study.tasks[0], limit: 5 }],
    });
    const seconds = (values: number[]) => values.map(Math.round).join(' and ');
    const scoring = run.seconds.map((row) => row.reduce((a, b) => a + b));
    console.log(
      `Qwen2.5-0.5B's shape and a LoRA, in Chromium at q8: ${Math.round(run.total)} s, peak ${megabytes([run])}.`,
    );
    console.log(
      `The stages load in ${seconds(run.loading)} s, and score 4 passages and 5 questions in ${seconds(scoring)} s.`,
    );
  },

  async merges() {
    execFileSync(process.execPath, [...process.execArgv, join(ROOT, 'tests/bench/weights.ts')], { stdio: 'inherit' });
  },

  vision: () => visionBench(Number(options.runs), options.peer && python()),
  images: imageMemoryBench,
  scoring: () => scoringBench(python()),
  report: reportBench,
  lessons: () => lessonsBench(Number(options.runs), reference('first').study),

  async simulation() {
    const rows = Object.keys(SCENARIOS).flatMap((scenario) =>
      [false, true].flatMap((isGraded) =>
        [50, 500].map((items) => [
          scenario,
          isGraded ? 'graded' : 'right or wrong',
          items,
          ...Object.values(rates(scenario, items, isGraded, SIMULATED_STUDIES)).map((rate) => rate.toFixed(1)),
        ]),
      ),
    );
    printRows(
      [
        'tasks',
        'scores',
        'items',
        'scores covered',
        'changes covered',
        'false forgetting',
        'F_t above its floor',
        'drop found',
      ],
      rows,
    );
  },

  async rounding() {
    const { study } = reference('first');
    const english = { stages: study.stages.map(({ name, model }) => ({ name, model })), tasks: [study.tasks[2]] };
    const rows = [];
    for (const precision of ['f32', 'q8', 'q4']) {
      const [[base], [tuned]] = (await runJson(write('study.json', { ...english, precision }), scratch())).scores;
      rows.push([precision, base.toFixed(2), tuned.toFixed(2), `${(100 * (tuned / base - 1)).toFixed(1)}%`]);
    }
    printRows(['English perplexity', 'base', 'instruct', 'rise'], rows);
  },
};

const unknown = positionals.find((part) => !(part in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". Use ${Object.keys(PARTS).join(', ')}.`);
console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}.`);
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  console.log(`\n## ${part}\n`);
  await PARTS[part]();
}
