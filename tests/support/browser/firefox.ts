/** Drives the production build in Firefox, over WebDriver BiDi: Playwright needs a patched build of its own. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import puppeteer from 'puppeteer-core';
import { findFirefox } from './browsers';
import { scratch } from '../paths';

/** `saved` lists the files that the page has handed to the user, and `faults` has its errors. */
export async function openInFirefox(url: string) {
  const downloads = scratch();
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: findFirefox(),
    timeout: 120_000,
    defaultViewport: { width: 1200, height: 900 },
    extraPrefsFirefox: { 'browser.download.folderList': 2, 'browser.download.dir': downloads },
  });
  const [page, faults] = [await browser.newPage(), [] as string[]];
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => faults.push(String(error)));
  await page.evaluateOnNewDocument(
    `addEventListener('securitypolicyviolation', (event) => reportError(new Error(event.violatedDirective)))`,
  );
  // Not by `goto`, which waits for a load that the page's own reload may cut short.
  await page.evaluate(`void setTimeout(() => location.assign(${JSON.stringify(url)}))`);
  return {
    page,
    faults,
    /** Empty while a document is being replaced. */
    text: () => page.evaluate('document.body.innerText').catch(() => '') as Promise<string>,
    click: (label: string) =>
      page.locator(`::-p-xpath(//*[self::button or self::a][normalize-space()="${label}"])`).click(),
    saved: () => readdirSync(downloads).map((name) => join(downloads, name)),
    close: () => browser.close(),
  };
}
