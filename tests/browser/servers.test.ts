import { expect, test } from 'vitest';
import { studyFragment } from '../../src/report/exports/links';
import { itemScores } from '../../src/result/scores';
import { button, drop, openAsIs, openPage, pageFaults, runToEnd } from '../support/browser/chromium';
import { newSite, QUIZ, sharedBrowser } from '../support/browser/shared-browser';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { tinyExpected } from '../support/studies';
import { mockVllm } from '../support/vllm';

const KEY = 'sk-verySecret';
const MODELS = { base: 'tied-bf16', tuned: 'sharded-f16' };

describeWith(['browser'], 'models on a server, in Chromium', () => {
  const browser = sharedBrowser();

  test('stages are added in the builder, and nothing is sent before the user connects', async () => {
    const { endpoint, requests } = await mockVllm({ models: MODELS, key: KEY });
    const page = await openPage(browser(), await newSite());
    await button(page, 'On a server…').click();
    await page.getByLabel('A model on a server').getByLabel('Endpoint').fill(endpoint);
    for (const model of Object.keys(MODELS)) {
      await page.getByLabel('Model’s name there').fill(model);
      await button(page, 'Add this model').click();
    }
    await drop(page, QUIZ);
    await page.getByLabel('Task quiz').waitFor();
    await page.getByText('Connect to the study’s server').waitFor();
    expect(await page.getByRole('contentinfo').innerText()).toContain(
      `prompts and images to ${new URL(endpoint).host}`,
    );
    expect([requests, await pageFaults(page)]).toEqual([[], []]);

    await button(page, 'Connect').click();
    await page.getByText('needs a key').waitFor();
    await button(page, 'Disconnect').click();
    await page.getByLabel('Key, if it needs one').fill(KEY);
    await button(page, 'Connect').click();
    await page.getByText(/items to score, on a server/).waitFor();
    const result = await runToEnd(page);
    const expected = tinyExpected('f32').map(([quiz]) => [quiz]);
    assertParity(itemScores(result), expected.slice(0, 2));
    expect(JSON.stringify(result)).not.toContain(KEY);
  });

  test('a link names its server, and opening it sends nothing there', async () => {
    const { endpoint, stages, requests } = await mockVllm({ models: MODELS });
    const study = { stages, tasks: [{ name: 'everyday', benchmark: 'everyday' }] };
    const page = await openAsIs(browser(), `${await newSite()}${await studyFragment(study)}`);
    expect(await page.getByLabel('What it would contact').innerText()).toContain(endpoint);
    await button(page, 'Open the study').click();
    await page.getByText('Connect to the study’s server').waitFor();
    expect([requests, await button(page, 'Run').isDisabled()]).toEqual([[], true]);
  });
});
