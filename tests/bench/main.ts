/**
 * npm run bench [-- PART...]
 *
 * With no part named it prints the figures of docs/performance.md. `PARTS` below lists the others.
 *
 * --runs N        how often each timed run is repeated, for a median and its spread
 * --stages N      how many stages of the likelihood study run
 * --precision P   f32, q8 or q4; may be repeated
 * --only A,B      studies (first, generation, images) and contenders (peer, cli, chromium)
 * --rows N        only the first rows of each task
 *
 * PYTHON names an interpreter that has tools/requirements.txt; the default is .venv's.
 * FINE_TUNES names the folder for the part fine-tunes; the default is build/fine-tunes.
 * LLAMA_SERVER names llama-server for the part server, and LOCAL_RESULT a result that spares it the local run.
 */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { REFERENCE, ROOT, scratch } from '../support/paths';
import { DESIGNS, rates } from '../support/results/simulation';
import { batchesBench } from './parts/batches';
import { inChromium } from './contenders';
import { megabytes, printRows } from './figures';
import { checkupBench, checkupSimulation, fineTunesBench } from './parts/checkups';
import { driverBench } from './parts/driver';
import { estimateBench } from './parts/estimate';
import { ggufBench, llamaCppBench } from './parts/gguf';
import { gpuBench } from './parts/gpu';
import { gpuStudiesBench } from './parts/gpu-studies';
import { hubImagesBench, runsSimulation } from './parts/hub-images';
import { kernelsBench } from './parts/kernels';
import { lessonsBench } from './parts/lessons';
import { reportBench } from './parts/report';
import { quantizationBench } from './parts/quantization';
import { scalingBench } from './parts/scaling';
import { scoringBench } from './parts/scoring';
import { serverBench } from './parts/server';
import { CONTENDER_NAMES, speedBench } from './speed';
import { tablesBench } from './parts/tables';
import { imageMemoryBench, secondStageBench } from './parts/vision';
import { referenceStudy, STUDY_NAMES } from './workloads';

const USUAL_PARTS = ['speed', 'quantization', 'lessons'];
const SIMULATED_STUDIES = 500;

const { values: options, positionals } = parseArgs({
  options: {
    runs: { type: 'string', default: '1' },
    stages: { type: 'string', default: '1' },
    precision: { type: 'string', multiple: true, default: ['q8'] },
    only: { type: 'string', multiple: true, default: [] },
    rows: { type: 'string' },
  },
  allowPositionals: true,
});
if (!existsSync(REFERENCE)) throw new Error(`The benchmark needs the reference studies at ${REFERENCE}.`);

function python() {
  const own = join(ROOT, '.venv/bin/python');
  if (process.env.PYTHON || existsSync(own)) return process.env.PYTHON ?? own;
  throw new Error('This needs Python: python3 -m venv .venv && .venv/bin/pip install -r tools/requirements.txt');
}

function wholeNumber(option: string, most = Infinity) {
  const value = options[option] && Number(options[option]);
  if (value === undefined || (Number.isInteger(value) && value >= 0 && value <= most)) return value;
  throw new Error(
    `--${option} must be a whole number${most < Infinity ? ` up to ${most}` : ''}, not "${options[option]}".`,
  );
}

function refuseUnknown(noun: string, given: string[], known: string[]) {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no ${noun} "${unknown}". Use ${known.join(', ')}.`);
}

const only = options.only.flatMap((list) => list.split(','));
refuseUnknown('study or contender', only, [...STUDY_NAMES, ...CONTENDER_NAMES]);
/** All of `names`, unless --only picks some of them. */
const chosen = (names: string[]) =>
  names.some((name) => only.includes(name)) ? names.filter((name) => only.includes(name)) : names;

const [rounds, rows, studies] = [wholeNumber('runs'), wholeNumber('rows'), chosen(STUDY_NAMES)];
const contenders = chosen(CONTENDER_NAMES);
const first = referenceStudy('first').study;

const PARTS = {
  speed: () =>
    speedBench({
      studies,
      contenders,
      precisions: options.precision,
      rounds,
      stages: wholeNumber('stages', first.stages.length),
      rows,
      python,
    }),
  scaling: () => scalingBench(contenders),
  kernels: () => kernelsBench(rounds),
  gpu: () => gpuBench(options.precision),
  'gpu-studies': () => gpuStudiesBench(studies, options.precision, rounds),
  'hub-images': () => hubImagesBench(python()),
  'runs-simulation': runsSimulation,
  driver: () => driverBench(contenders),
  estimate: () => estimateBench(contenders),
  batches: () => batchesBench(python(), studies, rows),

  async large() {
    const [model, adapter] = [scratch(), scratch()];
    execFileSync(python(), [join(ROOT, 'tools/bench/make_large_model.py'), model, adapter], { stdio: 'ignore' });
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
      tasks: [text('en'), text('de'), { ...first.tasks[0], limit: 5 }],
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
    execFileSync(process.execPath, [...process.execArgv, join(ROOT, 'tests/bench/parts/merges.ts')], {
      stdio: 'inherit',
    });
  },

  'second-stage': () => secondStageBench(rows),
  images: imageMemoryBench,
  scoring: () => scoringBench(python()),
  checkup: checkupBench,
  'fine-tunes': () => fineTunesBench(python, process.env.FINE_TUNES),
  'checkup-simulation': checkupSimulation,
  server: () => serverBench(python(), process.env.LOCAL_RESULT),
  report: reportBench,
  tables: tablesBench,
  quantization: quantizationBench,
  gguf: ggufBench,
  'llama-cpp': llamaCppBench,
  lessons: () => lessonsBench(rounds),

  async simulation() {
    const rows = DESIGNS.map((design) => [
      ...Object.values(design),
      ...Object.values(rates(design, SIMULATED_STUDIES)).map((rate) => rate.toFixed(1)),
    ]);
    printRows(
      [
        'tasks',
        'scores',
        'items',
        'stages',
        'scores covered',
        'changes covered',
        'false losses',
        'false gains',
        'F_t above its floor',
        'drop found',
      ],
      rows,
    );
  },
};

refuseUnknown('part', positionals, Object.keys(PARTS));
console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}.`);
for (const part of positionals.length > 0 ? positionals : USUAL_PARTS) {
  console.log(`\n## ${part}\n`);
  await PARTS[part]();
}
