import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { reportOf } from '../../src/report/report-of';
import { formatValue } from '../../src/report/wording';
import {
  button,
  launch,
  openAsIs,
  pageFaults,
  runToEnd,
  savedResult,
  toPart,
  toStudy,
} from '../support/browser/chromium';
import { goOffline, pagesHost } from '../support/browser/pages-host';
import { visit } from '../support/browser/visit';
import { describeWith } from '../support/needs';
import { IS_WHOLE } from '../support/paths';
import { unzip } from '../support/unzip';

const SHORT = '#playground?order=questions,reading&steps=4';

const training = (page) => page.getByRole('region', { name: 'Training' });
const shows = (page, text) => training(page).getByText(text).waitFor();
const curves = (page) => training(page).getByRole('img', { name: /^Scores after/ });
const answers = (page) => page.getByLabel('Answers of every stage').getByRole('listitem');
const cell = (page, name) => page.getByLabel('Cells of the scene').getByRole('button', { name });

/** Presses Tab until the element has the focus, and then presses the keys. */
async function byKeyboard(target, ...keys) {
  const { keyboard } = target.page();
  const way = () =>
    target.evaluate((own) => {
      if (own === document.activeElement) return '';
      return own.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING
        ? 'Shift+Tab'
        : 'Tab';
    });
  for (let presses = 0, key; (key = await way()); presses++) {
    expect(presses, 'presses of Tab').toBeLessThan(100);
    await keyboard.press(key);
  }
  for (const key of keys) await keyboard.press(key);
}

async function dragOnto(source, target) {
  await source.hover();
  await source.page().mouse.down();
  await target.hover({ force: true });
  await source.page().mouse.up();
}

describeWith(['browser'], 'the playground', () => {
  test('a run is stepped, paused, set aside and finished, and gives a result, adapters and a link', async () => {
    const page = await visit([], '#playground?method=repaly');
    await page.getByRole('alert').getByText('"repaly" is no method').waitFor();
    await shows(page, 'Step 0 of 300');
    await button(page, 'Train').click();
    await curves(page).waitFor();
    await button(page, 'Pause').click();
    await shows(page, 'Paused');
    await button(page, 'Reset').click();
    await shows(page, 'Step 0 of 300');
    expect(await page.getByRole('heading', { name: /^Run \d/ }).count()).toBe(0);

    await page.goto(page.url().replace(/#.*/, SHORT));
    await button(page, 'Step').dblclick();
    await shows(page, 'Run 2, step 2 of 8');
    expect(await curves(page).getAttribute('aria-label')).toMatch(/^Scores after 2 steps: questions \d+, reading \d+$/);
    const order = page.getByRole('group', { name: 'Order of tasks' }).getByRole('listitem');
    await dragOnto(order.nth(1), order.nth(0));
    expect(page.url()).toContain('order=reading,questions&');
    await shows(page, 'Run 2 is paused at step 2');
    await button(page, 'Back to run 2').click();
    await button(page, 'Train').click();
    await shows(page, 'Finished');
    const lastRow = await page.getByLabel('Matrix').getByRole('row').last().getByRole('cell').allInnerTexts();
    await page.getByText(/lies on the tenth of the weights that “questions” leans on most/).waitFor();
    expect(await page.getByRole('img', { name: /^Brightest in \w+ of layer \d/ }).count()).toBe(3);
    expect(await pageFaults(page)).toEqual([]);

    await expect.poll(() => answers(page).count()).toBe(3);
    await dragOnto(cell(page, 'top left: big red circle'), cell(page, 'middle centre: big blue star'));
    await cell(page, 'top left: big blue star').waitFor();

    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save adapters').click()]);
    const unzipped = readdirSync(await unzip(await download.path()), { recursive: true });
    for (const path of ['study.json', join('2-reading', 'adapter_model.safetensors')])
      expect(unzipped).toContainEqual(expect.stringContaining(path));
    await button(page, 'Copy link').click();
    const link = await page.getByLabel('The link').inputValue();
    expect(link).toBe(page.url());

    await toStudy(page);
    const deletion = page.getByRole('button', { name: /^Delete Playground/ });
    await deletion.click();
    await deletion.waitFor({ state: 'detached' });
    await page.goBack();
    await button(page, 'Open its report').click();
    const { scores, average, forgetting } = reportOf(await savedResult(page));
    const expected = [...scores[2], average[2], forgetting[2]].map((value) => formatValue(value));
    expect(lastRow.map((text) => /-?[\d.]+/.exec(text.replace('−', '-'))[0])).toEqual(
      expected.map((text) => text.replace('−', '-')),
    );
    const report = page.url();
    await toPart(page, 'Items');
    const image = page.getByAltText('The item’s image').first();
    await expect.poll(() => image.evaluate(({ naturalWidth }) => naturalWidth)).toBe(144);
    while (page.url() !== link) await page.goBack();
    await shows(page, 'Run 2, step 8 of 8');
    await cell(page, 'middle centre: big red circle').waitFor();

    await button(page, 'Reset').click();
    await shows(page, 'Ready');
    await button(page, 'Show run 2').click();
    await shows(page, 'Finished');
    await button(page, 'Remove run 2').click();
    await shows(page, 'Ready');

    await page.goto(report);
    await button(page, 'Edit this study').click();
    expect(reportOf(await runToEnd(page)).scores).toEqual(scores);
  });

  test('after one visit to a static host it works offline, on a phone, by keyboard alone', async () => {
    const [host, context] = [await pagesHost(), await launch()];
    onTestFinished(() => context.close().finally(host.close));
    const page = await openAsIs(context, `${host.url}#`);
    await page.setViewportSize({ width: 390, height: 700 });
    await page.emulateMedia({ colorScheme: 'dark' });
    await byKeyboard(page.getByRole('link', { name: 'The playground' }), 'Enter');
    await page.getByText('Kept for offline use').waitFor();
    expect(host.asked(/lessons\/(?!pictures\/(joint-)?base\/)/)).toEqual([]);
    await goOffline(page, host);
    await page.goto(`${host.url}#playground?base=joint&order=spatial&steps=4`);
    await page.reload();

    await byKeyboard(button(page, 'Add unanswerable'), 'Enter', 'Enter');
    await byKeyboard(button(page, 'Remove spatial'), 'Enter');
    await byKeyboard(page.getByLabel('Method'), 'ArrowDown', 'Tab', 'ArrowLeft');
    expect(page.url()).toContain('base=joint&order=unanswerable&method=replay&replay=10&');
    await byKeyboard(button(page, 'Train'), 'Enter');
    await shows(page, 'Finished');
    const { y, height } = await curves(page).boundingBox();
    expect([y > 0, y + height < 700]).toEqual([true, true]);

    await byKeyboard(cell(page, 'bottom left: empty'), 'Enter');
    await byKeyboard(button(page, 'sign'), 'Enter');
    await byKeyboard(button(page, 'purple'), 'Enter');
    await byKeyboard(page.getByLabel('Move to'), 'ArrowDown');
    await byKeyboard(page.getByLabel('Your question'), 'ControlOrMeta+a');
    await page.keyboard.type('What does the purple sign say?');
    for (const word of ['taxi', 'home']) {
      await byKeyboard(page.getByLabel('Word, of up to 4 letters'), 'ControlOrMeta+a', ...word);
      await answers(page).first().getByText(word).waitFor();
    }
    await cell(page, 'bottom centre: purple sign “home”').waitFor();
    expect(await pageFaults(page)).toEqual([]);

    await byKeyboard(button(page, 'Set it up: Remember on a budget'), 'Enter');
    expect(page.url()).toContain('method=replay&replay=5&');
    expect(await page.locator(':focus').innerText()).toBe('Train');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test.runIf(IS_WHOLE)('it trains the other orders for a challenge, and pauses when the student leaves', async () => {
    const page = await visit([], '#playground?order=questions,reading,spatial&steps=4');
    await button(page, 'Train').click();
    await button(page, 'Train the other 5 orders').click();
    await shows(page, /^Run 3, step/);
    await page.getByRole('link', { name: 'Your study and results' }).click();
    await page.getByText('Drop your fine-tune here').waitFor();
    await page.goBack();
    await shows(page, 'Paused');
    await button(page, 'Train the other 4 orders').click();
    await page.getByLabel('Find the kindest order').getByText('Solved.').waitFor({ timeout: 300_000 });
    expect(await page.getByRole('heading', { name: /^Run \d/ }).count()).toBe(6);
    expect(await pageFaults(page)).toEqual([]);
  });
});
