/** The local server. It answers only its own page, on loopback. */
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { join } from 'node:path';
import sirv from 'sirv';
import { CLIENT_HEADER, FAULT_STATUS, SERVED_MARK, TOKEN_HEADER, TOKEN_HUB_HEADER } from '../../data/served';
import { SITE_HEADERS } from '../../site/headers';
import { faultOf, filesApi, type ServerFiles } from './files-api';

/** Any other host name means DNS rebinding: some site has pointed its own name at this machine. */
function isOwn({ headers: { host = '', origin } }: IncomingMessage): boolean {
  return /^(localhost|127\.0\.0\.1)(:\d+)?$/.test(host) && (origin === undefined || origin === `http://${host}`);
}

/** `site` is the folder of the built page. */
export function localServer(site: string, files: ServerFiles): Server {
  const api = filesApi(files);
  // With `dev` it looks for a file at each request, so it keeps working after a new build.
  const assets = sirv(site, { etag: true, dev: true });

  return createServer(async (request, response) => {
    const refuse = (status: number, message: string): void =>
      void response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(message);
    response.setHeaders(new Headers({ ...SITE_HEADERS, 'X-Content-Type-Options': 'nosniff' }));
    if (!isOwn(request)) return refuse(403, 'Ebbline answers only its own page, at localhost.');
    try {
      const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
      if (pathname === '/' || pathname === '/index.html') {
        const page = await readFile(join(site, 'index.html'), 'utf8');
        response.writeHead(200, { 'Content-Type': 'text/html; charset=utf-8', 'Cache-Control': 'no-cache' });
        response.end(page.replace('</head>', `<meta name="${SERVED_MARK}"></head>`));
      } else if (!pathname.startsWith('/local/')) {
        assets(request, response);
      } else if (request.headers[CLIENT_HEADER]) {
        const isForThisHub = request.headers[TOKEN_HUB_HEADER] === files.endpoint;
        const token = isForThisHub ? request.headers[TOKEN_HEADER]?.toString() : undefined;
        const action = pathname.slice('/local/'.length);
        await files.withToken(token, () => api(action, Object.fromEntries(searchParams), response));
      } else {
        refuse(403, 'Ebbline lends files only to its own page.');
      }
    } catch (error) {
      response.writeHead(FAULT_STATUS, { 'Content-Type': 'application/json' }).end(JSON.stringify(faultOf(error)));
    }
  });
}
