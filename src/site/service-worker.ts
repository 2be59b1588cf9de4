/** How the service worker answers. It is not tied to a build, so it serves old and new tabs alike. */
import { sha256 } from '../common/hash';
import { AHEAD_HEADER, answerWith, GONE, MISS_SENTENCES, siteName, type Miss } from './copies';
import { hashIn, isPinned, isSiteFile, isWeights } from './files';
import { SITE_HEADERS } from './headers';

/** If the host takes longer than this and there is a stored copy, the copy is used. */
const PATIENCE_MS = 5000;

function withSiteHeaders(response: Response): Response {
  if (response.type === 'opaqueredirect') return response;
  const { body, status } = response;
  const headers = new Headers(response.headers);
  for (const [name, value] of Object.entries(SITE_HEADERS)) headers.set(name, value);
  return new Response(body, { status, headers });
}

async function rangeOf(copy: Response, range: string): Promise<Response> {
  const [whole, [first = 0, last = Infinity]] = [await copy.blob(), range.match(/\d+/g)?.map(Number) ?? []];
  const part = whole.slice(first, Math.min(whole.size, last + 1));
  return answerWith(part, 206, { 'Content-Range': `bytes ${first}-${first + part.size - 1}/${whole.size}` });
}

async function copyOf(root: string, path: string): Promise<Response | undefined> {
  const copy = await caches.match(root + path, { cacheName: siteName(root) }).catch(() => undefined);
  // The content policy may have changed since the copy was stored.
  return copy && withSiteHeaders(copy);
}

/** The browser's HTTP cache may hold a page whose files the host has dropped, so the host is always asked. */
async function newest(root: string, path: string, request: Request): Promise<Response> {
  const fetched = fetch(request, { cache: 'no-cache' }).then(withSiteHeaders);
  const copy = await copyOf(root, path);
  if (!copy) return fetched;
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetched.catch(() => undefined), late]);
  return response && response.status < 500 ? response : copy;
}

async function store(root: string, path: string): Promise<Response> {
  const hash = hashIn(path);
  const response = await fetch(root + path, { cache: hash ? 'no-store' : 'default' });
  if (!response.ok) return new Response(null, { status: response.status === 404 ? GONE : response.status });
  const content = await response.blob();
  // Some hosts answer with their front page for a file that they do not have.
  const isOther = hash
    ? !(await sha256(new Uint8Array(await content.arrayBuffer()))).startsWith(hash)
    : content.type.startsWith('text/html');
  if (isOther) return new Response(null, { status: GONE });
  // If the disk is full, the site still works online.
  const stored = caches.open(siteName(root)).then((cache) => cache.put(root + path, answerWith(content)));
  await stored.catch(() => undefined);
  return answerWith(content);
}

/** Stands in for a module that cannot be had, so that its `import()` fails in Ebbline's words and not the browser's. */
function failingModule(cause: Miss['cause']): Response {
  const source = `throw Object.assign(new Error(${JSON.stringify(MISS_SENTENCES[cause])}), { name: 'InputError' });`;
  return answerWith(new Blob([source], { type: 'text/javascript' }), 200, { 'Cache-Control': 'no-store' });
}

/** The function returns undefined for a request that is not for the site's files, and the browser then handles it. */
export function siteServer(root: string): (request: Request) => Promise<Response> | undefined {
  const tabs = new BroadcastChannel(siteName(root));
  // A run, and the page that stores files for it, often ask for the same file at once.
  const underWay = new Map<string, Promise<Response>>();

  async function storeOnce(path: string): Promise<Response> {
    const storing = underWay.get(path) ?? store(root, path).finally(() => underWay.delete(path));
    underWay.set(path, storing);
    return (await storing).clone();
  }

  async function pinned(path: string, request: Request): Promise<Response> {
    const [copy, range] = [await copyOf(root, path), request.headers.get('range')];
    if (copy) return range ? rangeOf(copy, range) : copy;
    const isAhead = request.headers.has(AHEAD_HEADER);
    // A run checks its weights, and stores them in a database of its own.
    const response = await (isWeights(path) && !isAhead ? fetch(request) : storeOnce(path)).catch(() => undefined);
    if (response && response.status !== GONE) return response;
    const cause = response ? 'replaced' : 'offline';
    if (!isAhead) tabs.postMessage({ path, cause } satisfies Miss);
    return request.destination === 'script' ? failingModule(cause) : (response ?? Response.error());
  }

  return (request) => {
    if (request.method !== 'GET' || !request.url.startsWith(root)) return undefined;
    const asked = request.url.slice(root.length);
    const path = request.mode === 'navigate' ? asked.replace(/^(index\.html)?([?#].*)?$/, '') : asked;
    if (!isSiteFile(path)) return undefined;
    return isPinned(path) ? pinned(path, request) : newest(root, path, request);
  };
}
