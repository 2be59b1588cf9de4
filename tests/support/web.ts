/** Servers on loopback: a static host, and one laid out as the Hub is. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import {
  createServer,
  request as forward,
  type IncomingMessage,
  type RequestListener,
  type ServerResponse,
} from 'node:http';
import { join } from 'node:path';
import sirv from 'sirv';
import { FIXTURES } from './paths';

export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** With no special headers, as GitHub Pages serves. */
export const staticHost = (folder: string) => listen(sirv(folder, { dev: true, etag: true }));

export const COMMIT = 'c0ffee'.padEnd(40, '0');
export const CONVERTED = 'beef'.padEnd(40, '0');
const PAGE_SIZE = 3;

export const DATASETS = join(FIXTURES, 'datasets');
const IN_LFS = /\.(safetensors|bin|parquet)$/;

/**
 * Serves each folder in `models` as `tiny/FOLDER`, and each `OWNER/NAME` in `datasets` as that data set,
 * with `OWNER/NAME.converted` as its parquet conversion.
 * `faults` changes how it answers from then on; `busyFor` is a number of requests that get a 429.
 */
export async function mockHub(models: string, datasets = DATASETS) {
  const requests: { path: string; range?: string; authorization?: string }[] = [];
  const faults: {
    status?: number;
    token?: string;
    cutAfter?: number;
    busyFor?: number;
    retryAfter?: number;
    /** The summary names this commit, whose files are gone. */
    staleCommit?: string;
    /** Sees each request first, and has answered it if it returns anything. */
    intercept?: (request: IncomingMessage, response: ServerResponse) => unknown;
    /** May change a file's bytes on their way. */
    tamper?: (file: string, bytes: Buffer) => void;
  } = {};

  const server = await listen((request, response) => {
    const url = new URL(request.url!, server.url);
    const { range, authorization } = request.headers;
    requests.push({ path: url.pathname, range, authorization });
    response.setHeaders(new Headers({ 'access-control-allow-origin': '*', 'access-control-expose-headers': '*' }));
    const json = (status: number, value: unknown) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));

    if (request.method === 'OPTIONS')
      return response.writeHead(204, { 'access-control-allow-headers': 'authorization, range' }).end();

    if (faults.intercept?.(request, response)) return;

    const address = /^\/(?:api\/)?(?:models\/)?((datasets\/)?([^/]+)\/([^/]+))\/(\w+)\/([^/]+)\/?(.*)/;
    const [, repository, isDataset, owner, name, action, revision, file] = address.exec(url.pathname) ?? [];
    const isConverted = ['refs%2Fconvert%2Fparquet', CONVERTED].includes(revision);
    const commit = isConverted ? CONVERTED : COMMIT;
    const folder = isDataset
      ? join(datasets, owner, isConverted ? `${name}.converted` : name)
      : owner === 'tiny'
        ? join(models, name)
        : '';
    const status = faults.busyFor && faults.busyFor-- ? 429 : faults.status;
    if (status >= 429) response.setHeader('retry-after', faults.retryAfter ?? 0);
    if (status) return json(status, { error: 'No.' });
    if (faults.token && authorization !== `Bearer ${faults.token}`) return json(401, { error: 'Invalid credentials.' });
    if (!existsSync(folder) || !(isConverted || ['main', COMMIT].includes(revision)))
      return json(404, { error: 'Not found.' });
    if (action === 'revision') return json(200, { id: `${owner}/${name}`, sha: faults.staleCommit ?? commit });
    response.setHeader('x-repo-commit', commit);
    if (action === 'resolve')
      return response.writeHead(302, { location: `/${repository}/cdn/${commit}/${file}` }).end();

    if (action === 'tree') {
      const from = Number(url.searchParams.get('cursor'));
      const names = readdirSync(folder, { recursive: true }).sort();
      const next = `${url.origin}${url.pathname}?cursor=${from + PAGE_SIZE}`;
      if (from + PAGE_SIZE < names.length) response.setHeader('link', `<${next}>; rel="next"`);
      const entries = names.slice(from, from + PAGE_SIZE).map((path) => {
        if (statSync(join(folder, path)).isDirectory()) return { type: 'directory', path, size: 0, oid: COMMIT };
        const bytes = readFileSync(join(folder, path));
        const oid = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
        const lfs = { oid: createHash('sha256').update(bytes).digest('hex'), size: bytes.length };
        return { type: 'file', path, size: bytes.length, oid, lfs: IN_LFS.test(path) ? lfs : undefined };
      });
      return json(200, entries);
    }

    const path = join(folder, decodeURIComponent(file));
    if (!existsSync(path)) return json(404, { error: 'Not found.' });
    const { size } = statSync(path);
    // The benchmark's files are too large to be read whole for each range.
    if (range && size > 50e6) {
      const [start, end] = range.match(/\d+/g)!.map(Number);
      response.writeHead(206, { 'content-length': end - start + 1, 'content-range': `bytes ${start}-${end}/${size}` });
      return createReadStream(path, { start, end }).pipe(response);
    }
    const whole = readFileSync(path);
    faults.tamper?.(file, whole);
    const [start, last] = range ? range.match(/\d+/g)!.map(Number) : [0, whole.length - 1];
    const bytes = whole.subarray(start, last + 1);
    response.writeHead(range ? 206 : 200, {
      'content-length': bytes.length,
      ...(range && { 'content-range': `bytes ${start}-${last}/${whole.length}` }),
    });
    if (bytes.length > faults.cutAfter!)
      return response.write(bytes.subarray(0, faults.cutAfter), () => response.destroy());
    response.end(bytes);
  });
  /** The requests for a whole file of weights. */
  const weightDownloads = () => requests.filter(({ path, range }) => /cdn.*safetensors$/.test(path) && !range);
  return { ...server, requests, faults, weightDownloads };
}

/**
 * Stands before a site, and puts code in front of the engine worker's script: Playwright does not see a nested worker
 * load. `prelude` gets the number of the engine, from 1. `signalled` resolves when that code fetches /signal.
 */
export async function withEnginePrelude(
  site: string,
  prelude: (engine: number) => string,
  worker = /\/engine\.worker-/,
) {
  const { host, pathname } = new URL(site);
  let [engines, signal] = [0, () => {}];
  const signalled = new Promise<void>((resolve) => (signal = resolve));
  const server = await listen((request, response) => {
    if (request.url!.endsWith('/service-worker.js')) return void response.writeHead(404).end();
    if (request.url === '/signal') return (signal(), void response.end());
    const isEngine = worker.test(request.url!);
    const headers = { ...request.headers, host, ...(isEngine && { 'if-none-match': '' }) };
    delete headers.origin;
    const upstream = forward(
      `http://${host.replace('localhost', '127.0.0.1')}${request.url}`,
      { headers },
      (answer) => {
        if (isEngine) delete answer.headers['content-length'];
        response.writeHead(answer.statusCode!, { ...answer.headers, ...(isEngine && { 'cache-control': 'no-store' }) });
        if (isEngine) response.write(prelude(++engines));
        answer.pipe(response);
      },
    );
    request.pipe(upstream.on('error', () => response.destroy()));
  });
  return { url: server.url + pathname, close: server.close, signalled };
}
