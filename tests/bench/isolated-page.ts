/** Runs a module of pages/ in a fresh Chromium, cross-origin isolated so that WASM has its threads. */
import { join } from 'node:path';
import sirv from 'sirv';
import { ISOLATION_HEADERS } from '../../src/site/headers';
import { launch } from '../support/browser/chromium';
import { ROOT } from '../support/paths';
import { listen } from '../support/web';

/** Gives what the module's `measure` returns for `order`. The page finds the files of `folder` under /files/. */
export async function inIsolatedPage(module: string, order: object, folder: string) {
  const folders = { pages: join(ROOT, 'tests/bench/pages'), files: folder };
  const server = await listen((request, response) => {
    const [, first, ...rest] = request.url.split('/');
    response.setHeaders(new Map(Object.entries(ISOLATION_HEADERS)));
    if (!Object.hasOwn(folders, first)) return void response.writeHead(404).end();
    request.url = `/${rest.join('/')}`;
    sirv(folders[first], { dev: true })(request, response);
  });
  const context = await launch();
  try {
    const page = await context.newPage();
    await page.goto(`${server.url}/pages/index.html`);
    if (!(await page.evaluate('crossOriginIsolated'))) throw new Error('The page is not cross-origin isolated.');
    return await page.evaluate(`import('./${module}').then(({ measure }) => measure(${JSON.stringify(order)}))`);
  } finally {
    await context.close();
    server.close();
  }
}
