import { get } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ServerClient } from '../../src/data/served';
import { copyModel, modelPath } from '../support/checkpoints';
import { ebbline, serve } from '../support/command';
import { tinyStudy, write } from '../support/studies';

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
  expect(await statusOf('/../package.json')).toBe(404);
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
