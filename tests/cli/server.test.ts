import { once } from 'node:events';
import { connect } from 'node:net';
import { get } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { ServerClient } from '../../src/data/served';
import { combineSources } from '../../src/data/sources';
import { itemsOf } from '../../src/tasks/tasks';
import { copyModel, modelPath } from '../support/models/checkpoints';
import { ebbline, serve } from '../support/command';
import { FIXTURES, scratch } from '../support/paths';
import { tinyStudy, write } from '../support/studies';
import { COMMIT, mockHub } from '../support/web';

const model = copyModel('tied-bf16');
write('trainer_state.json', {}, model);
const study = tinyStudy({ stages: [{ name: 'base', model }] });

let server, client;
beforeAll(async () => {
  server = await serve([write('s.json', study)]);
  client = new ServerClient(new URL(server.url).origin);
});
afterAll(() => server.close());

const statusOf = (path: string, headers: object = {}) =>
  new Promise((resolve) =>
    get({ host: '127.0.0.1', port: new URL(server.url).port, path, headers }, (response) =>
      resolve(response.resume().statusCode),
    ),
  );

test('the page is served isolated, so that WASM has threads', async () => {
  const { headers } = await fetch(server.url);
  expect([headers.get('cross-origin-opener-policy'), headers.get('cross-origin-embedder-policy')]).toEqual([
    'same-origin',
    'require-corp',
  ]);
});

test('it lends what the study names, and nothing beside it', async () => {
  const folder = await client.folder(model);
  expect(await folder.file('config.json')).toHaveProperty('size');
  expect(await client.file(study.tasks[0].data)).toHaveProperty('size');
  expect(await folder.file('trainer_state.json')).toBeUndefined();
  expect(await folder.file('../tied-bf16/model.safetensors')).toBeUndefined();
  expect(await client.folder(modelPath('sharded-f16'))).toBeUndefined();
  expect(await client.file(`${model}/config.json`)).toBeUndefined();
  for (const path of [
    '/../package.json',
    '/%2e%2e/package.json',
    '/assets/..%2f..%2fpackage.json',
    '/..%5cpackage.json',
  ])
    expect(await statusOf(path), path).toBe(404);
});

test('a row cannot have it lend another kind of file as its image', async () => {
  const folder = scratch();
  const [picture, notes] = ['a.png', 'notes.txt'].map((name) => write(name, 'bytes', folder));
  const data = write(
    'rows.json',
    [picture, notes].map((image) => ({ image, caption: 'A thing.' })),
  );
  const stages = [{ name: 'base', model: 'ebbline:pictures/base' }];
  const other = await serve([write('s.json', { stages, tasks: [{ name: 'own', benchmark: 'caption', data }] })]);
  onTestFinished(() => void other.close());
  const page = new ServerClient(new URL(other.url).origin);
  expect(await page.file(picture)).toHaveProperty('size', 5);
  expect(await page.file(notes)).toBeUndefined();
});

test('it listens on loopback alone', async () => {
  // On Linux all of 127.0.0.0/8 is this machine, so a server on every address would answer here.
  const socket = connect({ host: '127.0.0.2', port: Number(new URL(server.url).port), timeout: 2000 });
  onTestFinished(() => void socket.destroy());
  socket.on('timeout', () => socket.destroy(new Error('no answer')));
  await expect(once(socket, 'connect')).rejects.toThrow();
});

test('it answers only its own page', async () => {
  const own = { 'x-ebbline': '1' };
  expect(await statusOf('/local/study', own)).toBe(200);
  expect(await statusOf('/local/study')).toBe(403);
  expect(await statusOf('/local/study', { ...own, host: 'other.example' })).toBe(403);
  expect(await statusOf('/local/study', { ...own, origin: 'http://other.example' })).toBe(403);
});

test('a port in use gets a message', async () => {
  expect(await ebbline(['--port', new URL(server.url).port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--port'),
  });
});

describe('the Hub through the server', () => {
  let hub, proxy, page;
  beforeEach(async () => {
    hub = await mockHub(join(FIXTURES, 'models'));
    const home = scratch();
    proxy = await serve([], {
      HF_ENDPOINT: hub.url,
      HF_HOME: home,
      HF_HUB_CACHE: home,
      XDG_CACHE_HOME: home,
      HF_TOKEN: '',
    });
    page = new ServerClient(new URL(proxy.url).origin);
  });
  afterEach(() => (hub.close(), proxy.close()));

  const prepare = () => itemsOf({ name: 'maths', benchmark: 'gsm8k' }, { stages: [{}], seed: 0 }, combineSources(page));

  test("a benchmark's rows are lent, and kept for use offline; no other data set is", async () => {
    const online = await prepare();
    expect(online.provenance.data).toMatchObject({ rows: 4, revision: COMMIT });
    expect(await page.folder('hf://datasets/someone/else')).toBeUndefined();
    hub.close();
    expect((await prepare()).keys).toEqual(online.keys);
  });

  test("remedies reach the page, and the page's token reaches the Hub", async () => {
    const weights = await (await page.folder('tiny/tied-bf16')).file('model.safetensors');
    hub.faults.token = 'secret';
    await expect(prepare()).rejects.toHaveProperty('remedy', { task: 'maths', mayNeedToken: true });
    await expect(weights.remote.download()).rejects.toHaveProperty('remedy', { mayNeedToken: true });
    page.token = 'secret';
    // A token goes only to the Hub that the page knew of when it was typed.
    await expect(prepare()).rejects.toHaveProperty('remedy.mayNeedToken', true);
    expect(await page.hub()).toEqual({ endpoint: hub.url });
    await weights.remote.download();
    expect((await prepare()).items).toHaveLength(4);
    page.token = undefined;
    await expect(page.folder('tiny/tied-bf16')).rejects.toThrow('(401)');
  });
});
