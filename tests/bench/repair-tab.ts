/** A checkup and a repair in a tab, from the drop to the download. */
import { join } from 'node:path';
import { button, drop, launch, openPage } from '../support/browser/chromium';
import { serve } from '../support/command';
import { scratch } from '../support/paths';

const PATIENCE_MS = 2 * 3600_000;

/**
 * `folder` is a trainer's output or a study's folder, and `files` are dropped with it. `limit` is the items per task.
 * A base on the Hub comes through the local server, and its download counts in the checkup's time.
 */
export async function repairInTab(folder: string, files: string[], limit?: number) {
  const [server, context] = [await serve(), await launch()];
  try {
    const page = await openPage(context, server.url);
    async function secondsUntil(start: string, end) {
      // A click before a download is announced does not start it.
      await page.getByText('Checking the checkpoints').waitFor({ state: 'hidden', timeout: PATIENCE_MS });
      await button(page, start).click();
      const started = performance.now();
      await end.or(page.getByRole('alert')).first().waitFor({ timeout: PATIENCE_MS });
      const alerts = await page.getByRole('alert').allInnerTexts();
      if (alerts.length > 0) throw new Error(alerts.join('\n'));
      return (performance.now() - started) / 1000;
    }
    const lead = async () => (await page.getByLabel('In short').innerText()).split(/\n+/);

    await drop(page, folder, ...files);
    await page.getByText(/items? to score/).waitFor();
    if (limit !== undefined) {
      await page
        .locator('details', { has: page.getByLabel('Items per task') })
        .evaluateAll((folds) => folds.forEach((fold) => (fold.open = true)));
      await page.getByLabel('Items per task').fill(String(limit));
      await page.getByLabel('Items per task').press('Enter');
    }
    const checkupSeconds = await secondsUntil('Run', button(page, 'Save result'));
    if (!(await button(page, 'Repair').isVisible())) throw new Error(`No repair is offered: ${await lead()}`);

    await button(page, 'Repair').click();
    await page.getByLabel('Before the repair').waitFor();
    const repairSeconds = await secondsUntil('Start the repair', page.getByLabel('In short'));
    const [summary, zip] = [await lead(), join(scratch(), 'repaired.zip')];
    if (!(await button(page, 'Download the repair').isVisible())) throw new Error(summary.join(' '));
    const [download] = await Promise.all([
      page.waitForEvent('download', { timeout: PATIENCE_MS }),
      button(page, 'Download the repair').click(),
    ]);
    await download.saveAs(zip);
    return { checkupSeconds, repairSeconds, summary, zip };
  } finally {
    await Promise.all([context.close(), server.close()]);
  }
}
