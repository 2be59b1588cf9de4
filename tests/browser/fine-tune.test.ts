import { expect, onTestFinished, test } from 'vitest';
import { checkLimits } from '../../src/report/verdicts/limits';
import { reportOf } from '../../src/report/report-of';
import { button, drop, launch, openPage, runToEnd } from '../support/browser/chromium';
import { serve } from '../support/command';
import { FINE_TUNE } from '../support/models/fine-tune';
import { describeWith } from '../support/needs';
import { enter } from '../support/browser/shared-browser';

describeWith(['browser', 'hub', 'shared'], 'the tickets fine-tune in the page', () => {
  test('dropped with its files as they are, its task was learned and the capitals were forgotten', async () => {
    const [server, context] = [await serve(), await launch()];
    onTestFinished(() => Promise.all([context.close(), server.close()]));
    const page = await openPage(context, server.url);
    await drop(page, FINE_TUNE.folder, FINE_TUNE.capitals, FINE_TUNE.tickets);
    await page.getByLabel('Task tickets.eval').waitFor();
    if (FINE_TUNE.limit) {
      for (const step of [20, 40]) await button(page, `Remove checkpoint-${step}`).click();
      await enter(page, 'Items per task', String(FINE_TUNE.limit));
      await page.getByText(`${4 * FINE_TUNE.limit} items to score`).waitFor();
    }

    const result = await runToEnd(page);
    expect(await page.getByLabel('Verdicts').innerText()).toMatch(
      /Forgotten\s+"capitals" fell from 100.0 at "base" to 0.0 [^]*Learned\s+"tickets.eval" rose from 0.0 at "base" to 100.0/,
    );
    const report = reportOf(result);
    expect([checkLimits(report, { maxForgetting: 2 }).exitCode, report.forgetting[1]]).toEqual([1, 100]);
  });
});
