import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { itemScores } from '../../src/run/scores';
import { button, launch, openPage, savedResult, watchTabMemory } from '../support/chromium';
import { runJson, serve } from '../support/command';
import { REFERENCE, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';

process.env.EBBLINE_SCRATCH = scratch();
process.on('exit', () => rmSync(process.env.EBBLINE_SCRATCH!, { recursive: true, force: true }));

export async function timed<T>(work: () => Promise<T>) {
  const started = performance.now();
  return { ...(await work()), total: (performance.now() - started) / 1000 };
}

const timesOf = ({ stages }) => ({
  seconds: stages.map(({ seconds }) => seconds.tasks),
  loading: stages.map(({ seconds }) => seconds.loading),
});

export const inHarness = (python: string, study: string, script = 'harness.py') =>
  timed(async () =>
    JSON.parse((await promisify(execFile)(python, [join(REFERENCE, script), study], { maxBuffer: 1e8 })).stdout),
  );

export const onCommandLine = (study: object) =>
  timed(async () => {
    const { items, provenance } = await runJson(write('study.json', study), scratch(), ['--device', 'native']);
    return { items, ...timesOf(provenance) };
  });

/** The page's `longest` is then its longest task in milliseconds, or 0 while none has taken 50. */
export const watchLongTasks = (page) =>
  page.evaluate(`window.longest = 0;
    new PerformanceObserver((list) => list.getEntries().forEach(({ duration }) => (longest = Math.max(longest, duration))))
      .observe({ type: 'longtask' })`);

export async function inChromium(study: object) {
  const server = await serve([write('study.json', study)]);
  const context = await launch();
  try {
    const page = await openPage(context, `${server.url}?device=wasm`);
    await watchLongTasks(page);
    const peakBytes = await watchTabMemory(context);
    const { result, total } = await timed(async () => {
      await button(page, 'Run').click();
      return { result: await savedResult(page, 1_800_000) };
    });
    return {
      total,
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

/** The first stage again and again, under configs that differ so that each is loaded and run. Its sample is smaller. */
export async function withManyStages(study, count: number) {
  const { provenance } = await runJson(
    write('study.json', { ...study, limit: 1, stages: study.stages.slice(0, 1) }),
    scratch(),
  );
  const hub = process.env.HF_HUB_CACHE ?? join(process.env.HF_HOME ?? join(homedir(), '.cache/huggingface'), 'hub');
  const [{ revision, files }] = provenance.stages[0].sources;
  const snapshot = join(hub, `models--${study.stages[0].model.replace('/', '--')}`, 'snapshots', revision);
  const stages = Array.from({ length: count }, (_, stage) => {
    const model = join(scratch(), 'model');
    mkdirSync(model);
    for (const { name } of files) if (name !== 'config.json') symlinkSync(join(snapshot, name), join(model, name));
    write('config.json', { ...readJson(join(snapshot, 'config.json')), stage }, model);
    return { name: `stage-${stage}`, model };
  });
  return { ...study, stages, tasks: study.tasks.map((task) => ({ ...task, limit: task.window ? 1 : 8 })) };
}
