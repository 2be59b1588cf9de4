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

/** `batches` has a size for each task. */
export async function inPeer(python: string, study, batches: number[]) {
  const files = [join(ROOT, 'tools/bench/peer.py'), REFERENCE, write('study.json', study)];
  const settings = ['--threads', availableParallelism(), '--batches', ...batches].map(String);
  const { stdout, total } = await timed(() => promisify(execFile)(python, [...files, ...settings], { maxBuffer: 1e8 }));
  return { ...JSON.parse(stdout.trim().split('\n').at(-1)), tasks: namesOf(study), whole: total };
}

export async function onCommandLine(study) {
  const [path, peak] = [write('study.json', study), join(scratch(), 'peak')];
  const watcher = write(
    'watcher.mjs',
    `import { writeFileSync } from 'node:fs';
    process.on('exit', () => writeFileSync(${JSON.stringify(peak)}, String(1024 * process.resourceUsage().maxRSS)));`,
  );
  const { items, provenance, total } = await timed(() =>
    runJson(path, scratch(), ['--device', 'native'], { NODE_OPTIONS: `--import ${pathToFileURL(watcher)}` }),
  );
  return { items, ...timesOf(provenance), tasks: namesOf(study), whole: total, peakBytes: readJson(peak) };
}

/** The page's `longest` is then its longest task in milliseconds, or 0 while none has taken 50. */
export const watchLongTasks = (page) =>
  page.evaluate(`window.longest = 0;
    new PerformanceObserver((list) => list.getEntries().forEach(({ duration }) => (longest = Math.max(longest, duration))))
      .observe({ type: 'longtask' })`);

/** `total` runs from the click on Run to the saved result. `whole` also has the start of the server, the browser and the page. */
export async function inChromium(study, { device = 'wasm' } = {}) {
  const started = performance.now();
  const server = await serve([write('study.json', study)]);
  const context = await launch({ webgpu: device === 'webgpu' });
  try {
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
      tasks: namesOf(study),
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
