import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { button, drop, pageFaults, runToEnd, savedResult, toPart, toStudy, unfold } from '../support/browser/chromium';
import { visit } from '../support/browser/visit';
import { ebbline } from '../support/command';
import { describeWith } from '../support/needs';
import { scratch, SHARED } from '../support/paths';
import { HOSTILE, hostileResult } from '../support/results/results';
import { tinyStudy, write } from '../support/studies';

const PARTS = ['Summary', 'Scores', 'Figures', 'Items', 'Details', 'Export'];

async function opened() {
  const page = await visit();
  await drop(page, write('r.json', hostileResult()));
  await page.getByRole('figure').waitFor();
  return page;
}

async function saved(page, name: string) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).first().click()]);
  return readFileSync(await download.path(), 'utf8');
}

describeWith(['browser'], 'the report', () => {
  test.each([
    ['light', 1200],
    ['dark', 375],
  ])('axe finds nothing in %s at %i pixels, and names stay text', async (colorScheme, width) => {
    const page = await opened();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    for (const part of PARTS) {
      await toPart(page, part);
      await unfold(page);
      if (part === 'Scores') expect(await page.getByRole('rowheader').allInnerTexts()).toEqual(HOSTILE);
      if (part === 'Items') await page.getByLabel('Item 0', { exact: true }).waitFor();
      expect(await pageFaults(page), part).toEqual([]);
      expect(await page.locator('main script').count()).toBe(0);
    }
    await toStudy(page);
    await page.getByText('Kind of study').click();
    await page.getByLabel('Continual instruction tuning').check();
    await page.getByLabel('Task gqa').waitFor();
    expect(await pageFaults(page)).toEqual([]);
  });

  test('the keyboard alone reaches a sum, and the items behind a verdict', async () => {
    const page = await opened();
    const tabTo = async (target) => {
      for (let presses = 0; !(await target.evaluate((node) => node === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(80);
        await page.keyboard.press('Tab');
      }
    };
    const press = async (target) => (await tabTo(target), page.keyboard.press('Enter'));
    await tabTo(page.getByLabel('In short').getByRole('button', { name: 'clearly' }));
    expect(await page.getByRole('tooltip').innerText()).toMatch(/^By more than chance/);
    await page.keyboard.press('Escape');
    expect(await page.getByRole('tooltip').count()).toBe(0);
    await press(button(page, 'Scores'));
    await tabTo(page.getByRole('row').last().getByRole('button', { name: '20.0' }));
    expect(await page.locator('#working').innerText()).toContain('((85.0 − 55.0) + (60.0 − 50.0)) ÷ 2 = 20.0');
    expect(await page.locator('td.lit').count()).toBe(4);
    await press(button(page, 'Summary'));
    await press(page.locator('summary', { hasText: 'Every verdict' }));
    await press(button(page, 'Items').and(page.getByLabel('Verdicts').getByRole('button')).first());
    await expect.poll(() => page.locator('[aria-pressed=true]').innerText()).toBe('Forgotten 30');
    await tabTo(page.getByLabel('Search'));
    await page.keyboard.type('84');
    await expect.poll(() => page.getByLabel('Items found').locator('> li').count()).toBe(1);
  });

  test('Back and a reload return to the same part of a report', async () => {
    const page = await opened();
    await toPart(page, 'Scores');
    await page.getByTitle('Show its items').last().click();
    await page.getByLabel('Items found').waitFor();
    await page.reload();
    expect(await page.getByLabel('Task').inputValue()).toBe('2');
    await page.goBack();
    await page.getByRole('table').waitFor();
    await page.goBack();
    await page.getByLabel('In short').waitFor();
  });

  test('a point of a figure opens its items', async () => {
    const page = await opened();
    const dot = page.locator('figure circle').last();
    await dot.hover({ force: true });
    await page.locator('figure [style*=pointer]').first().waitFor();
    await dot.click({ force: true });
    expect([await page.getByLabel('Task').inputValue(), await page.getByLabel('To stage').inputValue()]).toEqual([
      '2',
      '2',
    ]);
  });

  test('the page saves the files that the command line writes', async () => {
    const [page, folder] = [await opened(), scratch()];
    await ebbline(['report', write('r.json', hostileResult()), '--export', folder]);
    expect((await saved(page, 'Save PNG')).slice(1, 4)).toBe('PNG');
    expect(await saved(page, 'Save SVG')).toContain('font-size="14"');
    await page.getByLabel('without the headline').check();
    expect(await saved(page, 'Save SVG')).not.toContain('font-size="14"');
    await button(page, 'Export').click();
    for (const name of ['matrix.csv', 'cells.csv', 'items.csv', 'table.md', 'table.tex', 'methods.txt']) {
      expect(await saved(page, name), name).toBe(readFileSync(join(folder, name), 'utf8'));
    }
    const html = write('report.html', await saved(page, 'report.html'));
    for (const name of readdirSync(folder).filter((file) => file.endsWith('.svg'))) {
      await page.goto(`file://${join(folder, name)}`);
      expect(await page.locator('parsererror').count(), name).toBe(0);
    }
    await page.goto(`file://${html}`);
    expect(await page.locator('body > svg').count()).toBe(
      readdirSync(folder).filter((file) => file.endsWith('-bare.svg')).length,
    );
  });

  test('a pasted matrix can be rearranged, and goes into a link', async () => {
    const page = await visit();
    const lastRow = (tab = page) => toPart(tab, 'Scores').then(() => tab.getByRole('row').last().innerText());
    await button(page, 'Paste a matrix…').click();
    await page.getByRole('textbox', { name: 'Stages as rows' }).fill('\tx\ty\nT1\t80,5\t10\nT2\t60,5\t70');
    await button(page, 'Read the matrix').click();
    await page.getByRole('button', { name: 'The rows are stages' }).click();
    await button(page, 'Change the order, names or marks').click();
    await page.getByLabel('Move T2 earlier').click();
    await expect.poll(lastRow).toMatch(/^T1[^]*45\.3\s+60\.0$/);
    await toPart(page, 'Summary');
    await button(page, 'Change the order, names or marks').click();
    await page.getByLabel('x was learned at').selectOption('T2');
    await expect.poll(lastRow).toMatch(/45\.3\s+20\.0$/);
    await button(page, 'Export').click();
    await button(page, 'Copy a link to this matrix').click();
    const [link, elsewhere] = [await page.getByLabel('The link').inputValue(), await visit()];
    await elsewhere.goto(elsewhere.url().split('#')[0] + new URL(link).hash);
    await expect.poll(() => lastRow(elsewhere)).toMatch(/45\.3\s+20\.0$/);
  });

  test('one button scores the items that would settle a question, and one repeats a sample at a higher precision', async () => {
    const { stages, tasks } = tinyStudy();
    const rows = Array.from({ length: 60 }, (_, row) => ({
      question: `Is ${row} the answer?`,
      choices: ['yes', 'no', 'maybe so'],
      answer: 'ABC'[row % 3],
    }));
    const study = {
      precision: 'q4',
      stages: stages.slice(0, 2).map(({ name, model }, stage) => ({ name, model, learned: stage ? [] : ['quiz'] })),
      tasks: [
        { name: 'quiz', benchmark: 'multiple_choice', data: write('quiz.json', rows), limit: 10 },
        { ...tasks.find(({ window }) => window), data: 'ebbline:passages', limit: 4 },
      ],
    };
    const page = await visit([write('s.json', study)]);
    await runToEnd(page);
    await page.getByRole('button', { name: /^Score \d+ more items$/ }).click();
    await expect
      .poll(async () => (await savedResult(page)).tasks[0].items.length, { timeout: 60_000 })
      .toBeGreaterThan(19);
    await unfold(page);
    await button(page, 'Repeat a sample at q8').click();
    await page.getByText('It survives at q8').first().waitFor({ state: 'attached' });
    expect((await savedResult(page)).control.precision).toBe('q8');
    await toStudy(page);
    await button(page, 'Copy link').click();
    const elsewhere = await visit([], new URL(await page.getByLabel('The link').inputValue()).hash);
    await button(elsewhere, 'Open the study').click();
    await elsewhere.getByLabel('Task quiz').waitFor();
    expect(await elsewhere.getByRole('progressbar').count()).toBe(0);
  });
});

describeWith(['browser', 'shared'], 'real logs', () => {
  test('the 27 steps of Pythia plot in step order from one drop', async () => {
    const page = await visit();
    await drop(page, join(SHARED, 'data/text/lm-eval/v0.3-pythia-160m-steps'));
    await page.locator('figure svg').waitFor();
    expect(await page.locator('figcaption').innerText()).toContain('from step0 to step143000');
    await toPart(page, 'Scores');
    const steps = (await page.getByRole('rowheader').allInnerTexts()).map((name) => Number(name.slice(4)));
    expect([steps.length, steps]).toEqual([27, steps.toSorted((a, b) => a - b)]);
    expect(await page.getByRole('columnheader').count()).toBe(1 + 10 + 2);
    await page.getByText('Pick tasks').click();
    await page.getByLabel('Find a task').fill('anatomy');
    await page
      .getByRole('checkbox', { name: /anatomy/ })
      .first()
      .check();
    await page.getByRole('columnheader', { name: /anatomy/ }).waitFor();
  });
});
