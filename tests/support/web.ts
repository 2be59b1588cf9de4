/** Servers on loopback: a static host, and one laid out as the Hub is. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { join } from 'node:path';
import sirv from 'sirv';

export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** With no special headers, as GitHub Pages serves. */
export const staticHost = (folder: string) => listen(sirv(folder, { dev: true, etag: true }));

export const COMMIT = 'c0ffee'.padEnd(40, '0');
const PAGE_SIZE = 3;

/** Serves each folder in `models` as `tiny/FOLDER`. `faults` changes how it answers from then on. */
export async function mockHub(models: string) {
  const requests: { path: string; range?: string; authorization?: string }[] = [];
  const faults: { status?: number; token?: string; cutAfter?: number; corrupt?: boolean } = {};

  const server = await listen((request, response) => {
    const url = new URL(request.url!, server.url);
    const { range, authorization } = request.headers;
    requests.push({ path: url.pathname, range, authorization });
    response.setHeaders(new Headers({ 'access-control-allow-origin': '*', 'access-control-expose-headers': '*' }));
    const json = (status: number, value: unknown) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));

    const [, name, action, revision, file] = /\/tiny\/([^/]+)\/(\w+)\/([^/]+)\/?(.*)/.exec(url.pathname) ?? [];
    const folder = join(models, name ?? '');
    if (faults.status) return json(faults.status, { error: 'No.' });
    if (faults.token && authorization !== `Bearer ${faults.token}`) return json(401, { error: 'Invalid credentials.' });
    if (!name || !existsSync(folder) || !['main', COMMIT].includes(revision)) return json(404, { error: 'Not found.' });
    if (action === 'revision') return json(200, { id: `tiny/${name}`, sha: COMMIT });
    if (action === 'resolve') return response.writeHead(302, { location: `/tiny/${name}/cdn/${COMMIT}/${file}` }).end();

    if (action === 'tree') {
      const from = Number(url.searchParams.get('cursor'));
      const names = readdirSync(folder);
      const next = `${url.origin}${url.pathname}?cursor=${from + PAGE_SIZE}`;
      if (from + PAGE_SIZE < names.length) response.setHeader('link', `<${next}>; rel="next"`);
      const entries = names.slice(from, from + PAGE_SIZE).map((path) => {
        const bytes = readFileSync(join(folder, path));
        const hash = (kind: string) => createHash(kind).update(bytes).digest('hex');
        const lfs = path.endsWith('.safetensors') ? { oid: hash('sha256'), size: bytes.length } : undefined;
        return { type: 'file', path, size: bytes.length, oid: hash('sha1'), lfs };
      });
      return json(200, entries);
    }

    const whole = readFileSync(join(folder, file));
    if (faults.corrupt && file.endsWith('.safetensors')) whole[whole.length - 1] ^= 1;
    const [start, last] = range ? range.match(/\d+/g)!.map(Number) : [0, whole.length - 1];
    const bytes = whole.subarray(start, last + 1);
    response.writeHead(range ? 206 : 200, { 'content-length': bytes.length });
    if (bytes.length > faults.cutAfter!)
      return response.write(bytes.subarray(0, faults.cutAfter), () => response.destroy());
    response.end(bytes);
  });
  /** The requests for a whole file of weights. */
  const weightDownloads = () => requests.filter(({ path, range }) => /cdn.*safetensors$/.test(path) && !range);
  return { ...server, requests, faults, weightDownloads };
}
