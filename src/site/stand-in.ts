/** The service worker's answers. It knows no build, so it serves old and new tabs alike and can be replaced at any time. */
import { sha256 } from '../common/hash';
import { AHEAD_HEADER, answerWith, GONE, openCopies, siteName, type Miss } from './copies';
import { hashIn, isPinned, isSiteFile, isWeights } from './files';
import { SITE_HEADERS } from './headers';

/** A host that takes longer over the page counts as out of reach, if there is a copy. */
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

export class StandIn {
  /** A run and the page that stores files ahead of it often ask for the same one. */
  private readonly underWay = new Map<string, Promise<Response>>();
  private readonly tabs: BroadcastChannel;

  constructor(private readonly root: string) {
    this.tabs = new BroadcastChannel(siteName(root));
  }

  /** Undefined for all that is not the site's own, such as the Hub: the browser then sends it as it is. */
  answer(request: Request): Promise<Response> | undefined {
    if (request.method !== 'GET' || !request.url.startsWith(this.root)) return undefined;
    const asked = request.url.slice(this.root.length);
    const path = request.mode === 'navigate' ? asked.replace(/^(index\.html)?([?#].*)?$/, '') : asked;
    if (!isSiteFile(path)) return undefined;
    return isPinned(path) ? this.pinned(path, request) : this.newest(path, request);
  }

  /** A browser's own cache may hold a page whose files the host has dropped, so the host is always asked. */
  private async newest(path: string, request: Request): Promise<Response> {
    const fetched = fetch(request, { cache: 'no-cache' }).then(withSiteHeaders);
    const copy = await this.copyOf(path);
    if (!copy) return fetched;
    const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
    const response = await Promise.race([fetched.catch(() => undefined), late]);
    return response && response.status < 500 ? response : copy;
  }

  private async pinned(path: string, request: Request): Promise<Response> {
    const [copy, range] = [await this.copyOf(path), request.headers.get('range')];
    if (copy) return range ? rangeOf(copy, range) : copy;
    const isAhead = request.headers.has(AHEAD_HEADER);
    const tell = (cause: Miss['cause']): void => void (isAhead || this.tabs.postMessage({ path, cause }));
    try {
      // A run checks its weights, and stores them in a database of its own.
      const response = await (isWeights(path) && !isAhead ? fetch(request) : this.storeOnce(path));
      if (response.status === GONE) tell('replaced');
      return response;
    } catch (error) {
      tell('offline');
      throw error;
    }
  }

  private async storeOnce(path: string): Promise<Response> {
    if (!this.underWay.has(path)) {
      this.underWay.set(
        path,
        this.store(path).finally(() => this.underWay.delete(path)),
      );
    }
    return (await this.underWay.get(path)!).clone();
  }

  private async store(path: string): Promise<Response> {
    const hash = hashIn(path);
    const response = await fetch(this.root + path, { cache: hash ? 'no-store' : 'default' });
    if (!response.ok) return new Response(null, { status: response.status === 404 ? GONE : response.status });
    const content = await response.blob();
    // Some hosts answer with their front page for a file that they do not have.
    const isOther = hash
      ? !(await sha256(new Uint8Array(await content.arrayBuffer()))).startsWith(hash)
      : content.type.startsWith('text/html');
    if (isOther) return new Response(null, { status: GONE });
    // With no room for copies, the site still works online.
    await openCopies(this.root)
      .then((copies) => copies.put(this.root + path, answerWith(content)))
      .catch(() => undefined);
    return answerWith(content);
  }

  private async copyOf(path: string): Promise<Response | undefined> {
    const copy = await caches.match(this.root + path, { cacheName: siteName(this.root) }).catch(() => undefined);
    // The policy may have changed since it was stored.
    return copy && withSiteHeaders(copy);
  }
}
