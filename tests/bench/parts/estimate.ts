/** The time that is foretold before a run against the time that it takes: on a new device, and after one such run. */
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stopwatch } from '../../../src/common/numbers';
import { parseDuration } from '../../../src/run/timing/durations';
import { button, launch, openPage, toStudy } from '../../support/browser/chromium';
import { serve, start } from '../../support/command';
import { scratch } from '../../support/paths';
import { write } from '../../support/studies';
import { printRows, threeDigits } from '../figures';
import { referenceStudy } from '../workloads';

const LIMITS = { first: 4, generation: 4, images: 4 };
const PATIENCE = { timeout: 1_800_000 };

/** A budget that all items fit brings the estimate about. The first line of progress has it unrounded. */
async function onCommandLine(path: string) {
  const cache = scratch();
  async function attempt() {
    const { child, output, ended } = start(['run', path, '--cache', cache, '--budget', '99h']);
    const lap = stopwatch();
    let foretold, measuring;
    child.stderr.on('data', () => {
      const [, left] = / 0% {2}about (.+) left/.exec(output.stderr) ?? [];
      if (left && !foretold) [foretold, measuring] = [parseDuration(left), lap()];
    });
    const { code, stderr } = await ended;
    if (code !== 0) throw new Error(stderr);
    const taken = lap();
    const files = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    for (const { parentPath, name } of files) if (name !== 'speeds.jsonl') rmSync(join(parentPath, name));
    return { measuring, foretold, taken };
  }
  return [await attempt(), await attempt()];
}

const FORGET_WORK = `new Promise((resolve) => (indexedDB.open('ebbline').onsuccess = ({ target: { result } }) => {
  const stores = ['responses', 'distances', 'encodings', 'encodingUses'];
  const transaction = Object.assign(result.transaction(stores, 'readwrite'), { oncomplete: () => resolve() });
  for (const store of stores) transaction.objectStore(store).clear();
}))`;

async function inChromium(path: string) {
  const [server, context] = [await serve([path]), await launch()];
  try {
    const page = await openPage(context, `${server.url}?device=wasm`);
    async function attempt() {
      const lap = stopwatch();
      const exact = await page.getByLabel('Before the run').locator('time').getAttribute('datetime', PATIENCE);
      const measuring = lap();
      await button(page, 'Run').click();
      await button(page, 'Save result').waitFor(PATIENCE);
      const taken = lap();
      await page.evaluate(FORGET_WORK);
      await toStudy(page);
      await page.reload();
      return { measuring, foretold: parseFloat(exact.replace('PT', '')), taken };
    }
    return [await attempt(), await attempt()];
  } finally {
    await context.close();
    await server.close();
  }
}

const PLACES = { cli: onCommandLine, chromium: inChromium };

export async function estimateBench(contenders: string[], limits = LIMITS) {
  const rows = [];
  for (const place of contenders.filter((contender) => contender in PLACES)) {
    for (const [name, limit] of Object.entries(limits)) {
      const { study } = referenceStudy(name);
      const tasks = study.tasks.map((task) => ({ ...task, limit }));
      const runs = await PLACES[place](write('study.json', { ...study, precision: 'q8', tasks }));
      const cells = runs.map(
        ({ foretold, taken }) => `${threeDigits(foretold)} of ${threeDigits(taken)} (${(foretold / taken).toFixed(2)})`,
      );
      rows.push([place, `${name}, ${limit} items a task`, threeDigits(runs[0].measuring), ...cells]);
    }
  }
  console.log('Seconds at q8: those foretold of those taken, and their ratio.\n');
  printRows(['where', 'study', 'until the estimate', 'from the measurement', 'after one run'], rows);
}
