import { EventEmitter, once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyModel, modelPath } from '../support/models/checkpoints';
import {
  button,
  drop,
  launch,
  openAsIs,
  openPage,
  runToEnd,
  savedResult,
  pageFaults,
  toStudy,
} from '../support/browser/chromium';
import { describeWith } from '../support/needs';
import { FIXTURES, scratch } from '../support/paths';
import {
  assertQuizScores,
  closing,
  enter,
  newSite,
  QUIZ,
  sharedBrowser,
  toStorage,
  useMirror,
} from '../support/browser/shared-browser';
import { write } from '../support/studies';
import { listen, mockHub, withEnginePrelude } from '../support/web';

const MODELS = ['tied-bf16', 'sharded-f16'];

async function dropStudy(page, folders = MODELS.map(modelPath)) {
  for (const [index, folder] of folders.entries()) {
    await drop(page, folder);
    await page.getByLabel(`Stage ${MODELS[index]}`).waitFor();
  }
  await drop(page, QUIZ);
  await page.getByText(`${8 * folders.length} items to score`).waitFor();
}

async function hubStudy(page, names = MODELS) {
  await useMirror(page, closing(await mockHub(join(FIXTURES, 'models'))).url);
  await toStudy(page);
  for (const name of names) {
    await enter(page, 'Hub id or URL of a checkpoint', `tiny/${name}`);
    await page.getByLabel(`Stage ${name}`).waitFor();
  }
  await drop(page, QUIZ);
  await page.getByText(`${8 * names.length} items to score`).waitFor();
}

/** A site whose first run stands before its second stage, from `reached` until `release`. */
async function pausingSite() {
  const events = new EventEmitter();
  const gate = closing(
    await listen((_, response) => {
      events.emit('reached');
      events.once('release', () => response.writeHead(200, { 'access-control-allow-origin': '*' }).end());
    }),
  );
  const pause = `{ let opened = 0; addEventListener('message', (event) => {
    if (event.data.path?.[0] !== 'open' || ++opened !== 2) return;
    event.stopImmediatePropagation();
    fetch('${gate.url}').then(() => dispatchEvent(new MessageEvent('message', { data: event.data })));
  }); }`;
  const { url } = closing(await withEnginePrelude(await newSite(), (engine) => (engine === 1 ? pause : '')));
  return { url, reached: once(events, 'reached'), release: () => events.emit('release') };
}

async function command(page, method: string, parameters: object) {
  const session = await page.context().newCDPSession(page);
  await session.send(method, { origin: new URL(page.url()).origin, ...parameters });
}

const evict = (page) => command(page, 'Storage.clearDataForOrigin', { storageTypes: 'indexeddb' });
const backendOf = (page) => page.workers().find((worker) => worker.url().includes('run.worker'));
const loadedStages = ({ provenance }) => provenance.stages.map(({ seconds }) => seconds.loading > 0);
const itemsOf = (page, group: string) => page.getByRole('region', { name: group }).getByRole('listitem');

async function exported(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save result').click()]);
  return JSON.parse(readFileSync(await download.path(), 'utf8'));
}

async function free(page, group: string, name: string) {
  const item = itemsOf(page, group).filter({ hasText: name });
  await item.getByRole('button').click();
  await item.waitFor({ state: 'detached' });
}

/** Opens the database as a later release would. */
const upgrade = (page) =>
  page.evaluate(() => {
    const request = indexedDB.open('ebbline', 99);
    window.upgraded = new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    return new Promise((resolve) => (request.onblocked = request.onupgradeneeded = ({ type }) => resolve(type)));
  });

describeWith(['browser'], 'the page’s storage', () => {
  const browser = sharedBrowser();

  test('the panel names what is stored, and what is freed is fetched, computed or asked for again', async () => {
    const page = await openPage(browser(), await newSite());
    await hubStudy(page);
    await runToEnd(page);

    await toStorage(page);
    await page.reload();
    await page.getByText(/[kM]B used of the/).waitFor();
    await itemsOf(page, 'Results').getByText('tied-bf16 → sharded-f16').waitFor();
    expect(await itemsOf(page, 'Data files').innerText()).toMatch(
      new RegExp(`^quiz.jsonl\\s+${Math.ceil(readFileSync(QUIZ).length / 1000)} kB`),
    );
    expect((await itemsOf(page, 'Responses').allInnerTexts()).sort()).toEqual([
      expect.stringMatching(/^sharded-f16 at q8.* 8 responses/),
      expect.stringMatching(/^tied-bf16 at q8.* 8 responses/),
    ]);
    await button(page, 'Ask the browser to keep it').click();
    await page.getByText('The browser declined').waitFor();
    await command(page, 'Browser.grantPermissions', { permissions: ['durableStorage'] });
    await button(page, 'Ask the browser to keep it').click();
    await page.getByText('The browser keeps all this').waitFor();
    expect(await pageFaults(page)).toEqual([]);

    await free(page, 'Downloaded', 'tiny/tied-bf16');
    await free(page, 'Responses', 'tied-bf16 at q8');
    await free(page, 'Results', 'tied-bf16');
    await free(page, 'Data files', 'quiz.jsonl');
    await toStudy(page);
    await page.getByLabel('Files that are needed').getByText('quiz.jsonl').waitFor();
    expect(await page.getByText('Earlier results').count()).toBe(0);
    await drop(page, QUIZ);
    await page.getByText(/will be downloaded: tiny\/tied-bf16 \(\d+ kB\)\./).waitFor();
    const result = await runToEnd(page);
    assertQuizScores(result, 2);
    expect(loadedStages(result)).toEqual([true, false]);
  });

  test('the panel keeps the page for offline use, and frees its copies', async () => {
    const page = await openPage(closing(await launch()), await newSite());
    await toStorage(page);
    await button(page, 'Keep it all for offline use').click();
    await page.getByText('The whole page and its runtimes are kept').waitFor();
    await free(page, 'Offline copies', 'The runtime for a GPU');
    await button(page, 'Keep it all for offline use').waitFor();
  });

  test('a second tab has a draft of its own, and can neither run nor free anything under the first one’s run', async () => {
    const { url, reached, release } = await pausingSite();
    const first = await openPage(browser(), url);
    await dropStudy(first);
    await button(first, 'Run').click();
    await reached;

    const second = await openPage(browser(), url);
    await button(second, 'New study').click();
    await button(second, 'Try an example').waitFor();
    await drop(second, modelPath('headless-f32'), QUIZ);
    await second.getByText('8 items to score').waitFor();
    await button(second, 'Run').click();
    await second.getByRole('alert').getByText('running in another tab').waitFor();
    await toStorage(second);
    await itemsOf(second, 'Responses').getByRole('button').click();
    await second.getByRole('alert').getByText('running in another tab').waitFor();
    expect(await itemsOf(second, 'Responses').count()).toBe(1);

    release();
    assertQuizScores(await savedResult(first), 2);
    const stagesIn = async (page) => {
      await toStudy(page);
      await page.reload();
      await page.getByLabel('Task quiz').waitFor();
      return page.getByLabel(/^Stage /).evaluateAll((rows) => rows.map((row) => row.ariaLabel));
    };
    expect(await stagesIn(second)).toEqual(['Stage headless-f32']);
    expect(await stagesIn(first)).toEqual(['Stage tied-bf16', 'Stage sharded-f16']);
    await second.close();
    await expect
      .poll(() =>
        first.evaluate(
          async () => (await navigator.locks.query()).held!.filter(({ name }) => name!.startsWith('workspace')).length,
        ),
      )
      .toBe(1);
    expect(await stagesIn(await openPage(browser(), url))).toEqual(['Stage headless-f32']);
  });

  test('a full quota stops the run with a message, keeps its work, and lets items be freed', async () => {
    const { url, reached, release } = await pausingSite();
    const filler = await browser().newPage();
    await filler.goto(`${url}icon.svg`);
    await command(filler, 'Storage.overrideQuotaForOrigin', { quotaSize: 2e6 });
    const page = await openPage(browser(), url);
    await dropStudy(page);
    await button(page, 'Run').click();
    await reached;
    await command(filler, 'Storage.overrideQuotaForOrigin', { quotaSize: 1 });
    // Chromium asks for the quota again only when a write is larger than the room that it last saw.
    await filler.evaluate(async () => {
      const { target } = await new Promise((resolve) => (indexedDB.open('ebbline').onsuccess = resolve));
      const transaction = target.result.transaction('state', 'readwrite');
      transaction.objectStore('state').put(new Blob([new Uint8Array(3e6)]), 'filler');
      await new Promise((resolve) => (transaction.onabort = resolve));
    });
    release();
    await page.getByRole('alert').getByText('The browser’s storage is full').waitFor();
    // The file has what the page shows, which is more than the store took.
    const [, scored] = /(\d+) of 16 items/.exec(await page.getByRole('main').innerText()) ?? [0, 16];
    expect((await exported(page)).responses.flat(2).filter(Boolean)).toHaveLength(Number(scored));
    await toStorage(page);
    await free(page, 'Results', 'tied-bf16');

    await command(filler, 'Storage.overrideQuotaForOrigin', { quotaSize: 1e9 });
    await toStudy(page);
    const result = await runToEnd(page);
    assertQuizScores(result, 2);
    expect(loadedStages(result)).toEqual([false, true]);
  });

  test('storage that is evicted under a run leaves its scores whole, and between visits leaves a message', async () => {
    const { url, reached, release } = await pausingSite();
    const page = await openPage(browser(), url);
    await dropStudy(page);
    await button(page, 'Run').click();
    await reached;
    await evict(page);
    const notice = page.getByText('The browser has cleared Ebbline’s storage');
    await notice.waitFor();
    release();
    assertQuizScores(await savedResult(page), 2);
    // The run has made the database anew by now, and the earlier results are still gone.
    expect(await notice.isVisible()).toBe(true);
    await page.reload();
    assertQuizScores(await savedResult(page), 2);

    const address = page.url();
    await page.goto(`${url}icon.svg`);
    await evict(page);
    await page.goto(address);
    await page.getByRole('alert').getByText('or the storage was cleared since').waitFor();
    await dropStudy(page);
    assertQuizScores(await runToEnd(page), 2);
  });

  test('weights that are evicted under a run are named, and downloaded again', async () => {
    const { url, reached, release } = await pausingSite();
    const page = await openPage(browser(), url);
    await hubStudy(page);
    await button(page, 'Run').click();
    await reached;
    await evict(page);
    release();
    await page
      .getByRole('alert')
      .getByText(/tiny\/sharded-f16.*again/)
      .waitFor();
    await page.getByText('8 of 16 items are scored').waitFor();
    await button(page, 'Resume').click();
    await page.getByLabel('Files that are needed').getByText('quiz.jsonl').waitFor();
    await drop(page, QUIZ);
    assertQuizScores(await savedResult(page), 2);
  });

  test('a store that the browser finds damaged and discards is named, and the page stores again', async () => {
    const [profile, url] = [scratch(), await newSite()];
    const before = closing(await launch({ profile, serviceWorker: false }));
    const first = await openPage(before, url);
    await drop(first, write('m.csv', 'stage,arc,mmlu\nbase,80,10\ntuned,60,70'));
    await button(first, 'Save result').waitFor();
    await before.close();
    const store = join(profile, 'Default/IndexedDB');
    for (const name of readdirSync(store, { recursive: true, encoding: 'utf8' }))
      if (statSync(join(store, name)).isFile()) writeFileSync(join(store, name), 'damaged');

    const page = await openPage(closing(await launch({ profile, serviceWorker: false })), url);
    await page.getByText('The browser has cleared Ebbline’s storage').waitFor();
    await dropStudy(page);
    await runToEnd(page);
    await page.reload();
    assertQuizScores(await savedResult(page), 2);
    expect(await page.getByText('The browser has cleared').count()).toBe(0);
  });

  test('where the browser denies all storage, a lesson and a run work, with a notice', async () => {
    const profile = scratch();
    mkdirSync(join(profile, 'Default'));
    write('Preferences', { profile: { default_content_setting_values: { cookies: 2 } } }, join(profile, 'Default'));
    const page = await openAsIs(closing(await launch({ profile })), `${await newSite()}#lesson/pictures/report`);
    const notice = page.getByText('This browser does not let Ebbline store anything');
    await notice.waitFor();
    await button(page, 'Save result').waitFor();
    await toStudy(page);
    await hubStudy(page, ['tied-bf16']);
    assertQuizScores(await runToEnd(page), 1);
    await toStorage(page);
    await itemsOf(page, 'Results').waitFor();
    // The first download has made a database in memory, which is no more lasting.
    expect(await notice.isVisible()).toBe(true);
    await button(page, 'Dismiss').click();
    await notice.waitFor({ state: 'hidden' });
  });

  test('a newer release waits for a run to end, and its database is then left untouched', async () => {
    const { url, reached, release } = await pausingSite();
    const page = await openPage(browser(), url);
    await dropStudy(page);
    await button(page, 'Run').click();
    await reached;
    const newer = await browser().newPage();
    await newer.goto(`${url}icon.svg`);
    expect(await upgrade(newer)).toBe('blocked');
    release();
    await newer.evaluate('upgraded.then(() => {})');
    await button(page, 'Save result').waitFor();
    assertQuizScores(await exported(page), 2);

    await page.goto(`${url}#study`);
    await page.reload();
    await page.getByText('A newer release of Ebbline wrote this browser’s storage').waitFor();
    await drop(page, write('m.csv', 'stage,arc,mmlu\nbase,80,10\ntuned,60,70'));
    await button(page, 'Save result').waitFor();
    const stored = await newer.evaluate(async () => {
      const request = (await window.upgraded).transaction('summaries').objectStore('summaries').getAll();
      return new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    });
    expect(stored).toMatchObject([{ title: 'tied-bf16 → sharded-f16', isComplete: true }]);
  });

  test.each([
    [
      'throws',
      'setTimeout(() => { throw new Error("Out of memory") })',
      'Its worker crashed (Uncaught Error: Out of memory)',
    ],
    ['ends with no word', 'setTimeout(close)', 'The browser ended its worker'],
  ])('when the page’s worker %s, the page says so, and a reload goes on from there', async (_, fault, message) => {
    const { url, reached } = await pausingSite();
    const page = await openPage(browser(), url);
    await dropStudy(page);
    await button(page, 'Run').click();
    await reached;
    await backendOf(page).evaluate(fault);
    await page.getByRole('alert').getByText(message).waitFor();
    await button(page, 'Reload').click();
    await page.getByLabel('Files that are needed').waitFor();
    await drop(page, ...MODELS.map(modelPath));
    const result = await savedResult(page);
    assertQuizScores(result, 2);
    expect(loadedStages(result)).toEqual([false, true]);
  });

  test('a worker that cannot be loaded is named, and a reload mends it', async () => {
    const [url, page] = [await newSite(), await browser().newPage()];
    await page.route('**/run.worker-*', (route) => route.abort(), { times: 1 });
    await page.goto(url);
    await page.getByRole('alert').getByText('Its worker could not be loaded').waitFor();
    await button(page, 'Reload').click();
    await page.getByRole('slider').waitFor();
  });

  test('a dropped checkpoint that the trainer overwrites under a run is asked for again', async () => {
    const { url, reached, release } = await pausingSite();
    const page = await openPage(browser(), url);
    const folder = copyModel('sharded-f16', {}, join(scratch(), 'sharded-f16'));
    await dropStudy(page, [modelPath('tied-bf16'), folder]);
    await button(page, 'Run').click();
    await reached;
    const weights = join(folder, 'model-00001-of-00003.safetensors');
    const whole = readFileSync(weights);
    writeFileSync(weights, Buffer.from(whole).fill(0, whole.length - 1000));
    utimesSync(weights, new Date(), new Date(Date.now() + 60_000));
    release();
    await page
      .getByRole('alert')
      .getByText(/safetensors: the file was changed .* Drop it again/)
      .waitFor();
    await page.getByText('8 of 16 items are scored').waitFor();

    writeFileSync(weights, whole);
    await drop(page, folder);
    await page.getByText('8 items to score').waitFor();
    const result = await runToEnd(page);
    assertQuizScores(result, 2);
    expect(loadedStages(result)).toEqual([false, true]);
  });
});
