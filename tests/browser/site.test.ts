/** The built site on a static host: its service worker, its updates and its policy. */
import { join } from 'node:path';
import sirv from 'sirv';
import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { MISS_SENTENCES } from '../../src/site/copies';
import { modelPath } from '../support/models/checkpoints';
import {
  button,
  drop,
  launch,
  launchWatched,
  openAsIs,
  openPage,
  runToEnd,
  savedResult,
} from '../support/browser/chromium';
import { serve } from '../support/command';
import { EXPORT_EXPECTED, EXPORT_STUDY, exportPath } from '../support/models/exports';
import { recorded } from '../support/lessons';
import { describeWith } from '../support/needs';
import { CHANGED_FILE, nextBuild } from '../support/browser/next-build';
import { forgetHttpCache, goOffline, pagesHost, saveData } from '../support/browser/pages-host';
import { assertParity } from '../support/parity';
import { FIXTURES } from '../support/paths';
import { readJson, tinyExpected, write } from '../support/studies';
import { listen } from '../support/web';

const PATIENTLY = { timeout: 60_000 };

async function setUp(hosting?: Parameters<typeof pagesHost>[0], browsing?: Parameters<typeof launch>[0]) {
  const [host, context] = [await pagesHost(hosting), await launch(browsing)];
  onTestFinished(() => context.close().finally(host.close));
  return { host, context };
}

const drawn = (page) => page.getByRole('figure').getByRole('img').first().waitFor();
const isIsolated = (page) => page.evaluate('crossOriginIsolated');
const buildOf = (page) => page.locator('meta[name=ebbline-files]').getAttribute('content');

/** Every address in every cache of the origin. */
const cached = (page): Promise<string[]> =>
  page.evaluate(`caches.keys()
    .then((names) => Promise.all(names.map(async (name) => (await caches.open(name)).keys())))
    .then((lists) => lists.flat().map(({ url }) => url))`);
const cachedLike = async (page, pattern: RegExp) => (await cached(page)).filter((url) => pattern.test(url));

/** The page stores itself last. */
const settled = (page, url: string, build: string) =>
  expect
    .poll(() => page.evaluate(`caches.match('${url}').then((copy) => copy?.text() ?? '')`), PATIENTLY)
    .toContain(build);

/** Returns a function that gives the number of documents that tabs have loaded since. */
async function countLoads(context) {
  let loads = 0;
  await context.exposeFunction('loaded', () => loads++);
  await context.addInitScript('location.protocol === "http:" && loaded()');
  return () => loads;
}

/** Serves the tiny models to any page. From `shut` until `release`, requests wait. */
async function gatedModels() {
  const files = sirv(join(FIXTURES, 'models'), { dev: true, etag: true });
  let [gate, release] = [Promise.resolve(), () => {}];
  const server = await listen(async (request, response) => {
    for (const name of ['allow-origin', 'allow-headers', 'expose-headers'])
      response.setHeader(`access-control-${name}`, '*');
    await gate;
    files(request, response);
  });
  onTestFinished(server.close);
  return {
    url: server.url,
    shut: () => void (gate = new Promise((resolve) => (release = resolve))),
    release: () => release(),
  };
}

describeWith(['browser'], 'the site on a static host', () => {
  test('a first visit reloads once, keeps its address, fetches nothing heavy, and then opens offline', async () => {
    const { host, context } = await setUp();
    const loads = await countLoads(context);
    const page = await openAsIs(context, `${host.url.slice(0, -1)}#lesson/languages/report`);
    await drawn(page);
    expect([page.url(), loads(), await isIsolated(page)]).toEqual([`${host.url}#lesson/languages/report`, 2, true]);
    await settled(page, host.url, await buildOf(page));
    expect(host.asked(/\.wasm|\.safetensors|transformers|\/ort|lessons\//)).toEqual([]);
    expect(host.bytes()).toBeLessThan(1.7e6);

    await goOffline(page, host);
    await page.goto(`${host.url}index.html?device=wasm#lesson/pictures/report`);
    await drawn(page);
    expect([loads(), await isIsolated(page)]).toEqual([3, true]);
    await page.getByRole('link', { name: '2 Run' }).click();
    await button(page, 'Run it on this machine').click();
    await page.getByText(MISS_SENTENCES.offline).waitFor();
  });

  test('offline after one visit, a dropped model runs without the GPU, and an export says what to do', async () => {
    const { host, context } = await setUp({}, { webgpu: true });
    const page = await openAsIs(context, `${host.url}?device=webgpu#study`);
    await settled(page, host.url, await buildOf(page));
    await goOffline(page, host);
    await page.reload();
    await page.getByRole('heading', { level: 1 }).waitFor();
    await drop(page, modelPath('tied-bf16'), join(FIXTURES, 'rows/quiz.jsonl'));
    await page.getByText('8 items to score').waitFor();
    const result = await runToEnd(page);
    assertParity(itemScores(result), [[tinyExpected('q8')[0][0]]]);
    expect(result.provenance.notices).toEqual([
      expect.stringContaining('(its runtime could not be downloaded), so the run went on with WASM'),
    ]);
    expect(await page.getByText(MISS_SENTENCES.offline).count()).toBe(0);

    await page.goto(`${host.url}?device=wasm#study`);
    await page.getByLabel('Stage tied-bf16').waitFor();
    await drop(page, modelPath('tied-bf16'), exportPath('qwen2-q4'));
    await page.getByRole('alert').filter({ hasText: MISS_SENTENCES.offline }).waitFor();
    expect(await page.locator('body').innerText()).not.toMatch(/module|\.js\b/);
  });

  test('a browser that passes the service worker by is reloaded once, and no more', async () => {
    const { host, context } = await setUp();
    const [loads, page] = [await countLoads(context), await context.newPage()];
    const session = await context.newCDPSession(page);
    await session.send('Network.enable');
    await session.send('Network.setBypassServiceWorker', { bypass: true });
    await page.goto(`${host.url}?device=wasm#study`, { waitUntil: 'commit' });
    await page.getByText('Drop your fine-tune here').waitFor(PATIENTLY);
    expect([page.url(), loads(), await isIsolated(page)]).toEqual([`${host.url}?device=wasm#study`, 2, false]);
  });

  test('without service workers the page runs on one core, under the policy of its meta element', async () => {
    const [host, context] = [await pagesHost(), await launch({ serviceWorker: false })];
    onTestFinished(() => context.close().finally(host.close));
    const loads = await countLoads(context);
    const page = await openPage(context, host.url);
    await drop(page, modelPath('tied-bf16'), join(FIXTURES, 'rows/quiz.jsonl'));
    await page.getByText('8 items to score, on one core').waitFor();
    const result = await runToEnd(page);
    assertParity(itemScores(result), [[tinyExpected('q8')[0][0]]]);
    expect([result.provenance.stages[0].devices[0].detail, loads()]).toEqual([expect.stringContaining('1 thread'), 1]);

    await page.evaluate(
      `document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }))`,
    );
    expect(await page.evaluate('window.ran')).toBeUndefined();
    await expect(context.close()).rejects.toThrow('inline script');
  });

  test.each(['a static host', 'the local server'])(
    'from %s the policy holds in workers, and their requests are seen',
    async (kind) => {
      const [server, other] = [
        await (kind === 'a static host' ? pagesHost() : serve()),
        await listen((_, answer) => answer.end()),
      ];
      const { context, requests } = await launchWatched();
      onTestFinished(async () => void (await Promise.all([context.close(), server.close(), other.close()])));
      const page = await openAsIs(context, server.url);
      const [worker] = page.workers();
      expect(await worker.evaluate(`fetch('data:,').then(() => 'fetched', () => 'barred')`)).toBe('barred');
      await worker.evaluate(`fetch('${other.url}/source', { mode: 'no-cors' }).catch(() => {})`);
      const registrations = await page.evaluate(
        'navigator.serviceWorker.getRegistrations().then(({ length }) => length)',
      );
      expect(registrations).toBe(kind === 'a static host' ? 1 : 0);
      await expect(context.close()).rejects.toThrow('data:');
      expect((await requests()).filter((url) => !url.startsWith(server.url))).toEqual([`${other.url}/source`]);
    },
  );

  test('a deployment in mid-run breaks nothing, arrives with the next reload, and the old files then go', async () => {
    const [{ host, context }, models] = [await setUp(), await gatedModels()];
    const stages = [
      { name: 'tensors', model: `${models.url}/tied-bf16` },
      { name: 'export', model: './qwen2-q4' },
    ];
    const page = await openPage(context, host.url);
    const study = write('study.json', { ...readJson(EXPORT_STUDY), stages });
    await drop(page, study, exportPath('qwen2-q4'), join(FIXTURES, 'rows'));
    await page.getByText('will be downloaded').waitFor();
    expect(host.asked(/\.wasm/)).toEqual([]);
    models.shut();
    await button(page, 'Run').click();
    // The build has the scripts twice, since two workers import them.
    await expect.poll(() => cachedLike(page, /assets\/(ort[.-]wasm|transformers)/), PATIENTLY).toHaveLength(5);
    await settled(page, host.url, await buildOf(page));

    await host.deploy(nextBuild());
    const newer = await openAsIs(context, `${host.url}#`);
    const newBuild = await buildOf(newer);
    expect([await buildOf(page), newBuild]).toEqual([
      expect.not.stringContaining('NEXT'),
      expect.stringContaining('NEXT'),
    ]);
    await settled(newer, host.url, newBuild);
    await forgetHttpCache(page);
    models.release();
    const result = await savedResult(page);
    assertParity(itemScores(result).slice(1), [EXPORT_EXPECTED.items[1]]);
    expect(result.provenance.notices).toEqual([]);

    await newer.close();
    await page.reload();
    expect(await buildOf(page)).toBe(newBuild);
    await expect.poll(() => cachedLike(page, /assets\/(?!.*NEXT)/), PATIENTLY).toEqual([]);
    expect(await cachedLike(page, /engine\.worker/)).toHaveLength(1);
    // A runtime that was only used is not fetched again unasked, and a source's files are not the service worker's.
    expect(host.asked(/NEXT\.wasm/)).toEqual([]);
    expect((await cached(page)).filter((url) => !url.startsWith(host.url))).toEqual([]);
  });

  test("an idle tab never takes a later deployment's file, and says to reload", async () => {
    const { host, context } = await setUp();
    // With a scene on show, the tab has all the code that it needs to ask for the lesson's study.
    await saveData(context);
    const page = await openAsIs(context, `${host.url}#lesson/pictures/ask`);
    await page.getByAltText('Scene 1').and(page.locator('[src]')).waitFor();
    await settled(page, host.url, await buildOf(page));
    await host.deploy(nextBuild());
    await page.getByRole('link', { name: '2 Run' }).click();
    await button(page, 'Run it on this machine').click();
    await page.getByText('Ebbline has been updated since this tab was opened').waitFor();
    await page.getByRole('alert').waitFor();
    expect(host.asked(new RegExp(CHANGED_FILE))).not.toEqual([]);
    expect(await cachedLike(page, new RegExp(CHANGED_FILE))).toEqual([]);
  });

  test('after one ordinary visit, the pictures lesson runs offline', async () => {
    const { host, context } = await setUp();
    const page = await openAsIs(context, `${host.url}#lesson/pictures`);
    await page.getByText('Kept for offline use').waitFor();
    expect(host.bytes()).toBeLessThan(8e6);
    await goOffline(page, host);
    await page.reload();
    await page.getByRole('link', { name: '2 Run' }).click();
    await button(page, 'Run it on this machine').click();
    await page.getByText(/^Scoring sequential: /).waitFor();
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('a lesson that is kept follows an update, answers a question offline, and can be freed', async () => {
    const { host, context } = await setUp();
    await saveData(context);
    const page = await openAsIs(context, `${host.url}#lesson/pictures/ask`);
    await page.getByRole('button', { name: /^Keep for offline use \(\d+ MB\)$/ }).click();
    await page.getByText('Kept for offline use').waitFor();
    expect(host.asked(/\.wasm|languages\//)).toEqual([]);

    const fetched = host.asked(/lessons\//).length;
    await host.deploy(nextBuild());
    await page.reload();
    await settled(page, host.url, 'NEXT');
    expect(host.asked(/lessons\//).slice(fetched)).toEqual([`/ebbline/lessons/${CHANGED_FILE}`]);

    await goOffline(page, host);
    await page.reload();
    await page.getByText('Kept for offline use').waitFor();
    const [recording, scene] = [recorded('pictures'), page.getByAltText('Scene 2')];
    await expect.poll(() => scene.evaluate((image) => image.naturalWidth), PATIENTLY).toBe(144);
    await scene.click();
    await button(page, 'Put it to every stage').click();
    const first = page.getByLabel('Answers of every stage').getByRole('paragraph').first();
    await first.getByText(itemScores(recording)[0][2][6].text.trim()).waitFor();
    await button(page, 'Stop').click();

    await page.getByRole('link', { name: 'Storage' }).click();
    await button(page, 'Free Files of the lesson pictures').click();
    await expect.poll(() => cachedLike(page, /lessons?\//), PATIENTLY).toEqual([]);
    expect(await cachedLike(page, /engine\.worker/)).toHaveLength(1);
  });

  test("at an origin's root it leaves other projects' pages and caches alone", async () => {
    const { host, context } = await setUp({
      base: '/',
      others: { '/blog/': '<script>document.title = "ran"</script>' },
    });
    const blog = await context.newPage();
    await blog.goto(`${host.url}blog/`);
    await blog.evaluate(`caches.open('blog').then((cache) => cache.put('/assets/old-12345678.js', new Response('')))`);
    const page = await openAsIs(context, host.url);
    await settled(page, host.url, await buildOf(page));
    await blog.reload();
    expect([await blog.title(), await isIsolated(blog)]).toEqual(['ran', false]);
    expect(await cachedLike(page, /blog|old-/)).toEqual([`${host.url}assets/old-12345678.js`]);
  });
});
