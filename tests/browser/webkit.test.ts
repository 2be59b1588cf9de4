import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { firstVisit } from '../support/browser/first-visit';
import { assertTrainedAsInNode, SHORT_RUN } from '../support/browser/short-run';
import { PATIENTLY } from '../support/browser/webdriver';
import { openInWebKit, type WebKitOptions } from '../support/browser/webkit';
import { QUESTIONS, textsOf, VISION_EXPECTED } from '../support/models/vision';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES } from '../support/paths';
import { readJson, tinyExpected, write } from '../support/studies';

const PRIVATE_SAFARI = { isPrivate: true, hasSharedMemory: true };

const visit = (ending: string, options: WebKitOptions) => firstVisit(ending, (url) => openInWebKit(url, options));

describeWith(['webkit'], 'the page in WebKit', () => {
  test.each([
    ['an ordinary', { isPrivate: false, hasSharedMemory: false }],
    ['a private', PRIVATE_SAFARI],
  ])('in %s window it draws a lesson, scores as PyTorch does, and reopens the result offline', async (_, options) => {
    const { host, page, count, run, reloadOffline, hosted } = await visit('#lesson/pictures/report', options);
    await count('figure svg').toBeGreaterThan(0);

    await page.goTo(`${host.url}/dist/#study`);
    const { stages, tasks, ...settings } = readJson(join(FIXTURES, 'tiny.study.json'));
    // Weights come from the host and data from the disk, so that the page stores both.
    const study = write('study.json', {
      ...settings,
      stages: stages.map((stage) => ({ ...stage, model: hosted(stage.model) })),
      tasks: tasks.map((task) => ({ ...task, data: task.data.replace('rows/', '') })),
    });
    const result = await run(
      '60 items to score',
      study,
      ...['quiz', 'passages'].map((name) => join(FIXTURES, `rows/${name}.jsonl`)),
    );
    assertParity(itemScores(result), tinyExpected('f32'));
    const threads = options.hasSharedMemory ? Math.min(8, await page.evaluate('navigator.hardwareConcurrency')) : 1;
    expect(result.provenance.stages[0].devices).toMatchObject([
      { kind: 'wasm', detail: expect.stringContaining(`${threads} thread`) },
    ]);

    await reloadOffline();
    await count('figure svg').toBeGreaterThan(0);
    expect(await page.save('Save result')).toEqual(result);
  });

  test('in a private window it answers about images as PyTorch does, and still shows them after a reload', async () => {
    const { page, run, hosted } = await visit('#study', PRIVATE_SAFARI);
    const rows = readFileSync(QUESTIONS.data, 'utf8');
    const images = new Set(rows.match(/(?<=\.\.\/)images\/[^"]+/g));
    const study = write('study.json', {
      precision: 'f32',
      stages: [{ name: 'base', model: hosted('vision/idefics3') }],
      tasks: [{ ...QUESTIONS, data: './questions.jsonl' }],
    });
    const data = write('questions.jsonl', rows.replaceAll('../images/', ''));
    const result = await run('4 items to score', study, data, ...Array.from(images, (path) => join(FIXTURES, path)));
    expect(textsOf(result)).toEqual([VISION_EXPECTED.texts['f32 whole'][0]]);

    await page.reload();
    await page.click('Items');
    const widths = `Array.from(document.querySelectorAll('li img'), (image) => image.naturalWidth)`;
    await expect.poll(() => page.evaluate(widths), PATIENTLY).toEqual([45, 45, 24, 20]);
  });

  test('in a private window the playground trains as it does in Node', async () => {
    const { train } = await visit(SHORT_RUN, PRIVATE_SAFARI);
    await assertTrainedAsInNode(await train());
  });

  test('terms, the open page, and the words that changed most are underlined', async () => {
    const { page, count } = await visit('#lesson/pictures/report', PRIVATE_SAFARI);
    await count('button.term').toBeGreaterThan(0);
    // Only an item's words have these classes, and their style is global.
    await page.evaluate(
      `document.body.insertAdjacentHTML('beforeend', '<i class="better clear"></i><i class="worse clear"></i>')`,
    );
    for (const selector of ['button.term', 'nav [aria-current=page]', '.better.clear', '.worse.clear']) {
      const line = await page.evaluate(`getComputedStyle(document.querySelector('${selector}')).textDecorationLine`);
      expect.soft(line, selector).toBe('underline');
    }
  });
});
