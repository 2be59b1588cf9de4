import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { button, drop, GPU_FLAGS, runToEnd, savedResult, toPart, unfold } from '../support/browser/chromium';
import { visit } from '../support/browser/visit';
import { describeWith } from '../support/needs';
import { FIXTURES, IS_WHOLE, REFERENCE, scratch } from '../support/paths';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { portable, readJson, write } from '../support/studies';
import { expectedTexts, FAMILIES, towerStudy, tunedOf } from '../support/models/towers';
import { QUESTIONS, textsOf, VISION_EXPECTED, VISION_STAGES, visionPath, visionStudy } from '../support/models/vision';

describeWith(['browser'], 'tiny vision-language models in Chromium against PyTorch', () => {
  // A software adapter takes long to compile the shaders, and a split image includes the whole one.
  const runs = [
    ['q8', 'split'],
    ['f32', 'whole'],
  ];
  test.each(IS_WHOLE || GPU_FLAGS.length > 0 ? runs : runs.slice(0, 1))(
    'WebGPU has parity at %s, %s',
    async (precision, form) => {
      const study = visionStudy({
        precision,
        splitImages: form === 'split',
        stages: [VISION_STAGES[2]],
        tasks: [QUESTIONS],
      });
      const result = await runToEnd(await visit([write('s.json', study)], '?device=webgpu'));
      expect(result.provenance.stages[0].devices).toMatchObject([{ kind: 'webgpu' }]);
      expect(textsOf(result)).toEqual([VISION_EXPECTED.texts[`${precision} ${form}`][2]]);
    },
  );

  // Qwen2.5-VL has the most that is new to a GPU: windows, and RoPE with several axes in the tower and the decoder.
  test.each(IS_WHOLE ? Object.keys(FAMILIES) : ['qwen2_5_vl'])(
    '%s with a LoRA has parity on WebGPU',
    async (family) => {
      const study = towerStudy([tunedOf(family)], { precision: 'q8' });
      const result = await runToEnd(await visit([write('s.json', study)], '?device=webgpu'));
      expect(result.provenance.stages[0].devices).toMatchObject([{ kind: 'webgpu' }]);
      expect(textsOf(result)).toEqual([expectedTexts(family, 'tuned q8')]);
    },
  );

  test('dropped checkpoints and a folder of images run, and each image stands beside both answers', async () => {
    const page = await visit();
    const photos = join(scratch(), 'photos');
    cpSync(join(FIXTURES, 'images'), photos, { recursive: true, filter: (path) => !path.endsWith('.json') });
    write('questions.jsonl', readFileSync(QUESTIONS.data, 'utf8').replaceAll('../images/', ''), photos);
    for (const name of ['idefics3', 'llava-export']) {
      await drop(page, visionPath(name));
      await page.getByLabel(`Stage ${name}`).waitFor();
    }
    await drop(page, photos);
    await page.getByLabel('Task questions').waitFor();
    await unfold(page);
    await page.getByLabel('Answer, tokens').fill(String(QUESTIONS.maxTokens));
    await page.getByLabel('Precision').selectOption('f32');
    await page.getByText('8 items to score').waitFor();
    expect(textsOf(await runToEnd(page))).toEqual([VISION_EXPECTED.texts['f32 whole'][0], VISION_EXPECTED.llava]);

    const widths = async () => {
      await button(page, 'Items').click();
      await expect.poll(() => page.locator('li img').count()).toBe(4);
      await expect
        .poll(() => page.locator('li img').evaluateAll((all) => all.map((image) => image.naturalWidth)))
        .toEqual([45, 45, 24, 20]);
    };
    await widths();
    expect(await page.locator('p.answer').count()).toBe(8);
    await page.reload();
    await widths();
  });

  test('one drop of predictions gives the matrix, A_t and F_t', async () => {
    const page = await visit();
    await drop(page, predictionsFolder(THREE_BY_THREE));
    await savedResult(page);
    await toPart(page, 'Scores');
    const cells = await page.getByRole('row').last().getByRole('button', { name: /\d/ }).allInnerTexts();
    expect(cells).toEqual(['55.0', '50.0', '90.0', '65.0', '20.0']);
    await toPart(page, 'Details');
    const origins = await page.getByRole('region', { name: 'How these numbers were made' }).innerText();
    expect(origins).toMatch(/on all \d+ rows of /);
    expect(origins).not.toMatch(/shots/);
  });
});

describeWith(['browser', 'hub', 'shared'], 'SmolVLM in Chromium against transformers', () => {
  test('the first photographs have parity on WASM, from dropped files', async () => {
    // Each has three questions and a caption.
    const photographs = IS_WHOLE ? 2 : 1;
    const [study, folder] = [portable(join(REFERENCE, 'vision.study.json')), join(scratch(), 'photographs')];
    mkdirSync(folder);
    const tasks = study.tasks.map((task, index) => {
      const rows = readFileSync(task.data, 'utf8')
        .split('\n')
        .slice(0, [3, 1][index] * photographs)
        .map((line) => JSON.parse(line));
      for (const { image } of rows) cpSync(join(REFERENCE, 'rows', image), join(folder, basename(image)));
      write(
        `${task.name}.json`,
        rows.map((row) => ({ ...row, image: basename(row.image) })),
        folder,
      );
      return { ...task, data: `./${task.name}.json` };
    });
    write('study.json', { ...study, tasks }, folder);
    const page = await visit();
    await drop(page, folder);
    await page.getByText(`${4 * photographs} items to score`).waitFor();
    const [[questions, captions]] = readJson(join(REFERENCE, 'vision.expected.json')).items;
    const texts = (items) => items.map(({ text }) => text);
    expect(texts(itemScores(await runToEnd(page)).flat(2))).toEqual(
      texts([...questions.slice(0, 3 * photographs), ...captions.slice(0, photographs)]),
    );
  }, 900_000);
});
