import { expect, onTestFinished, test } from 'vitest';
import { teaserOf } from '../../src/lessons/teaser';
import { drop, launch, openAsIs, pageFaults } from '../support/browser/chromium';
import { pagesHost } from '../support/browser/pages-host';
import { recorded } from '../support/lessons';
import { modelPath } from '../support/models/checkpoints';
import { describeWith } from '../support/needs';

async function arrive(ending = '') {
  const [host, context] = [await pagesHost(), await launch({ serviceWorker: false })];
  onTestFinished(() => context.close().finally(host.close));
  return { host, page: await openAsIs(context, host.url + ending) };
}

describeWith(['browser'], 'the front page', () => {
  test('its first screen has a recorded answer going wrong and both ways in, on a laptop and a phone', async () => {
    const [{ page, host }, { stages }] = [await arrive(), teaserOf(recorded('pictures'))];
    const example = page.getByRole('figure');
    await page.getByRole('slider').press('End');
    await page.getByRole('slider').press('ArrowLeft');
    expect(await example.innerText()).toMatch(new RegExp(`✓ ${stages[0].answer}[^]*✗ ${stages.at(-2).answer}\\n`));
    expect(await example.getByRole('img').evaluate((image) => image.naturalWidth)).toBe(144);
    expect(host.bytes()).toBeLessThan(450e3);

    for (const [width, height, colorScheme] of [
      [1360, 760, 'light'],
      [390, 700, 'dark'],
    ]) {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ colorScheme });
      for (const text of ['Check my fine-tune', 'Learn how models forget']) {
        const box = await page.getByText(text).filter({ visible: true }).first().boundingBox();
        expect(box.y + box.height, text).toBeLessThan(height);
      }
      expect(await pageFaults(page)).toEqual([]);
    }

    await drop(page, modelPath('tied-bf16'));
    await page.getByLabel('Stage tied-bf16').waitFor();
    await page.goBack();
    await example.waitFor();
  });

  test('a mistyped link says so, and Back leaves it', async () => {
    const { page, host } = await arrive('#storage');
    for (const [ending, words] of [
      ['#leson/pictures', 'no page at #leson/pictures'],
      ['#lesson/pictures/metric', 'no step “metric”'],
      ['#result/nothing', 'no such result'],
    ]) {
      await page.goto(host.url + ending);
      await page.getByRole('alert').getByText(words).waitFor();
      await page.goBack();
      await page.getByRole('heading', { name: 'Storage and Hub' }).waitFor();
      expect(page.url()).toBe(`${host.url}#storage`);
    }
  });
});
