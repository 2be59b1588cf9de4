/** What only a browser shows of drops and drafts. tests/page has the rest, in one process. */
import { EventEmitter, once } from 'node:events';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { modelPath } from '../support/models/checkpoints';
import { QUANTIZED, sourceCheckpoint } from '../support/models/gguf';
import { button, drop, openPage, pageFaults, runToEnd, toPart, toStudy } from '../support/browser/chromium';
import { describeWith } from '../support/needs';
import { FIXTURES, scratch } from '../support/paths';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { closing, enter, newSite, QUIZ, sharedBrowser } from '../support/browser/shared-browser';
import { write } from '../support/studies';
import { listen } from '../support/web';

describeWith(['browser'], 'drops and drafts in Chromium', () => {
  const browser = sharedBrowser();

  test('a drop during start-up is taken, and its study outlives predictions and what is dropped on them', async () => {
    const [url, page] = [await newSite(), await browser().newPage()];
    const held = new Promise((resolve) => page.route('**/run.worker-*', resolve, { times: 1 }));
    await page.goto(url);
    const worker = await held;
    await page.getByRole('navigation').waitFor();
    await drop(page, modelPath('tied-bf16'), QUIZ);
    await worker.continue();
    await page.getByText('8 items to score').waitFor();

    await drop(page, predictionsFolder(THREE_BY_THREE));
    await button(page, 'Save result').waitFor();
    const images = join(scratch(), 'images');
    mkdirSync(images);
    for (const id of [0, 1, 2, 3]) cpSync(join(FIXTURES, 'images/plain.jpg'), join(images, `i${id}.jpg`));
    await toPart(page, 'Items');
    await page.getByLabel('Show').getByRole('button', { name: 'All' }).click();
    await page.getByText('Drop its folder to see it').first().waitFor();
    await drop(page, images);
    await page.getByAltText('The item’s image, i1', { exact: true }).waitFor();
    await drop(page, write('m.csv', 'stage,arc,mmlu\nbase,80,10\ntuned,60,70'));
    await page.getByLabel('In short').getByText('from 80.0 to 60.0').waitFor();

    await toStudy(page);
    await page.getByRole('region', { name: 'Studies set aside' }).getByText('tied-bf16').waitFor();
    expect(await pageFaults(page)).toEqual([]);
    await button(page, 'Go back to it').click();
    await page.getByText('8 items to score').waitFor();
  });

  test('a dropped GGUF file runs in the tab, and is told from its checkpoint', async () => {
    const page = await openPage(browser(), await newSite());
    await drop(page, QUANTIZED, sourceCheckpoint(), QUIZ);
    await page.getByText('16 items to score').waitFor();
    const { provenance } = await runToEnd(page);
    expect(provenance.stages.map(({ rounding }) => rounding)).toEqual([undefined, 'GGUF Q2_K']);
    expect(await page.getByLabel('In short').innerText()).toContain('The Q2_K file "llama.Q2_K"');
    expect(await pageFaults(page)).toEqual([]);
  });

  test('a run that is starting can be stopped, and a key is in the saved study alone', async () => {
    const events = new EventEmitter();
    let isAnswering = true;
    const host = closing(
      await listen((_, response) => {
        if (isAnswering)
          response
            .writeHead(200, { 'access-control-allow-origin': '*', 'cache-control': 'no-store' })
            .end(readFileSync(QUIZ));
        else events.emit('held');
      }),
    );
    const page = await openPage(browser(), await newSite());
    const tasks = [{ name: 'quiz', benchmark: 'multiple_choice', data: `${host.url}/quiz.jsonl?sig=SECRET` }];
    await drop(
      page,
      write('study.json', { stages: [{ name: 'one', model: './tied-bf16' }], tasks }),
      modelPath('tied-bf16'),
    );
    await page.getByText('8 items to score').waitFor();
    const saved = async (name: string) => {
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
      return readFileSync(await download.path(), 'utf8');
    };
    expect(await saved('Save study')).toContain('SECRET');
    await button(page, 'Copy link').click();
    await page.getByText('Whoever opens it needs the file or the key').waitFor();
    await enter(page, 'Hub id or URL of a checkpoint', `${host.url}/tuned?sig=SECRET`);
    await page
      .getByLabel('Stage tuned', { exact: true })
      .getByRole('button', { name: /^Remove/ })
      .click();
    await page.getByText('8 items to score').waitFor();

    const asked = once(events, 'held');
    isAnswering = false;
    await button(page, 'Run').click();
    await asked;
    isAnswering = true;
    await button(page, 'Stop').click();

    expect(JSON.stringify(await runToEnd(page))).not.toContain('SECRET');
    await button(page, 'Export').click();
    expect(await page.getByRole('region', { name: 'Methods' }).innerText()).not.toContain('SECRET');
    expect(await saved('report.html')).not.toContain('SECRET');
  });
});
