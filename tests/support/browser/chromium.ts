/** Drives the production build in Chromium. */
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { chromium, type BrowserContext, type Locator, type Page } from 'playwright-core';
import { findChromium } from './browsers';
import { scratch } from '../paths';

/** Whoever sets the flags means a hardware adapter, which is quick enough for more cases. */
export const GPU_FLAGS = process.env.GPU_FLAGS?.match(/\S+/g) ?? [];

const linesOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []);

/**
 * With a profile on disk, as a user has: a private one keeps its storage in memory.
 * Without a display, Chromium takes a software adapter unless GPU_FLAGS leads it to the hardware: see docs/architecture.md.
 * Closing it fails if the content security policy barred anything. Only Chromium's own log has the workers' reports.
 */
export async function launch({ profile = scratch(), webgpu = false, serviceWorker = true, netLog = '' } = {}) {
  const log = join(scratch(), 'chromium.log');
  const context = await chromium.launchPersistentContext(profile, {
    executablePath: findChromium(),
    viewport: { width: 1200, height: 900 },
    serviceWorkers: serviceWorker ? 'allow' : 'block',
    args: [
      ...['--disable-quic', '--disable-background-networking', '--enable-logging', `--log-file=${log}`],
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
      ...(webgpu ? ['--enable-unsafe-webgpu', ...GPU_FLAGS] : []),
      ...(netLog ? [`--log-net-log=${netLog}`] : []),
    ],
  });
  const close = context.close.bind(context);
  context.close = async () => {
    await close();
    const violations = linesOf(log).filter((line) => line.includes('Content Security Policy'));
    rmSync(log, { force: true });
    if (violations.length > 0) throw new Error(violations.join('\n'));
  };
  return context;
}

/** `requests` closes the browser, and gives every address that any page, worker or service worker asked the network for. */
export async function launchWatched(options: Parameters<typeof launch>[0] = {}) {
  const netLog = join(scratch(), 'net.json');
  const context = await launch({ ...options, netLog });
  async function requests(): Promise<string[]> {
    await context.close();
    const events = linesOf(netLog).filter((line) => line.startsWith('{"params":{"initiator":"http'));
    return [...new Set(events.map((line) => /"url":"([^"]+)"/.exec(line)![1]))];
  }
  return { context, requests };
}

export async function openAsIs(context: BrowserContext, url: string) {
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on('dialog', (dialog) => dialog.accept());
  // A first visit to a static host reloads itself.
  await page.goto(url, { waitUntil: 'commit' });
  await page.getByRole('heading', { level: 1 }).waitFor();
  return page;
}

export const toStudy = (page: Page) => page.getByRole('link', { name: 'Your study and results' }).click();

/** Past the front page that a first visit opens on. */
export async function openPage(context: BrowserContext, url: string) {
  const page = await openAsIs(context, url);
  if (!page.url().includes('#')) await toStudy(page);
  return page;
}

/** Opens every fold that the page shows, or those within one part of it. */
export async function unfold(scope: Page | Locator) {
  await scope.locator('details').evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
}

export const toPart = (page: Page, name: string) =>
  page.getByLabel('Parts of the report').getByRole('button', { name }).click();

/** The text of a report's verdicts, which are folded away at first. */
export async function verdicts(page: Page) {
  await page.getByText('Every verdict').waitFor();
  await unfold(page);
  return page.getByLabel('Verdicts', { exact: true }).innerText();
}

/** All that axe finds, and a page that is wider than its window. */
export async function pageFaults(page: Page) {
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve('axe-core'), 'utf8'));
  const { violations } = await page.evaluate('axe.run()');
  const overflow = await page.evaluate('document.documentElement.scrollWidth > innerWidth');
  return [
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    ...(overflow ? ['the page scrolls sideways'] : []),
  ];
}

/** A real drop from the file manager, folders included. */
export async function drop(page: Page, ...files: string[]) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await session.send('Input.dispatchDragEvent', { type, x: 300, y: 40, data });
  }
  await session.detach();
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

/** Waits for the run to end, and returns the result file as the user would save it. */
export async function savedResult(page: Page, timeout = 600_000) {
  await page.getByText('This run is not finished').waitFor({ state: 'hidden', timeout: 60_000 });
  await button(page, 'Save result').or(page.getByRole('alert')).first().waitFor({ timeout });
  const alerts = await page.getByRole('alert').allInnerTexts();
  if (alerts.length > 0) throw new Error(alerts.join('\n'));
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save result').click()]);
  return JSON.parse(readFileSync(await download.path(), 'utf8'));
}

export async function runToEnd(page: Page, timeout?: number) {
  // A click before a download is announced does not start it.
  await page.getByText('Checking the checkpoints').waitFor({ state: 'hidden' });
  await button(page, 'Run').click();
  return savedResult(page, timeout);
}

/**
 * Returns a function that ends the watch and gives the tab's highest resident memory, workers included, in bytes.
 * Chromium resets the kernel's high-water mark now and then, so it is read often. Linux only.
 */
export async function watchTabMemory(context: BrowserContext) {
  const session = await context.browser()!.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const files = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => `/proc/${id}/status`);
  let peak = 0;
  const read = () => {
    const marks = files.filter(existsSync).map((file) => /VmHWM:\s+(\d+)/.exec(readFileSync(file, 'utf8'))?.[1] ?? 0);
    return (peak = Math.max(peak, ...marks.map((kilobytes) => 1024 * Number(kilobytes))));
  };
  const timer = setInterval(read, 200).unref();
  return () => (clearInterval(timer), read());
}
