/** Drives the production build in Chromium. */
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium, type BrowserContext, type Page } from 'playwright-core';
import { scratch } from './paths';

export function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  return [process.env.CHROMIUM ?? '', ...onPath].find(existsSync);
}

/** Whoever sets the flags means a hardware adapter, which is quick enough for more cases. */
export const GPU_FLAGS = process.env.GPU_FLAGS?.match(/\S+/g) ?? [];

/**
 * With a profile on disk, as a user has: a private one keeps its storage in memory.
 * Without a display, Chromium takes a software adapter unless GPU_FLAGS leads it to the hardware: see docs/webgpu.md.
 */
export function launch({ profile = scratch(), webgpu = false } = {}) {
  const gpuFlags = ['--enable-unsafe-webgpu', ...GPU_FLAGS];
  return chromium.launchPersistentContext(profile, {
    executablePath: findChromium(),
    viewport: { width: 1200, height: 900 },
    args: ['--disable-quic', '--disable-background-networking', ...(webgpu ? gpuFlags : [])],
  });
}

export async function openAsIs(context: BrowserContext, url: string) {
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on('dialog', (dialog) => dialog.accept());
  await page.goto(url);
  await page.getByRole('heading', { level: 1 }).waitFor();
  return page;
}

export const toStudy = (page: Page) => page.getByRole('link', { name: 'Your study and results' }).click();

/** Past the lesson that a first visit opens on. */
export async function openPage(context: BrowserContext, url: string) {
  const page = await openAsIs(context, url);
  if (page.url() === `${url}#lesson/pictures`) await toStudy(page);
  return page;
}

export async function seriousFaults(page: Page) {
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve('axe-core'), 'utf8'));
  const { violations } = await page.evaluate('axe.run()');
  const overflow = await page.evaluate('document.documentElement.scrollWidth > innerWidth');
  return [
    ...violations
      .filter(({ impact }) => ['serious', 'critical'].includes(impact))
      .map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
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
