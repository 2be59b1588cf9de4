/**
 * npm run bench [-- PART...]
 *
 * With no part named it prints the figures of docs/performance.md, and ends with the table of targets. `PARTS` below
 * lists all parts. The table's rows come from perplexity, speed (with --only first), checkpoints and loading.
 *
 * --runs N        how often each timed run is repeated, for a median and its spread
 * --stages N      how many stages of the likelihood study run
 * --precision P   f32, q8 or q4; may be repeated
 * --only A,B      studies (first, generation, images) and contenders (peer, cli, chromium)
 * --rows N        only the first rows of each task
 * --limit N       how many items of each everyday task the ten checkpoints and the parts repairs and repair-tab get
 * --work W        what the part profile looks at: perplexity, first, checkpoints, loading or memory; may be repeated
 *
 * PYTHON names an interpreter that has tools/requirements.txt; the default is .venv's.
 * BENCH_FILES names the folder for what is built or trained once, as by the part prepare; the default is build/bench.
 * FINE_TUNES names the folder for the parts fine-tunes and repairs; the default is build/fine-tunes.
 * RUNS names the runs of the part repairs, separated by commas; the default is all.
 * LLAMA_SERVER names llama-server for the part server, and LOCAL_RESULT a result that spares it the local run.
 */
import { existsSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { REFERENCE, ROOT } from '../support/paths';
import { DESIGNS, rates } from '../support/results/simulation';
import { batchesBench } from './parts/batches';
import { printRows } from './figures';
import { checkpointsBench } from './parts/checkpoints';
import { checkupBench, checkupSimulation, fineTunesBench } from './parts/checkups';
import { driverBench } from './parts/driver';
import { estimateBench } from './parts/estimate';
import { ggufBench, llamaCppBench } from './parts/gguf';
import { gpuBench } from './parts/gpu';
import { gpuStudiesBench } from './parts/gpu-studies';
import { gradientsBench } from './parts/gradients';
import { hubImagesBench, runsSimulation } from './parts/hub-images';
import { kernelsBench } from './parts/kernels';
import { lessonsBench } from './parts/lessons';
import { loadingBench } from './parts/loading';
import { perplexityBench } from './parts/perplexity';
import { playgroundBench } from './parts/playground';
import { playgroundSeeds } from './parts/playground-seeds';
import { PROFILED, profileBench } from './parts/profile';
import { repairBench, repairLanguagesBench, repairTabBench } from './parts/repair';
import { repairsBench } from './parts/repairs';
import { reportBench } from './parts/report';
import { quantizationBench } from './parts/quantization';
import { savingBench } from './parts/saving';
import { scalingBench } from './parts/scaling';
import { scoringBench } from './parts/scoring';
import { serverBench } from './parts/server';
import { CONTENDER_NAMES, speedBench } from './speed';
import { tablesBench } from './parts/tables';
import { imageMemoryBench, secondStageBench } from './parts/vision';
import { prepareAll, python } from './prepared';
import { failures, step } from './steps';
import { note, printTargets } from './targets';
import { referenceStudy, STUDY_NAMES } from './workloads';

const USUAL_PARTS = ['perplexity', 'speed', 'checkpoints', 'loading', 'quantization', 'lessons'];
const SIMULATED_STUDIES = 500;

const { values: options, positionals } = parseArgs({
  options: {
    runs: { type: 'string', default: '1' },
    stages: { type: 'string', default: '1' },
    precision: { type: 'string', multiple: true, default: ['q8'] },
    only: { type: 'string', multiple: true, default: [] },
    rows: { type: 'string' },
    limit: { type: 'string', default: '4' },
    work: { type: 'string', multiple: true, default: PROFILED },
  },
  allowPositionals: true,
});
if (!existsSync(REFERENCE)) throw new Error(`The benchmark needs the reference studies at ${REFERENCE}.`);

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
const limit = Math.min(wholeNumber('limit'), rows ?? Infinity);
const fineTunes = process.env.FINE_TUNES ?? join(ROOT, 'build/fine-tunes');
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
    }),
  perplexity: () => perplexityBench(contenders, rounds, rows),
  checkpoints: () => checkpointsBench(contenders, rounds, limit),
  loading: () => loadingBench(contenders, rounds),
  profile: () => profileBench(options.work, contenders, rows),
  saving: savingBench,
  prepare: prepareAll,
  scaling: () => scalingBench(contenders),
  kernels: () => kernelsBench(rounds),
  gpu: () => gpuBench(options.precision),
  'gpu-studies': () => gpuStudiesBench(studies, options.precision, rounds),
  'hub-images': () => hubImagesBench(python()),
  'runs-simulation': runsSimulation,
  driver: () => driverBench(contenders),
  estimate: () => estimateBench(contenders),
  batches: () => batchesBench(python(), studies, rows),
  'second-stage': () => secondStageBench(rows),
  images: imageMemoryBench,
  scoring: () => scoringBench(python()),
  checkup: checkupBench,
  'fine-tunes': () => fineTunesBench(python, fineTunes),
  gradients: gradientsBench,
  repair: () => repairBench(python()),
  'repair-tab': () => repairTabBench(limit),
  'repair-languages': () => repairLanguagesBench(fineTunes),
  repairs: () => repairsBench(python, fineTunes, limit, process.env.RUNS),
  'checkup-simulation': checkupSimulation,
  server: () => serverBench(python(), process.env.LOCAL_RESULT),
  report: reportBench,
  tables: tablesBench,
  quantization: quantizationBench,
  gguf: ggufBench,
  'llama-cpp': llamaCppBench,
  lessons: () => lessonsBench(rounds),
  playground: () => playgroundBench(python()),
  'playground-seeds': playgroundSeeds,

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

refuseUnknown('work', options.work, PROFILED);
refuseUnknown('part', positionals, Object.keys(PARTS));
console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}.`);
if (rows) note(`With --rows ${rows}, these are not the benchmark's figures.`);
for (const part of positionals.length > 0 ? positionals : USUAL_PARTS) {
  console.log(`\n## ${part}\n`);
  await step(`part ${part}`, PARTS[part]);
}
printTargets();
for (const failure of failures) console.log(`\n${failure}`);
