import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { runJson } from '../support/command';
import { openInFirefox } from '../support/browser/firefox';
import { assertTrainedAsInNode, SHORT_RUN } from '../support/browser/short-run';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';
import { staticHost } from '../support/web';

const PATIENTLY = { timeout: 180_000, interval: 250 };

describeWith(['firefox'], 'the page in Firefox', () => {
  test('on a static host it scores a study on all cores as the command line does, and reopens the result offline', async () => {
    const host = await staticHost(ROOT);
    onTestFinished(host.close);
    const { stages, tasks, ...settings } = readJson(join(FIXTURES, 'tiny.study.json'));
    const hosted = (path: string) => new URL(path, `${host.url}/tests/fixtures/`).href;
    const study = write('study.json', {
      ...settings,
      stages: stages.map((stage) => ({ ...stage, model: hosted(stage.model) })),
      tasks: tasks.map((task) => ({ ...task, data: hosted(task.data) })),
    });
    const expected = await runJson(study, scratch());

    const { page, text, click, saved, faults, close } = await openInFirefox(`${host.url}/dist/#study`);
    onTestFinished(close);
    await expect.poll(text, PATIENTLY).toContain('Drop your fine-tune here');
    await (await page.$('input[type=file][multiple]'))!.uploadFile(study);
    await expect.poll(text, PATIENTLY).toContain('60 items to score, on the processor');
    await click('Run');
    await expect.poll(text, PATIENTLY).toContain('Save result');
    await click('Save result');
    await expect.poll(() => readJson(saved()[0]), PATIENTLY).toHaveProperty('provenance');

    const result = readJson(saved()[0]);
    assertParity(itemScores(result), expected.items);
    const threads = Math.min(8, await page.evaluate('navigator.hardwareConcurrency'));
    expect(result.provenance.stages[0].devices).toMatchObject([
      { kind: 'wasm', detail: expect.stringContaining(`${threads} thread`) },
    ]);

    await page.waitForSelector('figure svg');
    await expect.poll(() => page.evaluate(`caches.match('./').then(Boolean)`), PATIENTLY).toBe(true);
    host.close();
    await page.evaluate('document.body.replaceChildren(), setTimeout(() => location.reload())');
    await expect.poll(text, PATIENTLY).toContain('Save result');
    await page.waitForSelector('figure svg');
    expect(faults).toEqual([]);
  });

  test('the playground trains as it does in Node', async () => {
    const host = await staticHost(ROOT);
    onTestFinished(host.close);
    const { text, click, saved, faults, close } = await openInFirefox(`${host.url}/dist/${SHORT_RUN}`);
    onTestFinished(close);
    await expect.poll(text, PATIENTLY).toContain('Step 0 of');
    for (const label of ['Train', 'Open its report', 'Save result']) await click(label);
    await expect.poll(() => readJson(saved()[0]), PATIENTLY).toHaveProperty('provenance');
    await assertTrainedAsInNode(readJson(saved()[0]));
    expect(faults).toEqual([]);
  });
});
