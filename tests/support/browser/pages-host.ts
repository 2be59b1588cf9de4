/** A stand-in for GitHub Pages: a project under a sub-path, no headers of its choosing, ten minutes of caching, gzip. */
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { BrowserContext, Page } from 'playwright-core';
import { ROOT } from '../paths';
import { listen, staticHost } from '../web';

export const DIST = join(ROOT, 'dist');

/** `others` has the pages of the origin's other projects, by path. */
export async function pagesHost({ base = '/ebbline/', others = {} as Record<string, string> } = {}) {
  let files = await staticHost(DIST);
  const sent: { path: string; bytes: number }[] = [];
  const server = await listen(async ({ url, headers }, response) => {
    const path = url!.split('?')[0];
    if (path in others) return response.writeHead(200, { 'content-type': 'text/html' }).end(others[path]);
    if (`${path}/` === base) return response.writeHead(301, { location: base }).end();
    if (!path.startsWith(base)) return response.writeHead(404).end();
    const { range } = headers;
    const answer = await fetch(`${files.url}/${path.slice(base.length)}`, { headers: range ? { range } : {} }).catch(
      () => {},
    );
    const body = await answer?.arrayBuffer().catch(() => {});
    if (!answer || !body) return response.destroy();
    const kept = [...answer.headers].filter(([name]) => ['content-type', 'content-range', 'etag'].includes(name));
    response.setHeaders(new Map([...kept, ['cache-control', 'max-age=600']]));
    if (answer.ok && headers['if-none-match'] === answer.headers.get('etag')) return response.writeHead(304).end();
    const isPacked = /text|json|wasm/.test(answer.headers.get('content-type') ?? '') && !range;
    const wire = isPacked ? await promisify(gzip)(body) : Buffer.from(body);
    sent.push({ path, bytes: wire.length });
    response.writeHead(answer.status, isPacked ? { 'content-encoding': 'gzip' } : {}).end(wire);
  });
  return {
    url: server.url + base,
    asked: (pattern: RegExp) => sent.map(({ path }) => path).filter((path) => pattern.test(path)),
    /** On the wire. */
    bytes: () => sent.reduce((total, { bytes }) => total + bytes, 0),
    /** Nothing of the earlier deployment stays. */
    async deploy(folder: string) {
      const earlier = files;
      files = await staticHost(folder);
      earlier.close();
    },
    close: () => (server.close(), files.close()),
  };
}

/** The browser's own cache would hide for ten minutes what a host no longer has. */
export async function forgetHttpCache(page: Page) {
  const session = await page.context().newCDPSession(page);
  await session.send('Network.clearBrowserCache');
  await session.detach();
}

/** As a visitor on a metered link, for whom no lesson is kept unasked. */
export const saveData = (context: BrowserContext) =>
  context.addInitScript(`Object.defineProperty(navigator, 'connection', { value: { saveData: true } })`);

export async function goOffline(page: Page, host: { close(): void }) {
  host.close();
  await forgetHttpCache(page);
}
