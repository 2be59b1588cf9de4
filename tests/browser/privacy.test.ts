import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import sirv from 'sirv';
import { expect, test } from 'vitest';
import { studyFragment } from '../../src/report/exports/links';
import { modelPath } from '../support/models/checkpoints';
import {
  button,
  drop,
  launchWatched,
  openAsIs,
  openPage,
  runToEnd,
  pageFaults,
  toStudy,
} from '../support/browser/chromium';
import { serve } from '../support/command';
import { describeWith } from '../support/needs';
import { FIXTURES, ROOT, scratch } from '../support/paths';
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
import { listen, mockHub } from '../support/web';

const TOKEN = 'hf_verySecret';
const newHub = async () => closing(await mockHub(join(FIXTURES, 'models')));
const tokensAt = (hub) => [...new Set(hub.requests.flatMap(({ authorization }) => authorization ?? []))];

/** The tiny models on a plain web server that any page may read from. */
async function newHost() {
  const [requests, files] = [[] as object[], sirv(join(FIXTURES, 'models'), { dev: true, etag: true })];
  const server = await listen((request, response) => {
    requests.push({ path: request.url, authorization: request.headers.authorization });
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-expose-headers', '*');
    if (request.method !== 'OPTIONS') return files(request, response);
    response.writeHead(204, { 'access-control-allow-headers': 'authorization, range' }).end();
  });
  return closing({ ...server, requests, model: `${server.url}/sharded-f16` });
}

const studyOf = (...models: string[]) => ({
  title: 'From a friend',
  stages: models.map((model, stage) => ({ name: `stage ${stage}`, model })),
  tasks: [{ name: 'quiz', benchmark: 'multiple_choice', data: './quiz.jsonl' }],
});

async function setToken(page, token = TOKEN) {
  await enter(page, 'Hugging Face token', token);
  await page.getByText('A token is set').waitFor();
}

/** The text of every record in the page's databases and web storage. */
function allStored(page) {
  return page.evaluate(async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const texts = [JSON.stringify([localStorage, sessionStorage, document.cookie])];
    for (const { name } of await indexedDB.databases()) {
      const database = await done(indexedDB.open(name));
      for (const store of database.objectStoreNames) {
        for (const value of await done(database.transaction(store).objectStore(store).getAll()))
          texts.push(value instanceof Blob ? await value.text() : JSON.stringify(value));
      }
    }
    return texts.join();
  });
}

describeWith(['browser'], 'what leaves the machine', () => {
  const browser = sharedBrowser();

  test('a token goes to its own endpoint alone, and into nothing that is stored or shared', async () => {
    const [own, other, host] = [await newHub(), await newHub(), await newHost()];
    const page = await openPage(browser(), await newSite());
    own.faults.token = TOKEN;
    // As the Hub does, it sends for a file's bytes elsewhere.
    own.faults.intercept = ({ url }, response) =>
      url.includes('/resolve/') &&
      response.writeHead(302, { location: other.url + url.replace('resolve', 'cdn') }).end();
    await useMirror(page, own.url);
    for (const [label, text, message] of [
      ['Mirror', TOKEN, 'must start with https://'],
      ['Mirror', own.url.replace('//', `//me:${TOKEN}@`), 'must start with https://'],
      ['Mirror', `${own.url}/?token=${TOKEN}`, 'no password or query'],
      ['Hugging Face token', `${TOKEN} ключ`, 'A token has no spaces'],
    ]) {
      await enter(page, label, text);
      expect(await page.getByRole('alert').filter({ hasText: message }).innerText()).not.toContain(TOKEN);
    }
    await setToken(page);
    await drop(page, write('study.json', studyOf('tiny/tied-bf16', host.model)), QUIZ);
    await page.getByText('16 items to score').waitFor();
    const result = await runToEnd(page);
    assertQuizScores(result, 2);
    expect(other.weightDownloads()).toHaveLength(1);
    expect([own, other, host].map(tokensAt)).toEqual([[`Bearer ${TOKEN}`], [], []]);

    await toStudy(page);
    await button(page, 'Copy link').click();
    const packed = (await page.getByLabel('The link').inputValue()).split('#study/')[1];
    const link = inflateSync(Buffer.from(packed, 'base64url')).toString();
    for (const text of [JSON.stringify(result), link, await allStored(page)]) {
      expect(text).toContain('tiny/tied-bf16');
      expect(text).not.toContain(TOKEN);
    }

    // The token does not follow a change of the mirror, and does not come back with the first one.
    await useMirror(page, other.url);
    await toStudy(page);
    await page.getByText('items are scored already').waitFor();
    expect(other.requests.some(({ path }) => path.startsWith('/api/'))).toBe(true);
    await useMirror(page, own.url);
    own.requests.length = 0;
    await toStudy(page);
    await page.getByRole('alert').getByText('(401)').waitFor();
    expect([tokensAt(own), tokensAt(other)]).toEqual([[], []]);
  });

  test('a served page names the server’s Hub, and its token does not reach a server that was restarted with another', async () => {
    const [own, other] = [await newHub(), await newHub()];
    const environment = (hub) => ({ HF_ENDPOINT: hub.url, HF_HOME: scratch(), HF_HUB_CACHE: scratch(), HF_TOKEN: '' });
    const server = closing(await serve([], environment(own)));
    const page = await openPage(browser(), server.url);
    await toStorage(page);
    await page.getByText(`come from ${own.url}, through the ebbline server`).waitFor();
    expect(await page.getByLabel('Mirror').count()).toBe(0);
    await setToken(page);
    await drop(page, write('study.json', studyOf('tiny/tied-bf16')), QUIZ);
    await page.getByText('8 items to score').waitFor();
    expect(tokensAt(own)).toEqual([`Bearer ${TOKEN}`]);

    await server.close();
    closing(await serve(['--port', new URL(server.url).port], environment(other)));
    assertQuizScores(await runToEnd(page), 1);
    expect([other.weightDownloads().length, tokensAt(other)]).toEqual([1, []]);
  });

  test('a link fetches nothing until the user agrees, a reload is no consent, and declining keeps the draft', async () => {
    const [hub, host, url] = [await newHub(), await newHost(), await newSite()];
    const mine = await openPage(browser(), url);
    await useMirror(mine, hub.url);
    await drop(mine, QUIZ);
    await enter(mine, 'Title', 'My own');
    await expect.poll(() => allStored(mine)).toContain('My own');
    await mine.close();

    const tasks = [{ name: 'words', benchmark: 'perplexity', data: 'ebbline:passages', window: 32, limit: 2 }];
    const link = url + (await studyFragment({ ...studyOf('tiny/tied-bf16', host.model), tasks }));
    const page = await openAsIs(browser(), link);
    const workers = page.workers().map((worker) => worker.url());
    page.on('worker', (worker) => workers.push(worker.url()));
    await page.reload();
    const offer = page.getByLabel('What it would contact');
    await offer.waitFor();
    expect(await offer.locator('h2, li').allInnerTexts()).toEqual([
      new URL(hub.url).host,
      'tiny/tied-bf16',
      new URL(host.url).host,
      host.model,
    ]);
    await page.getByText('Your study under edit, “My own”, is set aside').waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await button(page, 'Keep my study').click();
    await page.getByLabel('Task quiz').waitFor();
    await page.reload();
    expect(await page.getByLabel('Title').inputValue()).toBe('My own');

    // Neither a link nor a study has a say in the Hub.
    await page.goto(url + (await studyFragment({ ...studyOf('tiny/tied-bf16'), endpoint: host.url })));
    await page.getByRole('alert').getByText('endpoint').waitFor();
    await page.goto(link);
    await offer.waitFor();
    expect([hub.requests, host.requests, workers.filter((worker) => !worker.includes('run.worker'))]).toEqual([
      [],
      [],
      [],
    ]);

    await button(page, 'Open the study').click();
    await page.getByText('will be downloaded').waitFor();
    expect([hub, host].map(({ requests }) => requests.length > 0)).toEqual([true, true]);
    expect([hub.weightDownloads(), await page.getByRole('progressbar').count()]).toEqual([[], 0]);
    expect(page.url()).toBe(`${url}#study`);
  });

  test('a run on dropped files asks for nothing but the site’s own files', async () => {
    const [received, files] = [[] as string[], sirv(join(ROOT, 'dist'), { dev: true })];
    const host = await listen((request, response) => (received.push(request.method!), files(request, response)));
    const [site, { context, requests }] = [`${closing(host).url}/`, await launchWatched()];
    const page = await openPage(closing(context), site);
    await drop(page, modelPath('tied-bf16'), write('private.jsonl', readFileSync(QUIZ)));
    await page.getByText('8 items to score').waitFor();
    assertQuizScores(await runToEnd(page), 1);

    const asked = await requests();
    const isOwnFile = (url: string) =>
      url.startsWith(site) && existsSync(join(ROOT, 'dist', url.slice(site.length).split('#')[0]));
    expect(asked.join()).toContain('engine.worker');
    expect(asked.filter((url) => !isOwnFile(url))).toEqual([]);
    expect([...new Set(received)]).toEqual(['GET']);
  });
});
