import 'fake-indexeddb/auto';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { IDBFactory } from 'fake-indexeddb';
import { openDB } from 'idb';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CHUNK_BYTES, readText } from '../../src/data/files';
import { hubFolder } from '../../src/data/remote/hub';
import { patientFetch } from '../../src/data/remote/retry';
import { urlFile, urlFolder } from '../../src/data/remote/url';
import { downloadFolders } from '../../src/store/downloads-node';
import { openWeightsDatabase } from '../../src/store/weights-database';
import { hashOf, hubEnvironment, hubStudy } from '../support/caches';
import { runJson } from '../support/command';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { tinyExpected, write } from '../support/studies';
import { prepared, sourcesAt } from '../support/tasks';
import { listen, mockHub } from '../support/web';

const [large, small, newer] = [CHUNK_BYTES + 1000, 3000, 3000].map((length) => randomBytes(length));
const models = scratch();
mkdirSync(join(models, 'm'));
write('large.safetensors', large, join(models, 'm'));
write('small.safetensors', small, join(models, 'm'));
write('config.json', '{"layers":2}', join(models, 'm'));

let hub, downloads, evict;
beforeEach(async () => void (hub = await mockHub(models)));
afterEach(() => hub.close());

async function fromHub(name: string, idleSeconds?: number) {
  const access = { endpoint: hub.url, downloads, idleSeconds };
  return (await hubFolder({ repository: 'tiny/m', revision: 'main' }, access)).file(name);
}
async function storedHash(file) {
  await file.remote.download();
  return hashOf(await file.read(0, file.size));
}
const ranges = () => hub.requests.filter(({ path }) => path.includes('/cdn/')).map(({ range }) => range);
const once = (fault) => {
  let isSpent = false;
  return (request, response) => !isSpent && request.url.includes('/cdn/') && (isSpent = fault(response) !== false);
};

/** A plain web server with one file, at every path. Its ways may be changed while it runs. */
async function webServer(change: object = {}) {
  const ways = { bytes: small, header: 'etag', knowsRanges: true, cutAfter: Infinity, afterGet() {}, ...change };
  const server = await listen(({ method, headers }, response) => {
    const { bytes, header, knowsRanges, cutAfter, compresses } = ways;
    if (method === 'GET') ways.afterGet();
    if (header) response.setHeader(header, `"${hashOf(bytes)}"`);
    if (compresses === 'always' || (compresses && headers['accept-encoding'].includes('gzip'))) {
      const packed = gzipSync(bytes);
      return response
        .writeHead(200, { 'content-encoding': 'gzip', 'content-length': packed.length, etag: '"packed"' })
        .end(packed);
    }
    const [start = 0, last = bytes.length - 1] = (knowsRanges && headers.range?.match(/\d+/g).map(Number)) || [];
    const body = bytes.subarray(start, last + 1);
    const range = knowsRanges && headers.range && { 'content-range': `bytes ${start}-${last}/${bytes.length}` };
    response.writeHead(range ? 206 : 200, { 'content-length': body.length, ...range });
    if (method === 'HEAD' || body.length <= cutAfter) return response.end(body);
    response.write(body.subarray(0, cutAfter), () => response.socket.end());
  });
  onTestFinished(server.close);
  return { ways, url: server.url, open: () => urlFolder(server.url, downloads).file('model.safetensors') };
}

const otherText = (parquet: Buffer) => parquet.write('Cold', parquet.indexOf('Warm steam'));

const MIXED = 'the file was changed or damaged meanwhile. Run again.';

async function inFolders() {
  const cache = scratch();
  downloads = downloadFolders(cache, cache);
  evict = async () => rmSync(cache, { recursive: true });
}

async function inDatabase() {
  globalThis.indexedDB = new IDBFactory();
  downloads = await openWeightsDatabase();
  evict = async () => (await openDB('ebbline-weights')).clear('chunks');
}

describe.each([
  ['folders', inFolders],
  ['IndexedDB', inDatabase],
])('into %s', (_, openStore) => {
  beforeEach(openStore);

  test('a download that is cut again and again goes on by itself', async () => {
    hub.faults.cutAfter = CHUNK_BYTES / 2;
    expect(await storedHash(await fromHub('large.safetensors'))).toBe(hashOf(large));
    expect(ranges().length).toBeGreaterThan(2);
  });

  test('one that gets no further keeps its chunks for the next run', async () => {
    hub.faults.cutAfter = CHUNK_BYTES;
    hub.faults.intercept = ({ url, headers: { range } }, response) =>
      url.includes('/cdn/') && Number(/\d+/.exec(range)) >= CHUNK_BYTES && response.writeHead(206).end();
    await expect((await fromHub('large.safetensors')).remote.download()).rejects.toThrow(
      'tiny/m/large.safetensors: the download broke off (it ended early). Run again, and it goes on from there.',
    );
    hub.faults.intercept = undefined;
    hub.requests.length = 0;
    expect(await storedHash(await fromHub('large.safetensors'))).toBe(hashOf(large));
    expect(ranges()).toEqual([`bytes=${CHUNK_BYTES}-${large.length - 1}`]);
  });

  test('one that stalls goes on by itself', async () => {
    hub.faults.intercept = once((response) => void response.writeHead(200).write(small.subarray(0, 1000)));
    expect(await storedHash(await fromHub('small.safetensors', 1))).toBe(hashOf(small));
    expect(ranges()).toContain('bytes=1000-2999');
  });

  test.each(['small.safetensors', 'large.safetensors', 'config.json'])('a damaged %s is not kept', async (name) => {
    hub.faults.tamper = (_, bytes) => (bytes[10] ^= 1);
    const file = await fromHub(name);
    await expect(file.remote.download()).rejects.toThrow(`tiny/m/${name}: the download is damaged`);
    expect(await file.remote.missingBytes()).toBe(file.size);
    hub.faults.tamper = undefined;
    expect(await storedHash(file)).toBe(hashOf(readFileSync(join(models, 'm', name))));
  });

  test('a header that arrived damaged is not used with the sound file', async () => {
    const file = await fromHub('small.safetensors');
    hub.faults.tamper = (_, bytes) => (bytes[10] ^= 1);
    await file.read(0, 100);
    hub.faults.tamper = undefined;
    await (await fromHub('small.safetensors')).remote.download();
    await expect(file.read(100, 200)).rejects.toThrow(MIXED);
    expect(await storedHash(await fromHub('small.safetensors'))).toBe(hashOf(small));
  });

  test('a damaged download cannot spoil a sound one that runs beside it', async () => {
    const files = [await fromHub('large.safetensors'), await fromHub('large.safetensors')];
    let answers = 0;
    hub.faults.tamper = (_, bytes) => ++answers === 2 && (bytes[10] ^= 1);
    await Promise.all(files.map((file) => file.remote.download()));
    expect(ranges()).toHaveLength(1);
    expect(await storedHash(await fromHub('large.safetensors'))).toBe(hashOf(large));
  });

  test.each([
    ['cannot be decoded', (bytes) => bytes.fill(255, 4, 200), 'this is not readable parquet'],
    ['give other text each time', otherText, 'the download is damaged'],
    [
      'give other text at a later request',
      (bytes) => ranges().length > 1 && otherText(bytes),
      'the download is damaged',
    ],
  ])('parquet ranges that %s are not kept', async (_, damage, message) => {
    const rows = () => prepared({ benchmark: 'arc_easy' }, {}, sourcesAt(hub.url, downloads));
    hub.faults.tamper = (_, bytes) => damage(bytes);
    await expect(rows()).rejects.toThrow(message);
    hub.faults.tamper = undefined;
    expect((await rows()).items).toEqual((await prepared({ benchmark: 'arc_easy' }, {}, sourcesAt(hub.url))).items);
  });

  test('a stored file that vanishes under its reader gets a message, and is fetched anew', async () => {
    const file = await fromHub('small.safetensors');
    await storedHash(file);
    await evict();
    expect(await file.remote.missingBytes()).toBe(small.length);
    await expect(file.read(0, 100)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(/removed|lost/),
    });
    expect(await storedHash(file)).toBe(hashOf(small));
  });

  test('a download whose start vanishes is not taken for whole', async () => {
    const open = downloads.open;
    downloads.open = (key) => {
      const copy = open(key);
      return { ...copy, append: async (offset, bytes) => (offset > 0 && (await evict()), copy.append(offset, bytes)) };
    };
    await expect((await fromHub('large.safetensors')).remote.download()).rejects.toThrow('its stored copy was removed');
    downloads.open = open;
    expect(await storedHash(await fromHub('large.safetensors'))).toBe(hashOf(large));
  });

  test('a Hub file that is replaced between ranges is not kept', async () => {
    hub.faults.cutAfter = 1000;
    hub.faults.tamper = (_, bytes) => ranges().length > 1 && newer.copy(bytes);
    await expect((await fromHub('small.safetensors')).remote.download()).rejects.toThrow('the download is damaged');
  });

  test.each(['etag', 'last-modified'])('a URL whose %s changes between ranges is not joined', async (header) => {
    const { ways, open } = await webServer({ header, cutAfter: 1000, afterGet: () => (ways.bytes = newer) });
    await expect((await open()).remote.download()).rejects.toThrow(MIXED);
    expect(await (await open()).sha256()).toBe(hashOf(newer));
  });

  test('a URL that tells no version is not resumed, and must agree with the header that was read', async () => {
    const { ways, open } = await webServer({ header: undefined, cutAfter: 1000 });
    const file = await open();
    await file.read(0, 100);
    await expect(file.sha256()).rejects.toThrow(/the download broke off \(.*\)\. Run again\.$/);
    Object.assign(ways, { bytes: newer, cutAfter: Infinity });
    await expect(file.sha256()).rejects.toThrow(MIXED);
    expect(await (await open()).sha256()).toBe(hashOf(newer));
  });

  test.each([
    ['ignores ranges', { knowsRanges: false, cutAfter: 1000 }],
    ['compresses what it may', { compresses: true, cutAfter: 1000 }],
  ])('a server that %s gives the right bytes, also after a cut', async (_, change) => {
    const { ways, open } = await webServer(change);
    const file = await open();
    expect(hashOf(await file.read(500, 600))).toBe(hashOf(small.subarray(500, 600)));
    ways.afterGet = () => (ways.cutAfter = Infinity);
    expect([file.size, await file.sha256()]).toEqual([small.length, hashOf(small)]);
  });
});

describe('whatever the store', () => {
  beforeEach(inFolders);

  test('a server that hides the size of weights gets a message, and its text is read', async () => {
    const { url, open } = await webServer({ compresses: 'always', bytes: Buffer.from('{{ text }}') });
    await expect(open()).rejects.toThrow("model.safetensors: the server does not tell the file's size");
    expect(await readText(await urlFolder(url, downloads).file('chat_template.jinja'))).toBe('{{ text }}');
  });

  test('a browser that blocks storage refuses locks too, and still downloads', async () => {
    vi.stubGlobal('navigator', { locks: { request: () => Promise.reject(new DOMException('No.', 'SecurityError')) } });
    onTestFinished(() => void vi.unstubAllGlobals());
    expect(await storedHash(await fromHub('small.safetensors'))).toBe(hashOf(small));
  });

  test('a data file that is cut gets a message', async () => {
    const { url } = await webServer({ cutAfter: 1000 });
    await expect(urlFile(`${url}/rows.csv`)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringContaining('rows.csv: the download broke off'),
    });
  });

  test('another range than the one asked for is refused', async () => {
    hub.faults.intercept = once((response) =>
      response.writeHead(206, { 'content-range': 'bytes 50-149/3000' }).end(small.subarray(50, 150)),
    );
    await expect((await fromHub('small.safetensors')).read(0, 100)).rejects.toThrow(MIXED);
  });

  test('a server that never answers gets a message, and Stop does not wait for a silent one', async () => {
    const [hasty, patient] = [await fromHub('small.safetensors', 0.05), await fromHub('small.safetensors', 3600)];
    hub.faults.intercept = () => true;
    await expect(hasty.remote.download()).rejects.toThrow('cannot be reached');
    const stop = new AbortController();
    hub.faults.intercept = (_, response) => (response.writeHead(200).write('a', () => stop.abort()), true);
    await expect(patient.remote.download(undefined, stop.signal)).rejects.toHaveProperty('name', 'AbortError');
  });

  const LIMITS = [
    ['Retry-After in seconds', (seconds) => ({ 'retry-after': String(seconds) })],
    ['Retry-After as a date', (seconds) => ({ 'retry-after': new Date(Date.now() + seconds * 1000).toUTCString() })],
    ["the Hub's RateLimit", (seconds) => ({ ratelimit: `"resolvers";r=0;t=${seconds}` })],
  ];

  test.each(LIMITS)('a short wait that %s names is waited out', async (_, headers) => {
    vi.useFakeTimers({ now: 0 });
    const asked = [];
    vi.stubGlobal('fetch', async () =>
      asked.push(Date.now()) === 1 ? new Response(null, { status: 429, headers: headers(7) }) : new Response(null),
    );
    onTestFinished(() => void (vi.useRealTimers(), vi.unstubAllGlobals()));
    const [response] = await Promise.all([patientFetch(hub.url, {}), vi.advanceTimersByTimeAsync(10_000)]);
    expect([response.status, asked]).toEqual([200, [0, 7000]]);
  });

  test.each(LIMITS)('a long wait that %s names is told to the user', async (_, headers) => {
    const file = await fromHub('small.safetensors');
    hub.faults.intercept = (_, response) => response.writeHead(429, headers(240)).end();
    for (const asking of [() => file.remote.download(), () => urlFile(`${hub.url}/rows.csv`)])
      await expect(asking()).rejects.toThrow(/answered 429\. .*ry again in 4 min\.$/);
  });
});

test('a run over a line that cuts every download, to a Hub that is often busy, has the right scores', async () => {
  const bad = await mockHub(join(FIXTURES, 'models'));
  onTestFinished(bad.close);
  bad.faults.cutAfter = 50_000;
  bad.faults.intercept = (_, response) =>
    [5, 10, 15, 40, 70].includes(bad.requests.length) && response.writeHead(429, { ratelimit: '"api";r=0;t=0' }).end();
  assertParity((await runJson(hubStudy(), scratch(), [], hubEnvironment(bad.url))).items, tinyExpected('f32'));
  expect(bad.requests.length).toBeGreaterThan(70);
});
