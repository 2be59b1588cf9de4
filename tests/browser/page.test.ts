import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { copyModel, editWeights, modelPath } from '../support/models/checkpoints';
import {
  button,
  drop,
  launch,
  openPage,
  pageFaults,
  runToEnd,
  savedResult,
  toPart,
  toStudy,
  unfold,
} from '../support/browser/chromium';
import { serve } from '../support/command';
import { CHAT_BASE } from '../support/models/tiny-chat';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { tinyExpected, tinyStudy, write } from '../support/studies';
import { mockHub, staticHost, withEnginePrelude } from '../support/web';

const rows = (name: string) => join(FIXTURES, 'rows', name);

/** The built site on a host that knows nothing of it, under a sub-path. */
async function site() {
  const host = await staticHost(ROOT);
  onTestFinished(host.close);
  return `${host.url}/dist/`;
}

async function browser(profile?: string) {
  const context = await launch({ profile });
  onTestFinished(() => context.close());
  return context;
}

async function type(scope, label: string, text: string) {
  await scope.getByLabel(label, { exact: true }).waitFor({ state: 'attached' });
  await unfold(scope);
  await scope.getByLabel(label, { exact: true }).fill(text);
  await scope.getByLabel(label, { exact: true }).press('Enter');
}

/** The second engine delivers one pass of finished items and then stalls, so that the run stands half way through a stage. */
async function stallingInSecondStage(url: string) {
  const stall = `{ const { postMessage } = MessagePort.prototype; let [opened, delivered] = [0, 0];
    addEventListener('message', ({ data }) => data.path?.[0] === 'open' && opened++);
    MessagePort.prototype.postMessage = function (message, ...rest) {
      if (opened === 2 && message?.argumentList?.[0]?.value?.finished?.length && delivered++) return void fetch('/signal');
      postMessage.call(this, message, ...rest);
    }; }`;
  const front = await withEnginePrelude(url, (engine) => (engine === 1 ? stall : ''));
  onTestFinished(front.close);
  return front;
}

const loadedStages = ({ provenance }) => provenance.stages.map(({ seconds }) => seconds.loading > 0);

describeWith(['browser'], 'the page in Chromium', () => {
  test('a study is built from drops without JSON, run, listed and reopened', async () => {
    const page = await openPage(await browser(), await site());
    await drop(page, modelPath('tied-bf16'));
    await page.getByLabel('Stage tied-bf16').waitFor();
    await page.locator('input[webkitdirectory]').first().setInputFiles(modelPath('sharded-f16'));
    await page.getByLabel('Stage sharded-f16').waitFor();
    await drop(page, rows('quiz.jsonl'), rows('passages.jsonl'));
    await type(page.getByLabel('Task passages'), 'Window, tokens', '300');
    await page.getByText('its context holds 256 tokens').waitFor();
    await type(page.getByLabel('Task passages'), 'Window, tokens', '32');
    await type(page.getByLabel('Stage sharded-f16'), 'Name', '<b>tuned</b>');
    await page.getByText('24 items to score').waitFor();

    const result = await runToEnd(page);
    const expected = tinyExpected('q8')
      .slice(0, 2)
      .map(([quiz, , passages]) => [quiz, passages]);
    assertParity(itemScores(result), expected);
    const [before, after] = expected.map(([quiz]) => quiz.reduce((total, { score }) => total + score / 8, 0));
    const lastRow = () => page.getByRole('row').last().locator('th, td').allInnerTexts();
    const shown = [
      '<b>tuned</b>',
      expect.stringContaining(after.toFixed(1)),
      expect.any(String),
      after.toFixed(1),
      expect.stringMatching(`^${(before - after).toFixed(1)}\\s+noise`),
    ];
    await toPart(page, 'Scores');
    expect(await lastRow()).toEqual(shown);
    await button(page, 'Figures').click();
    await expect.poll(() => page.locator('figure svg').count()).toBeGreaterThanOrEqual(3);
    await button(page, 'Summary').click();

    await toStudy(page);
    await page.getByText('All 24 items are scored already').waitFor();
    await page.reload();
    await page.getByRole('link', { name: 'tied-bf16 → <b>tuned</b>' }).click();
    await toPart(page, 'Scores');
    expect(await lastRow()).toEqual(shown);

    const elsewhere = await openPage(await browser(), page.url().split('#')[0]);
    await drop(elsewhere, write('result.json', result));
    await toPart(elsewhere, 'Scores');
    expect(await elsewhere.getByRole('table').innerText()).toBe(await page.getByRole('table').innerText());
  });

  test('a tab closed in mid-run asks for its folders again, knows them by content, and ends with the same scores', async () => {
    const { url, signalled } = await stallingInSecondStage(await site());
    const [profile, project] = [scratch(), join(scratch(), 'mein Projekt ä')];
    for (const name of ['tiny.study.json', 'models', 'rows'])
      cpSync(join(FIXTURES, name), join(project, name), { recursive: true });
    const first = await browser(profile);
    const closing = await openPage(first, url);
    await drop(closing, project);
    await button(closing, 'Run').click();
    await signalled;
    await expect.poll(() => closing.getByRole('row').nth(2).innerText()).toMatch(/\d of 8|\d\.\d/);
    await first.close();

    const page = await openPage(await browser(profile), url);
    const needed = page.getByLabel('Files that are needed').locator('code');
    await expect
      .poll(() => needed.allInnerTexts())
      .toEqual(['./models/tied-bf16', './models/sharded-f16', './models/headless-f32']);
    // Each folder now bears the other's name.
    await drop(
      page,
      copyModel('tied-bf16', {}, join(scratch(), 'sharded-f16')),
      copyModel('sharded-f16', {}, join(scratch(), 'tied-bf16')),
    );
    await expect.poll(() => needed.allInnerTexts()).toEqual(['./models/headless-f32']);
    await drop(
      page,
      editWeights(copyModel('headless-f32'), (_, data) => (data[0] ^= 1)),
    );
    await page.getByText('./models/headless-f32 has other content than in this run').waitFor();
    await drop(page, modelPath('headless-f32'));

    const result = await savedResult(page);
    assertParity(itemScores(result), tinyExpected('f32'));
    expect(loadedStages(result)).toEqual([false, true, true]);
    await toStudy(page);
    await expect.poll(() => page.locator('a[href^="#result/"]').allInnerTexts()).toEqual(['Tiny llamas']);
  });

  test.each(['closed', 'stopped'])('a served run that was %s goes on where it was', async (how) => {
    const [server, context] = [await serve([write('s.json', tinyStudy())]), await browser()];
    onTestFinished(async () => void (await server.close()));
    const { url, signalled } = await stallingInSecondStage(server.url);
    let page = await openPage(context, url);
    await button(page, 'Run').click();
    await signalled;
    if (how === 'closed') {
      await page.close();
      page = await openPage(context, url);
    } else {
      await button(page, 'Stop').click();
      await page.getByText(/(2[1-9]|3\d) of 60 items are scored/).waitFor();
      await button(page, 'Resume').click();
    }
    const result = await savedResult(page);
    assertParity(itemScores(result), tinyExpected('f32'));
    expect(loadedStages(result)).toEqual([false, true, true]);
  });

  test.each(['a static host', 'the local server'])(
    'from %s, Hub weights are announced and downloaded once',
    async (host) => {
      const [hub, context] = [await mockHub(join(FIXTURES, 'models')), await browser()];
      const server = await serve([], { HF_ENDPOINT: hub.url, HF_HUB_CACHE: scratch() });
      onTestFinished(async () => void (hub.close(), await server.close()));
      await context.route('https://huggingface.co/**', async (route) => {
        await route.fulfill({
          response: await route.fetch({ url: route.request().url().replace('https://huggingface.co', hub.url) }),
        });
      });
      const page = await openPage(context, host === 'a static host' ? await site() : server.url);
      await drop(page, rows('quiz.jsonl'));
      await page.getByLabel('Task quiz').waitFor();
      await type(page, 'Hub id or URL of a checkpoint', 'tiny/tied-bf16');
      await page.getByText(/\d+ kB will be downloaded: tiny\/tied-bf16/).waitFor();
      expect(hub.weightDownloads()).toHaveLength(0);
      assertParity(itemScores(await runToEnd(page)), [[tinyExpected('q8')[0][0]]]);

      await page.reload();
      await button(page, 'Edit this study').click();
      await page.getByText('Settings').click();
      await page.getByLabel('Precision').selectOption('q4');
      await page.getByText('8 items to score').waitFor();
      assertParity(itemScores(await runToEnd(page)), [[tinyExpected('q4')[0][0]]]);
      expect(hub.weightDownloads()).toHaveLength(1);
    },
  );

  test('a project that is dropped again runs on its mended files, not on those of a served study', async () => {
    const [project, context] = [join(scratch(), 'project'), await browser()];
    const server = await serve([join(FIXTURES, 'tiny.study.json')]);
    onTestFinished(async () => void (await server.close()));
    cpSync(modelPath('tied-bf16'), join(project, 'models/tied-bf16'), { recursive: true });
    mkdirSync(join(project, 'rows'));
    const tasks = [{ name: 'quiz', benchmark: 'multiple_choice', data: './rows/quiz.jsonl' }];
    write(
      'study.json',
      { format: 'ebbline-study/1', stages: [{ name: 'mine', model: './models/tied-bf16' }], tasks },
      project,
    );
    const page = await openPage(context, server.url);
    for (const rows of [2, 3]) {
      write(
        'rows/quiz.jsonl',
        Array.from({ length: rows }, (_, row) => `{"question": "${row}?", "choices": ["x", "y"], "answer": "A"}`).join(
          '\n',
        ),
        project,
      );
      await drop(page, project);
      await page.getByText(`${rows} items to score`).waitFor();
    }
  });

  test('a click on Run counts although it also ends an edit', async () => {
    const page = await openPage(await browser(), await site());
    await drop(page, modelPath('tied-bf16'), rows('quiz.jsonl'));
    await page.getByText('8 items to score').waitFor();
    await unfold(page);
    await page.getByLabel('Items per task').fill('2');
    expect((await runToEnd(page)).tasks[0].items).toHaveLength(2);
  });

  test('the time is foretold from one measurement, and a budget sets the limit', async () => {
    const [context, url] = [await browser(), await site()];
    const page = await openPage(context, url);
    const row = (_, index) => ({ question: `Is ${index} odd? `.repeat(12), choices: ['yes', 'no'], answer: 'A' });
    await drop(page, modelPath('tied-bf16'), write('quiz.jsonl', jsonLines(Array.from({ length: 2000 }, row))));
    await page.getByText(/^The run will take (about|a few)/).waitFor();

    // On a device of a known speed, the rest does not depend on the machine.
    const stored = await page.evaluate(async () => {
      const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const store = (await done(indexedDB.open('ebbline'))).transaction('state', 'readwrite').objectStore('state');
      const keys = (await done(store.getAllKeys())).filter((key) => key.startsWith('speed'));
      const [none, token] = [0, 0.005].map((perLayer) => ({ perLayer, perWeight: 0 }));
      await done(
        store.put({ speed: { start: 0, load: none, token, pass: none, answersAtOnce: 16 }, paces: {} }, keys[0]),
      );
      return keys.length;
    });
    expect(stored).toBe(1);
    const limit = page.getByLabel('Items per task');
    await button(page, 'Time budget').click();
    await type(page, 'Another time', 'soon');
    await page.getByText('"soon" is not a length of time').waitFor();
    await type(page, 'Another time', 'one second');
    await page.getByText('Even the smallest sample, 5 items a task, does not fit in 1 second').waitFor();
    expect(await limit.inputValue()).toBe('');

    await button(page, '2 min').click();
    const [picked] = /\d+/.exec(await page.getByText(/A limit of \d+ items a task fits in 2 minutes/).innerText());
    expect(await limit.inputValue()).toBe(picked);
    await page.getByText(/The run will take about (2|1½) minutes/).waitFor();
    expect(await pageFaults(page)).toEqual([]);
    expect((await runToEnd(page)).study.limit).toBe(Number(picked));

    await toStudy(page);
    await button(page, 'Time budget').click();
    await button(page, '1 hour').click();
    await page.getByText('All items fit in 1 hour').waitFor();
    expect(await limit.inputValue()).toBe('');
  });

  test('with no task of its own, Run checks the everyday abilities', async () => {
    const page = await openPage(await browser(), await site());
    await drop(page, CHAT_BASE);
    await page.getByText('With no task of your own').waitFor();
    await type(page, 'Items per task', '1');
    const { study } = await runToEnd(page);
    expect(study.tasks.map(({ name }) => name)).toContain('facts');
    await button(page, 'Edit this study').click();
    await page.getByText(`${study.tasks.length} built-in tasks`).waitFor();
    expect(await page.getByLabel('Task facts').isVisible()).toBe(false);
  });

  test.each([
    [1360, 860],
    [390, 760],
  ])('at %i by %i pixels, the panel with Run covers no control', async (width, height) => {
    const page = await openPage(await browser(), await site());
    await page.setViewportSize({ width, height });
    await drop(page, modelPath('tied-bf16'), rows('quiz.jsonl'), rows('passages.jsonl'));
    await page.getByLabel('Task passages').waitFor();
    await unfold(page);
    const covered = await page.getByLabel('Before the run').evaluate((panel) => {
      const controls = [...document.querySelectorAll('button, input, select, summary')].filter(
        (one) => !panel.contains(one),
      );
      return [0, 300, 600, 900, 1500].flatMap((top) => {
        scrollTo(0, top);
        const a = panel.getBoundingClientRect();
        const isUnder = (b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        return controls.filter((one) => isUnder(one.getBoundingClientRect())).map(({ outerHTML }) => outerHTML);
      });
    });
    expect([covered, await pageFaults(page)]).toEqual([[], []]);
  });

  test('a bad row is named before the run, and the mended file takes its place', async () => {
    const page = await openPage(await browser(), await site());
    await drop(page, modelPath('tied-bf16'), write('quiz.csv', 'question,A,B,answer\nq,x,y,C'));
    expect(await page.getByRole('alert').innerText()).toContain(
      'quiz.csv, line 2: the answer "C" is not one of the 2 choices',
    );
    expect(await button(page, 'Run').isDisabled()).toBe(true);
    await drop(page, write('quiz.csv', 'question,A,B,answer\nq,x,y,B'));
    await page.getByText('1 item to score').waitFor();
  });
});
