/** The Hub's API and cache as huggingface_hub knows them, and where a token may go. */
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { hubSettings } from '../../src/cli/hub-settings';
import { readText } from '../../src/data/files';
import { hubFolder } from '../../src/data/remote/hub';
import { hubEndpoint } from '../../src/data/remote/hub-api';
import { hubReference } from '../../src/data/references';
import { ServerClient } from '../../src/data/served';
import { downloadFolders } from '../../src/store/downloads-node';
import { hashOf, hubEnvironment, hubStudy } from '../support/caches';
import { ebbline, serve } from '../support/command';
import { FIXTURES, scratch } from '../support/paths';
import { tinyStudy, write } from '../support/studies';
import { COMMIT, listen, mockHub } from '../support/web';

const barred = vi.hoisted(() => new Set<string>());
vi.mock('node:fs/promises', async (original) => {
  const fs = await original();
  const unless =
    (name: string) =>
    (...args) =>
      barred.has(name) ? Promise.reject(new Error('EPERM')) : fs[name](...args);
  return { ...fs, symlink: unless('symlink'), link: unless('link') };
});

const TOKEN = 'hf_notARealToken';
const ODD_NAME = 'a b#1?100%ü.json';
const WEIGHTS = Buffer.from('weights');
const models = scratch();
mkdirSync(join(models, 'm'));
for (const name of ['config.json', ODD_NAME, 'x.json']) write(name, name, join(models, 'm'));
write('model.safetensors', WEIGHTS, join(models, 'm'));

let hub, cache, access;
beforeEach(async () => {
  [hub, cache] = [await mockHub(models), scratch()];
  access = { endpoint: hub.url, downloads: downloadFolders(cache, scratch()) };
});
afterEach(() => (hub.close(), barred.clear()));

const open = (id = 'tiny/m') => hubFolder(hubReference(id), access);
const textOf = async (name: string, id?: string) => readText(await (await open(id)).file(name));
const inCache = (...parts: string[]) => join(cache, 'models--tiny--m', ...parts);

async function otherHub(folder = models) {
  const other = await mockHub(folder);
  onTestFinished(other.close);
  return other;
}
const tokensSeenBy = ({ requests }) => [...new Set(requests.map(({ authorization }) => authorization))];

function listing(entries: object[], headers = {}) {
  hub.faults.intercept = ({ url }, response) =>
    url.includes('/tree/') && response.writeHead(200, headers).end(JSON.stringify(entries));
}

describe('addresses', () => {
  test("a file's name may hold any sign", async () => expect(await textOf(ODD_NAME)).toBe(ODD_NAME));

  test.each(['tiny/m@refs/pr/1', 'https://huggingface.co/tiny/m/tree/refs%2Fpr%2F1'])(
    '%s is a revision with slashes, also offline',
    async (id) => {
      hub.faults.intercept = ({ url }, response) =>
        url.startsWith('/api/models/tiny/m/revision/refs%2Fpr%2F1?') && response.end(JSON.stringify({ sha: COMMIT }));
      await textOf('config.json', id);
      expect(readFileSync(inCache('refs/refs/pr/1'), 'utf8')).toBe(COMMIT);
      access.isOffline = true;
      expect(await textOf('config.json', id)).toBe('config.json');
    },
  );

  test('a private repository that was renamed is followed', async () => {
    access.token = hub.faults.token = TOKEN;
    hub.faults.intercept = ({ url }, response) =>
      url.includes('/old/name') && response.writeHead(307, { location: url.replace('old/name', 'tiny/m') }).end();
    expect(await textOf('config.json', 'old/name')).toBe('config.json');
  });

  test('an endpoint may have a path and a trailing slash', async () => {
    const paths = [];
    const mirror = await listen(({ url }, response) => {
      paths.push(url);
      response.writeHead(307, { location: hub.url + url.replace('/mirror', '') }).end();
    });
    onTestFinished(mirror.close);
    access.endpoint = `${mirror.url}/mirror/`;
    expect(await textOf('config.json')).toBe('config.json');
    expect(paths.at(-1)).toBe(`/mirror/tiny/m/resolve/${COMMIT}/config.json`);
  });

  test.each(['mirror.example', 'ftp://mirror.example', 'https://me:pw@mirror.example', 'https://mirror.example/?k=pw'])(
    'the endpoint %s is refused, and not repeated',
    (endpoint) => expect(() => hubEndpoint(endpoint)).toThrow(/^(?!.*example)the Hub's address .* must be like/),
  );

  test('a host that is no Hub is not called unreachable', async () => {
    hub.faults.intercept = (_, response) => response.end('<html>Log in to this network</html>');
    await expect(open()).rejects.toThrow('does not answer as the Hub does');
  });

  test('offline, not even a missing range is asked for', async () => {
    const file = await (await open()).file('model.safetensors');
    access.isOffline = true;
    hub.requests.length = 0;
    await expect(file.read(0, 2)).rejects.toThrow('HF_HUB_OFFLINE is set, and this is not stored');
    expect(hub.requests).toEqual([]);
  });
});

describe('listings', () => {
  const entry = (path: string, oid = COMMIT) => ({ type: 'file', path, size: 1, oid });

  test('a name that would lead out of the cache is left out', async () => {
    const paths = ['../a.json', 'data/../../b.json', '/c.json', '..\\d.json', 'onnx/e.json', '.gitattributes'];
    listing([...paths.map((path) => entry(path)), entry('f.json', '../f')]);
    expect((await open()).names).toEqual(['onnx/e.json', '.gitattributes']);
    hub.faults.staleCommit = '../elsewhere';
    rmSync(inCache(), { recursive: true });
    await expect(open()).rejects.toThrow('does not answer as the Hub does');
    expect(readdirSync(cache)).toEqual([]);
  });

  test('a gated model asks for its terms and a token, whether its hashes or its files are held back', async () => {
    const gated = { message: expect.stringMatching(/gated\. Accept its terms/), remedy: { mayNeedToken: true } };
    listing([entry('config.json'), { ...entry('model.safetensors'), lfs: { oid: '*'.repeat(64) } }]);
    const folder = await open();
    await expect(folder.file('model.safetensors')).rejects.toMatchObject(gated);
    hub.faults.intercept = (_, response) => response.writeHead(403, { 'x-error-code': 'GatedRepo' }).end();
    await expect(readText(await folder.file('config.json'))).rejects.toMatchObject(gated);
  });
});

describe('the cache', () => {
  const pointer = () => inCache('snapshots', COMMIT, 'model.safetensors');
  async function offlineHash() {
    access.isOffline = true;
    return (await (await open()).file('model.safetensors')).sha256();
  }

  test.each([[['symlink']], [['symlink', 'link']]])('works without %j, as on Windows', async (calls) => {
    calls.forEach((call) => barred.add(call));
    await textOf('model.safetensors');
    expect([lstatSync(pointer()).isFile(), readFileSync(pointer())]).toEqual([true, WEIGHTS]);
    expect(readdirSync(inCache('blobs'))).toEqual([hashOf(WEIGHTS)]);
    // That is all that huggingface_hub leaves there.
    rmSync(inCache('blobs'), { recursive: true });
    await textOf('model.safetensors');
    expect(hub.weightDownloads()).toHaveLength(1);
    expect(await offlineHash()).toBe(hashOf(WEIGHTS));
  });

  test('a blob that is a link into the shared store keeps its own hash', async () => {
    await textOf('model.safetensors');
    const [blob, shared] = [inCache('blobs', hashOf(WEIGHTS)), join(cache, 'a'.repeat(64))];
    renameSync(blob, shared);
    symlinkSync(shared, blob);
    expect(await offlineHash()).toBe(hashOf(WEIGHTS));
  });

  test('a blob that was cut short is fetched again', async () => {
    await textOf('model.safetensors');
    write(hashOf(WEIGHTS), 'wei', inCache('blobs'));
    expect(await textOf('model.safetensors')).toBe('weights');
  });
});

describe('variables', () => {
  const home = scratch();
  write('token', 'saved\r\n', home);

  test.each([
    [{}, { token: 'saved', cache: join(home, 'hub'), endpoint: 'https://huggingface.co', isOffline: false }],
    [{ HF_TOKEN: ' given\n', HUGGING_FACE_HUB_TOKEN: 'old' }, { token: 'given' }],
    [{ HUGGING_FACE_HUB_TOKEN: 'old' }, { token: 'old' }],
    [{ HF_TOKEN_PATH: write('other', 'moved') }, { token: 'moved' }],
    [{ HF_TOKEN: 'given', HF_HUB_DISABLE_IMPLICIT_TOKEN: '1' }, { token: undefined }],
    [{ HF_HUB_CACHE: '~/new', HUGGINGFACE_HUB_CACHE: '/old' }, { cache: `${homedir()}/new` }],
    [{ HUGGINGFACE_HUB_CACHE: '$DISK/${USER}/$NONE', DISK: '/big', USER: 'me' }, { cache: '/big/me/$NONE' }],
    [{ HF_HOME: '', XDG_CACHE_HOME: home }, { cache: join(home, 'huggingface/hub') }],
    [{ TRANSFORMERS_OFFLINE: 'yes' }, { isOffline: true }],
    [{ HF_HUB_DOWNLOAD_TIMEOUT: '300' }, { idleSeconds: 300 }],
  ])('case %# is read as in Python', (env, settings) =>
    expect(hubSettings({ HF_HOME: home, ...env })).toMatchObject(settings),
  );
});

describe('the token', () => {
  beforeEach(() => void (access.token = TOKEN));

  test('does not follow a redirect to another origin', async () => {
    const cdn = await otherHub();
    hub.faults.intercept = ({ url }, response) =>
      url.includes('/resolve/') && response.writeHead(302, { location: cdn.url + url }).end();
    expect(await textOf('config.json')).toBe('config.json');
    expect([tokensSeenBy(hub), tokensSeenBy(cdn)]).toEqual([[`Bearer ${TOKEN}`], [undefined]]);
  });

  test("does not follow a listing's next page to another origin", async () => {
    const upstream = await otherHub();
    listing([], { link: `<${upstream.url}/api/models/tiny/m/tree/${COMMIT}>; rel="next"` });
    expect((await open()).names).toHaveLength(4);
    expect(tokensSeenBy(upstream)).toEqual([undefined]);
  });

  test('of a new endpoint does not go to files that were found at the old one', async () => {
    access.token = undefined;
    const file = await (await open()).file('config.json');
    Object.assign(access, { endpoint: (await otherHub()).url, token: TOKEN });
    await readText(file);
    expect(tokensSeenBy(hub)).toEqual([undefined]);
  });

  test("of one served tab outlasts another tab's request, and is not lent to it", async () => {
    const server = await serve([], { ...hubEnvironment(hub.url), XDG_CACHE_HOME: scratch(), HF_TOKEN: '' });
    onTestFinished(server.close);
    const [tab, other] = [1, 2].map(() => new ServerClient(new URL(server.url).origin));
    await tab.hub();
    tab.token = hub.faults.token = TOKEN;
    // The other tab asks while this one's listing is under way.
    let refusal;
    hub.faults.intercept = ({ url }, response) => {
      hub.faults.intercept = undefined;
      refusal = other.folder('tiny/m').catch(({ message }) => message);
      return refusal.then(() => response.writeHead(307, { location: url }).end());
    };
    expect((await tab.folder('tiny/m')).names).toHaveLength(4);
    expect(await refusal).toContain('(401)');
  });

  test('that no header can carry gets a message without it', async () => {
    access.token = `${TOKEN}\nsecond line`;
    await expect(open()).rejects.toThrow(/^the Hub token holds a space or a sign that no token has\. Copy it again\.$/);
  });

  test('reaches no URL source, message, result, export or cache', async () => {
    const tiny = await otherHub(join(FIXTURES, 'models'));
    const seen = new Set();
    const host = await listen(({ headers }, response) => {
      seen.add(headers.authorization);
      response.end(readFileSync(join(FIXTURES, 'rows/quiz.jsonl')));
    });
    onTestFinished(host.close);
    const study = hubStudy({ tasks: [{ ...tinyStudy().tasks[0], data: `${host.url}/quiz.jsonl` }] });
    const folder = scratch();
    const env = { ...hubEnvironment(tiny.url), HF_HOME: folder, HF_TOKEN: (tiny.faults.token = TOKEN) };
    const args = ['run', study, '--json', '--cache', folder, '--export', folder];
    const done = await ebbline(args, env);
    tiny.faults.intercept = ({ headers }, response) =>
      response.writeHead(401, { 'content-type': 'application/json' }).end(`{"error":"Bad ${headers.authorization}"}`);
    const refused = await ebbline(args, env);

    expect([done.code, refused.code, ...seen]).toEqual([0, 2, undefined]);
    expect(existsSync(join(folder, 'result.json'))).toBe(true);
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const written = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
    expect(JSON.stringify([done, refused, written]).includes(TOKEN)).toBe(false);
  });
});
