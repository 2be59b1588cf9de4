/**
 * WebDriver BiDi must stay off, which rules out Puppeteer. It attaches a debugger to every worker, and a worker that
 * starts another then hangs now and then.
 */
import { scratch } from '../paths';
import { findFirefox, findGeckodriver } from './browsers';
import { openWithDriver } from './webdriver';

export async function openInFirefox(url: string) {
  const downloads = scratch();
  const browser = {
    binary: findFirefox(),
    args: ['-headless'],
    prefs: { 'browser.download.folderList': 2, 'browser.download.dir': downloads },
  };
  const page = await openWithDriver(url, {
    // System access lets `faults` read the browser's console.
    command: [findGeckodriver()!, '--allow-system-access', `--profile-root=${scratch()}`],
    capabilities: { 'moz:firefoxOptions': browser },
    downloads,
  });

  /** The site's uncaught errors and breaches of its content policy, in the page and in its workers. */
  async function faults(): Promise<string[]> {
    await page.ask('moz/context', { context: 'chrome' });
    const messages: string[] = await page.evaluate('Services.console.getMessageArray().map(String)');
    await page.ask('moz/context', { context: 'content' });
    return messages.filter((text) => text.startsWith('[JavaScript Error') && text.includes(new URL(url).host));
  }

  // The driver's own reload is a hard one, which passes the service worker by. No wait can match the emptied page.
  const reload = () => page.evaluate('void (document.body.replaceChildren(), setTimeout(() => location.reload()))');

  return { ...page, reload, faults };
}
