/** Where a workload's time and memory go. The probes of ../probes are put in from outside, and slow the run a little. */
import { createReadStream, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { sum } from '../../../src/common/numbers';
import { Kernel } from '../../../src/engine/wasm/kernels/protocol';
import { modelPath } from '../../support/models/checkpoints';
import { ROOT, scratch } from '../../support/paths';
import { readJson } from '../../support/studies';
import { inChromium, onCommandLine, placesAmong } from '../contenders';
import { megabytes, phasesOf, printRows, threeDigits } from '../figures';
import { BASE_MODEL } from '../prepared';
import { shortTask } from '../snapshot';
import { step } from '../steps';
import { referenceStudy } from '../workloads';
import { checkupWork } from './checkpoints';
import { loadingStudy } from './loading';
import { perplexityWork } from './perplexity';

const PROBES = join(ROOT, 'tests/bench/probes');
const MOST_LINES = 10;
/** onnxruntime records no more than this for a session. */
const MOST_EVENTS = 1e6;

const firstStudy = (rows?: number) => ({ ...referenceStudy('first', { stages: 1, rows }).study, precision: 'q8' });

/** Only the base and two checkpoints, since onnxruntime's profile has an event for every operator of every pass. */
async function checkpointsStudy(limit = 2) {
  const { model, adapters } = await checkupWork(limit);
  const tuned = adapters.slice(-2).map((adapter, at) => ({ name: `tuned-${at}`, adapters: [adapter] }));
  return { stages: [{ name: 'base', model }, ...tuned], tasks: [{ name: 'everyday', benchmark: 'everyday', limit }] };
}

const STUDIES = {
  perplexity: async (rows = 4) => (await perplexityWork(rows)).study,
  first: firstStudy,
  checkpoints: checkpointsStudy,
  loading: loadingStudy,
};

export const PROFILED = [...Object.keys(STUDIES), 'memory'];

/** Each pair is a name and seconds. */
function printTimes(heading: string, pairs: [string, number][], whole: number) {
  const totals = new Map<string, number>();
  for (const [name, seconds] of pairs) totals.set(name, (totals.get(name) ?? 0) + seconds);
  if (totals.size === 0) return;
  const lines = [['all', sum([...totals.values()])], ...[...totals].sort((a, b) => b[1] - a[1]).slice(0, MOST_LINES)];
  console.log();
  printRows(
    [heading, 'seconds', 'of the whole'],
    lines.map(([name, seconds]) => [name, threeDigits(seconds), `${Math.round((100 * seconds) / whole)}%`]),
  );
}

const named = (kernels) => kernels.map(([kernel, ms]) => [Kernel[kernel], ms / 1000]);

/** A profile can be too long for one string, but has one event on each line. */
async function operatorsIn(folder: string) {
  const pairs = [];
  for (const file of readdirSync(folder).filter((name) => name.startsWith('ort'))) {
    let events = 0;
    for await (const line of createInterface(createReadStream(join(folder, file)))) {
      if (!line.startsWith('{')) continue;
      const { name, dur, args } = JSON.parse(line.replace(/,$/, ''));
      if (name.endsWith('_kernel_time')) pairs.push([args.op_name, dur / 1e6]);
      if (name === 'session_initialization') pairs.push([name, dur / 1e6]);
      if (++events === MOST_EVENTS)
        console.log("onnxruntime's profile is full, so it lacks the end. Give fewer --rows.");
    }
  }
  return pairs;
}

function functionsIn({ nodes, samples, timeDeltas }) {
  const names = new Map(
    nodes.map(({ id, callFrame: { functionName, url } }) => [id, functionName || `in ${basename(url)}`]),
  );
  return samples.map((id, at) => [names.get(id), timeDeltas[at] / 1e6]);
}

/** Playwright cannot intercept a worker's worker, so the built file carries the probe for as long as the work takes. */
async function withProbedWorker<T>(work: () => Promise<T>) {
  const assets = join(ROOT, 'dist/assets');
  const path = join(
    assets,
    readdirSync(assets).find((name) => name.startsWith('engine.worker')),
  );
  const [built, probe] = [path, join(PROBES, 'kernels.js')].map((file) => readFileSync(file, 'utf8'));
  writeFileSync(path, `(() => { ${probe.replace(/^export /gm, '')}; broadcastKernels(); })();${built}`);
  return work().finally(() => writeFileSync(path, built));
}

const PROFILERS = {
  async cli(study) {
    const folder = scratch();
    const probe = JSON.stringify(pathToFileURL(join(PROBES, 'command-line.js')));
    const preload = `await (await import(${probe})).profileInto(${JSON.stringify(folder)});`;
    const run = await onCommandLine(study, { preload });
    const { kernels, profile } = readJson(join(folder, 'own.json'));
    const tables = {
      "onnxruntime's operator": await operatorsIn(folder),
      'WASM kernel': named(kernels),
      'function on the main thread': functionsIn(profile),
    };
    return { run, tables };
  },
  async chromium(study) {
    const kernels = [];
    async function onLaunch(context) {
      await context.exposeFunction('onKernels', (own) => kernels.push(...own));
      await context.addInitScript(`new BroadcastChannel('kernels').onmessage = ({ data }) => onKernels(data)`);
    }
    const run = await withProbedWorker(() => inChromium(study, { onLaunch }));
    if (kernels.length === 0) throw new Error("The probe did not reach the engine's worker.");
    return { run, tables: { 'WASM kernel': named(kernels) } };
  },
};

/** Each run adds one thing to the one before it. */
async function memoryProfile(contenders: string[], rows?: number) {
  const oneSentence = (model: string) => ({ stages: [{ name: 'base', model }], tasks: [shortTask()] });
  const studies = {
    'starting, with a tiny model': oneSentence(modelPath('tied-bf16')),
    'loading SmolLM2-135M, for one sentence': oneSentence(BASE_MODEL),
    'scoring the first study': firstStudy(rows),
  };
  const lines = [];
  for (const [place, run] of placesAmong(contenders)) {
    for (const [name, study] of Object.entries(studies)) {
      const own = await run(study);
      lines.push([place, name, megabytes([own]), phasesOf(own)]);
    }
  }
  console.log();
  printRows(['where', 'a run that ends after', 'highest resident size', 'time'], lines);
}

export async function profileBench(works: string[], contenders: string[], rows?: number) {
  for (const work of works.filter((name) => name in STUDIES)) {
    for (const [place] of placesAmong(contenders)) {
      await step(`profile of ${work}, ${place}`, async () => {
        const { run, tables } = await PROFILERS[place](await STUDIES[work](rows));
        console.log(`\n### ${work}, ${place}\n\n${threeDigits(run.whole)} s in all: ${phasesOf(run)}.`);
        for (const [heading, pairs] of Object.entries(tables)) printTimes(heading, pairs, run.whole);
      });
    }
  }
  if (works.includes('memory')) await memoryProfile(contenders, rows);
}
