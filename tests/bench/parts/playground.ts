/** The playground on a first visit to a static host, and the same stages in PyTorch. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { mean } from '../../../src/common/numbers';
import { METHODS, settingsIn } from '../../../src/playground/settings';
import { trainStages } from '../../../src/playground/training';
import { button, launch, openAsIs } from '../../support/browser/chromium';
import { pagesHost } from '../../support/browser/pages-host';
import { ROOT, scratch } from '../../support/paths';
import { openPlayground } from '../../support/playground';
import { readJson } from '../../support/studies';
import { printRows, threeDigits } from '../figures';

const STAGES = 3;
const TIMED_METHODS = ['sequential', 'regularised'];

/** Presses Train, and notes in the page when things show and how long each frame takes. */
async function train(page) {
  await page.evaluate(`{
    const card = document.querySelector('[aria-label=Training]');
    const seen = (globalThis.seen = { frames: [] });
    let last;
    const look = (now) => {
      if (last) seen.frames.push(now - last);
      last = now;
      const seconds = (performance.now() - seen.pressed) / 1000;
      if (/^Scores after [1-9]/.test(card.querySelector('[role=img]').ariaLabel)) seen.moved ??= seconds;
      if (/fell from/.test(card.textContent)) seen.fell ??= seconds;
      if (card.querySelector('[role=status]').textContent === 'Finished') seen.ended = seconds;
      else requestAnimationFrame(look);
    };
    addEventListener('click', () => ((seen.pressed = performance.now()), requestAnimationFrame(look)), { once: true });
  }`);
  await button(page, 'Train').click();
  await page.waitForFunction(() => globalThis.seen.ended, undefined, { polling: 1000, timeout: 600_000 });
  return { ...(await page.evaluate(() => globalThis.seen)), story: await page.locator('.story').innerText() };
}

/** A run of twice the steps is measured equally often, so the time that it adds is that of the steps alone. */
async function inTab() {
  const [host, context] = [await pagesHost(), await launch()];
  try {
    const page = await openAsIs(context, `${host.url}#playground`);
    await button(page, 'Train').waitFor();
    const [first, stages] = [await train(page), {}];
    const bytes = host.bytes();
    for (const method of TIMED_METHODS) {
      const seconds = [];
      for (const steps of [100, 200]) {
        await page.goto(`${host.url}#playground?method=${method}&steps=${steps}&seed=1`);
        seconds.push((await train(page)).ended / STAGES);
      }
      stages[method] = { steps: seconds[1] - seconds[0], whole: seconds[0] };
    }
    return { first, bytes, stages };
  } finally {
    await context.close();
    host.close();
  }
}

function inPyTorch(python: string, queries: string[]) {
  const file = join(scratch(), 'pytorch.json');
  execFileSync(python, ['make_playground_fixtures.py', '--timed', file, ...queries], { cwd: join(ROOT, 'tools') });
  return readJson(file);
}

export async function playgroundBench(python: string) {
  const { first, bytes, stages } = await inTab();
  const frames = first.frames.toSorted((a, b) => a - b);
  printRows(
    ['the default run, from a cold start', 'measured'],
    [
      ['the curves move', `${threeDigits(first.moved)} s`],
      ['a task has fallen by ten points', `${threeDigits(first.fell)} s`],
      ['it ends', `${threeDigits(first.ended)} s`],
      ['the page’s frames, 99 in 100', `${threeDigits(frames[Math.floor(0.99 * frames.length)])} ms`],
      ['the longest frame', `${threeDigits(frames.at(-1))} ms`],
      ['all downloads, with the offline copy', `${threeDigits(bytes / 1e6)} MB`],
    ],
  );
  console.log(`\n${first.story}\n`);

  const queryOf = (method) => `method=${method}&seed=1`;
  const peer = inPyTorch(python, Object.keys(METHODS).map(queryOf));
  printRows(
    ['seconds a stage', 'steps in PyTorch', 'steps in the tab', 'with the curves and the maps'],
    Object.entries(stages).map(([method, { steps, whole }]) => [
      method,
      ...[mean(peer[queryOf(method)].seconds), steps, whole].map(threeDigits),
    ]),
  );

  const [playground, rows] = [await openPlayground(), []];
  for (const [query, { losses }] of Object.entries(peer)) {
    const own = [];
    for await (const { loss } of trainStages(await playground.pupilOf('untuned'), settingsIn(query))) own.push(loss);
    const gaps = own.map((loss, step) => Math.abs(loss - losses[step]));
    const figures = [Math.max(...gaps.slice(0, 20)), mean(gaps), Math.max(...gaps), mean(own), mean(losses)];
    rows.push([query, ...figures.map(threeDigits)]);
  }
  console.log();
  printRows(['losses', 'widest gap in 20 steps', 'mean gap', 'widest gap', 'mean', 'PyTorch’s mean'], rows);
}
