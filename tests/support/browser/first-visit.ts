/** A first visit to a static host, in a browser that WebDriver drives. */
import sirv from 'sirv';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../paths';
import { listen } from '../web';
import { PATIENTLY, type openWithDriver } from './webdriver';

type Page = Awaited<ReturnType<typeof openWithDriver>>;

export async function firstVisit<Own extends Page>(ending: string, open: (url: string) => Promise<Own>) {
  const [files, asked] = [sirv(ROOT, { dev: true, etag: true }), [] as string[]];
  const host = await listen((request, response) => (asked.push(request.url!), files(request, response)));
  onTestFinished(host.close);
  const page = await open(`${host.url}/dist/${ending}`);
  // The page starts its worker only after its reload.
  await expect.poll(() => asked.join(), PATIENTLY).toContain('run.worker');
  const shows = (text: string) => expect.poll(page.text, PATIENTLY).toContain(text);
  const count = (selector: string) =>
    expect.poll(() => page.evaluate(`document.querySelectorAll('${selector}').length`), PATIENTLY);

  /** `preview` is what the page must say of the study before it runs. */
  async function run(preview: string, ...files: string[]) {
    await page.choose(...files);
    await shows(preview);
    await page.click('Run');
    await shows('Save result');
    return page.save('Save result');
  }

  async function train() {
    await page.click('Train');
    // A failed wait for text prints the page, which tells where the run stopped.
    await shows('Open its report');
    await page.click('Open its report');
    return page.save('Save result');
  }

  async function reloadOffline() {
    await expect.poll(() => page.evaluate(`caches.match('./').then(Boolean)`), PATIENTLY).toBe(true);
    host.close();
    await page.reload();
  }

  const hosted = (path: string) => new URL(path, `${host.url}/tests/fixtures/`).href;
  return { host, page, shows, count, run, train, reloadOffline, hosted };
}
