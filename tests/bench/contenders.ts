/** One study, run once and with an empty response cache: by the peer, by the built command line, or by the built page. */
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { itemScores } from '../../src/result/scores';
import { button, launch, openPage, savedResult, watchTabMemory } from '../support/browser/chromium';
import { runJson, serve } from '../support/command';
import { REFERENCE, ROOT, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';
import { python } from './prepared';

process.env.EBBLINE_SCRATCH = scratch();
process.on('exit', () => rmSync(process.env.EBBLINE_SCRATCH!, { recursive: true, force: true }));

export async function timed<T>(work: () => Promise<T>) {
  const started = performance.now();
  return { ...(await work()), total: (performance.now() - started) / 1000 };
}

const namesOf = ({ tasks }) => tasks.map(({ name }) => name);

const timesOf = ({ stages }) => ({
  seconds: stages.map(({ seconds }) => seconds.tasks),
  loading: stages.map(({ seconds }) => seconds.loading),
  device: stages[0].devices.map(({ kind, detail }) => `${kind}, ${detail}`).join(' and '),
});

/** Runs a script of tools/bench, which prints JSON as its last line. */
async function scriptOutput(interpreter: string, name: string, args: unknown[], env = {}) {
  const command = [join(ROOT, `tools/bench/${name}.py`), ...args.map(String)];
  const settings = { maxBuffer: 1e8, env: { ...process.env, ...env } };
  const { stdout, total } = await timed(() => promisify(execFile)(interpreter, command, settings));
  return { ...JSON.parse(stdout.trim().split('\n').at(-1)), whole: total };
}

/** The script gets every core. Its models are downloaded by now, so it need not wait for the Hub. */
export const inPython = (name: string, args: string[], env = {}) =>
  scriptOutput(python(), name, [availableParallelism(), ...args], { HF_HUB_OFFLINE: '1', ...env });

/** `batches` has a size for each task. */
export async function inPeer(interpreter: string, study, batches: number[]) {
  const args = [REFERENCE, write('study.json', study), '--threads', availableParallelism(), '--batches', ...batches];
  return { ...(await scriptOutput(interpreter, 'peer', args)), tasks: namesOf(study) };
}

/** A trainer's folder may stand in for a study. */
const pathOf = (study) => (typeof study === 'string' ? study : write('study.json', study));

/** A process that has this `env` notes its peak memory as it ends. `preload` is a module that it runs first. */
export function watchingPeak(preload = '') {
  const peak = join(scratch(), 'peak');
  const watcher = write(
    'watcher.mjs',
    `import { writeFileSync } from 'node:fs';
    process.on('exit', () => writeFileSync(${JSON.stringify(peak)}, String(1024 * process.resourceUsage().maxRSS)));
    ${preload}`,
  );
  return { env: { NODE_OPTIONS: `--import ${pathToFileURL(watcher)}` }, bytes: () => readJson(peak) };
}

export async function onCommandLine(study, { args = [], keepsResult = false, preload = '' } = {}) {
  const [path, peak, out] = [pathOf(study), watchingPeak(preload), join(scratch(), 'result.json')];
  const options = ['--device', 'native', ...args, ...(keepsResult ? ['--out', out] : [])];
  const { items, scores, tasks, provenance, total } = await timed(() => runJson(path, scratch(), options, peak.env));
  const result = keepsResult && readJson(out);
  return { items, scores, tasks, result, ...timesOf(provenance), whole: total, peakBytes: peak.bytes() };
}

/** The page's `longest` is then its longest task in milliseconds, or 0 while none has taken 50. */
export const watchLongTasks = (page) =>
  page.evaluate(`window.longest = 0;
    new PerformanceObserver((list) => list.getEntries().forEach(({ duration }) => (longest = Math.max(longest, duration))))
      .observe({ type: 'longtask' })`);

/** `total` runs from the click on Run to the saved result. `whole` also has the start of the server, the browser and the page. */
export async function inChromium(study, { device = 'wasm', args = [], onLaunch = undefined } = {}) {
  const started = performance.now();
  const server = await serve([pathOf(study), ...args]);
  const context = await launch({ webgpu: device === 'webgpu' });
  try {
    await onLaunch?.(context);
    const page = await openPage(context, `${server.url}?device=${device}`);
    await watchLongTasks(page);
    const peakBytes = await watchTabMemory(context);
    const { result, total } = await timed(async () => {
      await button(page, 'Run').click();
      return { result: await savedResult(page, 1_800_000) };
    });
    return {
      total,
      whole: (performance.now() - started) / 1000,
      result,
      tasks: namesOf(result.study),
      items: itemScores(result),
      ...timesOf(result.provenance),
      peakBytes: peakBytes(),
      longestTaskMs: await page.evaluate('longest'),
      browser: `Chromium ${context.browser()!.version()}`,
    };
  } finally {
    await context.close();
    await server.close();
  }
}

/** Those of the contenders that are Ebbline, each with its way to run a study. */
export const placesAmong = (contenders: string[]) =>
  Object.entries({ cli: onCommandLine, chromium: inChromium }).filter(([place]) => contenders.includes(place));
