import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportOf } from '../../src/report/report-of';
import { IS_HARDWARE } from '../support/adapter';
import { button, drop, pageFaults, runToEnd, savedResult } from '../support/browser/chromium';
import { visit } from '../support/browser/visit';
import { runJson } from '../support/command';
import { repairable } from '../support/models/repairable';
import { describeWith } from '../support/needs';
import { IS_WHOLE, scratch } from '../support/paths';
import { portable, write } from '../support/studies';
import { unzip } from '../support/unzip';

describeWith(['browser'], 'a repair in Chromium', () => {
  test('it goes from the drop, through a stop and a reload, to an adapter that scores what the page said', async () => {
    const [own, page] = await Promise.all([repairable(), visit()]);
    await drop(page, own.folder);
    await page.getByText('items to score').waitFor();
    await runToEnd(page);
    await button(page, 'Repair').click();
    await page.getByText('the training file train.jsonl').waitFor();
    await drop(page, write('more.jsonl', readFileSync(own.train)));
    await page.getByText('the training file more.jsonl').waitFor();
    await button(page, 'Start the repair').click();
    await page.getByText(/Fitting: step ([2-9]\d|\d{3})/).waitFor();
    await button(page, 'Stop').click();
    await page.getByText('The repair was stopped').waitFor();

    await page.reload();
    await page.getByLabel('Files that are needed').getByText('./tuned').waitFor();
    await page.getByText('the training file more.jsonl').waitFor();
    expect(await button(page, 'Start the repair').isDisabled()).toBe(true);
    await drop(page, own.folder);
    await button(page, 'Start the repair').click();
    const resumedAt = await page.getByText(/Fitting: step/).innerText();
    expect(Number(/\d+/.exec(resumedAt)![0])).toBeGreaterThanOrEqual(20);
    await button(page, 'Download the repair').waitFor();
    expect(await page.getByLabel('In short').innerText()).toMatch(/^The repair keeps [^]* 40 training rows/);
    expect(await page.getByRole('img', { name: /items for choosing/ }).textContent()).toContain('fitted for');
    await page.setViewportSize({ width: 390, height: 700 });
    expect(await pageFaults(page)).toEqual([]);

    await page.getByRole('link', { name: 'Open its report' }).click();
    const result = await savedResult(page);
    expect(result.study.stages.map(({ name }) => name)).toEqual(['base', 'tuned', 'repaired']);
    await page.goBack();
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download the repair').click()]);
    expect(download.suggestedFilename()).toBe('tuned.repaired.zip');
    const adapter = join(await unzip(await download.path()), 'repaired');
    expect(readFileSync(join(adapter, 'README.md'), 'utf8')).toContain('The repair keeps');

    const texts = result.tasks[1].items.map(({ requests: [{ text }] }) => ({ text }));
    const tasks = [{ ...portable(own.study).tasks[1], data: write('english.json', texts) }];
    const stages = [{ name: 'unzipped', model: own.base, adapters: [adapter] }];
    const study = write('study.json', { stages, tasks });
    const [[english]] = (await runJson(study, scratch(), ['--device', 'wasm'])).scores;
    const [base, tuned, repaired] = reportOf(result).scores.map((row) => row[1]);
    expect(english / repaired).toBeCloseTo(1, 3);
    expect(Math.log(english / base)).toBeLessThan(0.3 * Math.log(tuned / base));
  });

  // A software adapter takes minutes over this.
  test.runIf(IS_WHOLE || IS_HARDWARE)('it fits on WebGPU', { timeout: 900_000 }, async () => {
    const [own, page] = await Promise.all([repairable(), visit([], '?device=webgpu')]);
    await drop(page, own.folder);
    await page.getByText('items to score').waitFor();
    await runToEnd(page);
    await button(page, 'Repair').click();
    await button(page, 'Start the repair').click();
    await button(page, 'Download the repair').waitFor({ timeout: 800_000 });
    expect(await page.getByLabel('In short').innerText()).toMatch(/fit(ted for| of) \d+ steps/);
    expect(await page.locator('body').innerText()).not.toMatch(/went on with|given up/);
  });
});
