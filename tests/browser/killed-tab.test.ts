import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { button, launch, openPage, runToEnd, savedResult } from '../support/browser/chromium';
import { serve } from '../support/command';
import { describeWith } from '../support/needs';
import { IS_WHOLE, scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { seeded } from '../support/results/results';
import { tinyStudy, write } from '../support/studies';
import { withEnginePrelude } from '../support/web';

const [KILLS, ROWS] = IS_WHOLE ? [50, 75] : [12, 30];
const row = (index: number) => ({ question: `${index} is odd? `.repeat(12), choices: ['yes', 'no'], answer: 'A' });
const study = tinyStudy({
  stages: tinyStudy().stages.map(({ name, model }) => ({ name, model })),
  tasks: [{ name: 'odd', benchmark: 'multiple_choice', data: write('odd.jsonl', jsonLines(range(ROWS).map(row))) }],
});

/**
 * The engine tells the page how many items each step finished. It stalls after so many steps, so that on any machine
 * there is work left for the last kill.
 */
const telling = (mostSteps: number) => `{ const { postMessage } = MessagePort.prototype;
  const [channel, steps] = [new BroadcastChannel('steps'), []];
  channel.postMessage(steps);
  MessagePort.prototype.postMessage = function (message, ...rest) {
    const finished = message?.argumentList?.[0]?.value?.finished?.length;
    if (finished && steps.length === ${mostSteps}) return;
    postMessage.call(this, message, ...rest);
    if (finished) channel.postMessage((steps.push(finished), steps));
  }; }`;

function listenToSteps() {
  new BroadcastChannel('steps').onmessage = ({ data }) => (globalThis.steps = data);
}

async function readResponses() {
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  if (!(await indexedDB.databases()).some(({ name }) => name === 'ebbline')) return {};
  const database = await done(indexedDB.open('ebbline'));
  const store = database.transaction('responses').objectStore('responses');
  const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
  database.close();
  return Object.fromEntries(keys.map((key, index) => [key, JSON.stringify(values[index])]));
}

const total = (steps: number[]) => steps.reduce((sum, finished) => sum + finished, 0);

// Now and then a crash of all of Chromium damages its own store, and it discards everything. No page can prevent that,
// so the test starts over. storage.test.ts checks what the user is told.
const retry = { count: 1, condition: /Internal error opening backing store/ };

describeWith(['browser'], 'a tab that is killed', () => {
  test(`at ${KILLS} seeded moments, it loses no stored response and ends with the same ones`, { retry }, async () => {
    const [profile, random, server] = [scratch(), seeded(9), await serve([write('s.json', study)])];
    let [context, observer, mostSteps] = [];
    const front = await withEnginePrelude(server.url, () => telling(mostSteps));
    onTestFinished(async () => void (await Promise.all([context.close(), server.close(), front.close()])));

    async function startBrowser() {
      context = await launch({ profile });
      await context.addInitScript(listenToSteps);
      observer = await context.newPage();
      await observer.route('**/blank', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
      await observer.goto(`${front.url}blank`);
    }

    /** The run resumes unasked, or with the one click that the page asks for. */
    async function reopen() {
      const page = await context.newPage();
      await page.goto(front.url, { waitUntil: 'commit' });
      const asked = button(page, 'Run').or(button(page, 'Resume'));
      asked.click({ timeout: 0 }).catch(() => undefined);
      return page;
    }

    await startBrowser();
    const undisturbed = await openPage(context, server.url);
    const expected = await runToEnd(undisturbed);
    await undisturbed.close();

    let stored = {};
    for (let kill = 1; kill <= KILLS; kill++) {
      // While the page opens and plans, while the engine loads, or between two steps.
      const moment = Math.floor(4 * random());
      const awaited = moment < 2 ? 0 : 1 + Math.floor(4 * random());
      mostSteps = awaited && awaited + 1;
      const page = await reopen();
      const session = await context.newCDPSession(page);
      const until = (awaited) => globalThis.steps?.length >= awaited && globalThis.steps;
      const seen = moment > 0 && (await page.waitForFunction(until, awaited, { polling: 5, timeout: 120_000 }));
      // A step is stored before the next but one begins.
      const mustBeStored = seen ? total((await seen.jsonValue()).slice(0, -2)) : 0;
      await setTimeout(random() * [600, 200, 20, 20][moment]);

      const isWholeBrowser = kill % 17 === 8;
      const gone = isWholeBrowser ? context.waitForEvent('close') : page.waitForEvent('crash');
      session.send(isWholeBrowser ? 'Browser.crash' : 'Page.crash').catch(() => undefined);
      await gone;
      await (isWholeBrowser ? startBrowser() : page.close());

      const now = await observer.evaluate(readResponses);
      expect(now, `kill ${kill}`).toMatchObject(stored);
      expect(Object.keys(now).length, `kill ${kill}`).toBeGreaterThanOrEqual(Object.keys(stored).length + mustBeStored);
      stored = now;
    }

    const missing = 3 * ROWS - Object.keys(stored).length;
    expect(missing).toBeGreaterThan(0);
    expect(missing).toBeLessThan(2 * ROWS);
    mostSteps = Infinity;
    const page = await reopen();
    await page.waitForFunction(() => globalThis.steps);
    expect((await savedResult(page)).responses).toEqual(expected.responses);
    expect(total(await page.evaluate('steps'))).toBe(missing);
  });
});
