import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { button, drop, pageFaults, unfold } from '../support/browser/chromium';
import { casePath, CASES } from '../support/results/import-cases';
import { describeWith } from '../support/needs';
import { visit } from '../support/browser/visit';

describeWith(['browser'], 'tables and logs in the page', () => {
  test('each says what the terminal does, after the same question, and can then be turned and renamed', async () => {
    const page = await visit();
    const shown = () => unfold(page).then(() => page.locator('main').innerText());
    const reading = page.getByRole('region', { name: 'How the files were read' });
    for (const [name, { says, asks }] of Object.entries(CASES)) {
      const before = page.url();
      await drop(page, casePath(name));
      await page.waitForURL((url) => url.href !== before);
      if (asks) {
        await page.getByRole('heading', { name: asks.text }).waitFor();
        expect([await page.getByRole('table').count(), await pageFaults(page)]).toEqual([0, []]);
        await page.reload();
        await page.getByRole('button', { name: asks.label }).click();
      }
      await expect
        .poll(() => reading.innerText(), { message: name })
        .toContain(name.startsWith('logs') ? 'logs gave' : basename(name));
      for (const sentence of says) await expect.poll(shown, { message: name }).toMatch(sentence);
      expect(await button(page, 'Items').count(), name).toBe(0);
    }

    await drop(page, casePath('tables/tasks-as-rows.csv'));
    await button(page, 'Read the rows as stages').click();
    await expect.poll(shown).toMatch(/"base" fell from 62.0 at "MMLU"/);
    await button(page, 'Read the rows as tasks').click();
    await button(page, 'Change the order, names or marks').click();
    await page.getByLabel('Name of the stage dpo').fill('ours');
    await page.keyboard.press('Enter');
    await page.getByLabel('MMLU is better when').selectOption('lower');
    await expect.poll(shown).toMatch(/Better, with no error bars[^]*"MMLU", where lower is better, fell .* at "ours"/);
    expect(await pageFaults(page)).toEqual([]);
  });
});
