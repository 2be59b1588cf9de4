import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { drop, launch, openAsIs, pageFaults, runToEnd, toPart, verdicts } from '../support/browser/chromium';
import { enter } from '../support/browser/shared-browser';
import { visit } from '../support/browser/visit';
import { start } from '../support/command';
import { CHAT_BASE, checkpoint, evalFile } from '../support/models/tiny-chat';
import { runFolder } from '../support/models/trainer-folders';
import { describeWith } from '../support/needs';
import { scratch } from '../support/paths';

async function stagesIn(page) {
  await toPart(page, 'Scores');
  return page.getByRole('region', { name: 'Matrix' }).getByRole('columnheader').allInnerTexts();
}

describeWith(['browser'], 'a checkup in Chromium', () => {
  test("a trainer's folder and an eval file, dropped together, need only Run", async () => {
    const page = await visit();
    await drop(page, runFolder({ 'checkpoint-1': checkpoint('lora'), 'checkpoint-2': checkpoint('dora') }), evalFile());
    await page.getByLabel('Task everyday').waitFor();
    await drop(page, CHAT_BASE);
    await enter(page, 'Items per task', '3');
    await page.getByText(`${3 * 3 * 20} items to score`).waitFor();
    const { study } = await runToEnd(page);
    expect(study.stages.at(-1).learned).toEqual(['eval', 'eval loss']);
    expect(await page.getByLabel('In short').innerText()).toMatch(
      /^"checkpoint-2" [^]*No checkpoint can be called safe/,
    );
    expect(await verdicts(page)).toMatch(/Drift[^]*"checkpoint-2" finds the replies of "base"/);
    expect(await pageFaults(page)).toEqual([]);
    await toPart(page, 'Scores');
    await page
      .getByRole('row', { name: /^drift/ })
      .getByRole('button')
      .last()
      .click();
    await page
      .getByText(/^loss \d/)
      .first()
      .waitFor();
  });

  test('each checkpoint of a watched trainer joins the open page, in one stored result', async () => {
    const folder = runFolder({ 'checkpoint-1': checkpoint('lora', 1, 2) });
    const { child, output, ended } = start([
      'run',
      folder,
      '--watch',
      '--port',
      '0',
      '--limit',
      '2',
      '--cache',
      scratch(),
    ]);
    const context = await launch();
    onTestFinished(() => (child.kill(), context.close()));
    await expect.poll(() => output.stderr, { timeout: 60_000 }).toContain('http:');
    const page = await openAsIs(context, /http:\S+/.exec(output.stderr)![0]);
    await expect.poll(() => stagesIn(page), { timeout: 120_000 }).toEqual(['Task', 'base', 'checkpoint-1']);
    const address = page.url();

    mkdirSync(join(folder, 'checkpoint-2'));
    for (const fill of checkpoint('dora', 2, 2)) fill(join(folder, 'checkpoint-2'));
    expect((await ended).code).toBe(0);
    await expect.poll(() => stagesIn(page), { timeout: 60_000 }).toContain('checkpoint-2');
    expect(page.url()).toBe(address);
  });
});
