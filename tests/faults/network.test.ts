/** A Hub that stumbles, a proxy in between, and a cache that was damaged on disk. */
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { readText } from '../../src/data/files';
import { itemScores } from '../../src/result/scores';
import { downloadFolders } from '../../src/store/downloads-node';
import { ebbline } from '../support/command';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyExpected, tinyStudy, write } from '../support/studies';
import { sourcesAt } from '../support/tasks';
import { mockHub } from '../support/web';

let hub;
beforeEach(async () => void (hub = await mockHub(join(FIXTURES, 'models'))));
afterEach(() => hub.close());

const study = tinyStudy({ stages: [{ name: 'base', model: 'tiny/tied-bf16' }], tasks: tinyStudy().tasks.slice(0, 1) });
const EXPECTED = [tinyExpected('f32')[0].slice(0, 1)];

test.each([500, 502, 503, 'a reset'])('%s at the listing or at a file is tried again', async (fault) => {
  const failed = new Set();
  hub.faults.intercept = ({ url, socket }, response) => {
    const kind = /revision|cdn/.exec(url)?.[0];
    if (!kind || failed.has(kind)) return false;
    failed.add(kind);
    return fault === 'a reset' ? socket.resetAndDestroy() : response.writeHead(fault, { 'retry-after': 0 }).end();
  };
  const folder = await sourcesAt(hub.url).folder('tiny/tied-bf16');
  expect(await readText(await folder.file('config.json'))).toContain('"llama"');
  expect([failed.size, folder.warning]).toEqual([2, undefined]);
});

test('a stored commit that stands in for a Hub that is down is a gap, unless it was asked for', async () => {
  const [downloads, cache] = [downloadFolders(scratch(), scratch()), scratch()];
  const gapsAt = async (endpoint?: string) =>
    (await ranHere(study, { sources: sourcesAt(endpoint, downloads) }, cache)).gaps;
  expect(await gapsAt(hub.url)).toEqual([]);
  hub.faults.status = 503;
  const asked = hub.requests.length;
  expect(await gapsAt(hub.url)).toEqual([
    expect.stringContaining('answered 503, so tiny/tied-bf16 is the stored commit'),
  ]);
  expect(hub.requests.length - asked).toBe(6);
  expect(await gapsAt()).toEqual([]);
});

test.each(['model.safetensors', 'config.json'])('a %s that was damaged in the cache is fetched again', async (name) => {
  const home = scratch();
  const run = () => ranHere(study, { sources: sourcesAt(hub.url, downloadFolders(home, scratch())) });
  await run();
  const path = join(
    home,
    readdirSync(home, { recursive: true }).find((entry) => entry.endsWith(name)),
  );
  const whole = readFileSync(path);
  const damaged =
    name === 'config.json'
      ? whole.toString().replace('10000', '90000')
      : Buffer.from(whole).fill(0, whole.length - 9000);
  expect(Buffer.from(damaged).equals(whole)).toBe(false);
  writeFileSync(path, damaged);
  assertParity(itemScores((await run()).result), EXPECTED);
  expect(readFileSync(path).equals(whole)).toBe(true);
});

test('the command line goes through the proxy of the environment, but never for this machine', async () => {
  const tunnels = [];
  const proxy = createServer().listen(0, '127.0.0.1');
  proxy.on('connect', ({ url }, client) => {
    tunnels.push(url);
    client.on('error', () => undefined);
    const upstream = connect(new URL(hub.url).port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    client.pipe(upstream.on('error', () => undefined)).pipe(client);
  });
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${proxy.address().port}`;
  const run = async (env: object) => {
    const settings = { HF_HOME: scratch(), HF_HUB_CACHE: '', http_proxy: address, HTTP_PROXY: address, ...env };
    return (await ebbline(['run', write('s.json', study), '--cache', scratch()], settings)).code;
  };
  expect(await run({ HF_ENDPOINT: hub.url, NO_PROXY: '', no_proxy: '' })).toBe(0);
  expect(tunnels).toEqual([]);
  // Only the proxy knows this name.
  expect(await run({ HF_ENDPOINT: 'http://hub.test' })).toBe(0);
  expect(tunnels).toContain('hub.test:80');
});
