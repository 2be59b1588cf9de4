import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { copyModel, modelPath, trainerFolder } from '../support/models/checkpoints';
import { button, drop, launch, openPage, runToEnd, savedResult, toPart } from '../support/browser/chromium';
import { serve } from '../support/command';
import { describeWith } from '../support/needs';
import { FIXTURES, scratch } from '../support/paths';
import { mockHub } from '../support/web';
import { model, runFolder, without } from '../support/models/trainer-folders';

/** The page as `ebbline` serves it, with a Hub that has the tiny base and our own rows for every benchmark. */
async function open() {
  const models = scratch();
  copyModel('headless-f32', { max_position_embeddings: 2048 }, join(models, 'base'));
  const [hub, context] = [await mockHub(models), await launch()];
  const server = await serve([], {
    HF_ENDPOINT: hub.url,
    HF_HUB_CACHE: scratch(),
    XDG_CACHE_HOME: scratch(),
    HF_TOKEN: '',
  });
  onTestFinished(async () => void (hub.close(), await Promise.all([context.close(), server.close()])));
  return { hub, page: await openPage(context, server.url) };
}

/** These tests are about the stages, so a short quiz takes the place of the everyday suite. */
async function dropWithQuiz(page, folder: string) {
  await drop(page, folder);
  await button(page, 'Remove everyday').click();
  await drop(page, join(FIXTURES, 'rows/quiz.jsonl'));
}

const stageNames = ({ study }) => study.stages.map(({ name }) => name);

describeWith(['browser'], 'language transfer in Chromium', () => {
  test("a dropped training folder reaches the table without JSON, and a sweep adds only the mixes' work", async () => {
    const { page } = await open();
    await page.getByText('Kind of study').click();
    await page.getByLabel('Language transfer').check();
    await page.getByLabel('Target language').selectOption('bg');
    await page.getByLabel('Task arc-easy-bg').waitFor();
    const folder = trainerFolder('tiny/base', { 500: 'lora', 1000: 'dora' });
    await drop(page, folder);
    await page.getByText(/will be downloaded: tiny\/base/).waitFor();

    const result = await runToEnd(page);
    expect(stageNames(result)).toEqual(['base', 'checkpoint-500', 'checkpoint-1000']);
    expect(result.study.stages[2]).toMatchObject({ model: 'tiny/base', adapters: ['./my run/checkpoint-1000'] });
    expect(result.study.tasks.map(({ name }) => name)).toEqual(['text-en', 'text-bg', 'arc-easy-en', 'arc-easy-bg']);

    const loss = (stage: number) => result.responses[stage][0].flatMap(([{ texts }]) => texts[0].logProbs);
    const perplexity = (stage: number) => Math.exp(-loss(stage).reduce((a, b) => a + b) / loss(stage).length);
    const rise = 100 * (perplexity(2) / perplexity(0) - 1);
    await toPart(page, 'Scores');
    const lastRow = page.getByRole('region', { name: 'Learning and forgetting' }).getByRole('row').last();
    expect(await lastRow.getByRole('cell').first().innerText()).toBe(
      `${rise > 0 ? '+' : '−'}${Math.abs(rise).toFixed(1)}%`,
    );
    expect(await page.getByRole('columnheader').allInnerTexts()).not.toContainEqual(expect.stringMatching(/^Fₜ/));

    await page.reload();
    await toPart(page, 'Summary');
    await page.getByText('Find a mix that keeps more').click();
    await button(page, 'Sweep the weight').click();
    await page.getByLabel('Files that are needed').waitFor();
    await drop(page, folder);
    await page.getByText('need no new work').waitFor();
    await button(page, 'Run').click();
    await page.getByText('6 stages, 4 tasks').first().waitFor();
    const swept = await savedResult(page);
    expect(swept.provenance.stages.map(({ seconds }) => seconds.loading > 0)).toEqual([
      false,
      false,
      false,
      true,
      true,
      true,
    ]);
    await page
      .getByRole('figure', { name: 'Learning against forgetting' })
      .locator('path[stroke-dasharray], g[stroke-dasharray]')
      .waitFor();
  });

  test('a full fine-tune is read whole, and a base that is moved to the top is the point of comparison', async () => {
    const { page } = await open();
    const bare = [model(1), without('tokenizer.json', 'tokenizer_config.json')];
    await dropWithQuiz(page, runFolder({ step_1: bare, best: model(2), final: model(3) }));
    await page.getByText('run also holds best, which was not scored').waitFor();
    await page.getByLabel('Hub id or URL of a checkpoint').fill('tiny/base');
    await button(page, 'Add stage').click();
    await button(page, 'Move base up').click();
    await button(page, 'Move base up').click();
    await page.getByText('24 items to score').waitFor();
    const { study } = await runToEnd(page);
    expect(study.stages.map(({ name, learned }) => [name, ...learned])).toEqual([
      ['base', 'quiz'],
      ['step_1'],
      ['final'],
    ]);
    expect(await page.getByRole('status').first().innerText()).toContain('run also holds best');
  });

  test('a gated base asks for a token on the spot, and the token is stored nowhere', async () => {
    const { hub, page } = await open();
    hub.faults.token = 'hf_secret';
    await dropWithQuiz(page, trainerFolder('tiny/base', { 1: 'lora' }));
    await page.getByLabel('Hugging Face token').fill('hf_secret');
    await button(page, 'Use this token').click();
    await page.getByText('16 items to score').waitFor();
    expect(JSON.stringify(await runToEnd(page))).not.toContain('hf_secret');
  });

  test('the full-precision model is offered for a QLoRA adapter’s base, and the result says so', async () => {
    const { page } = await open();
    await dropWithQuiz(page, trainerFolder('tiny/base-bnb-4bit', { 1: 'lora' }));
    expect(await page.getByLabel('Another model').inputValue()).toBe('tiny/base');
    await button(page, 'Use this model').click();
    await page.getByText('16 items to score').waitFor();
    const { provenance } = await runToEnd(page);
    expect(provenance.stages[1].substitutions).toMatchObject([{ recorded: 'tiny/base-bnb-4bit', used: 'tiny/base' }]);
    expect(await page.getByRole('status').innerText()).toContain(
      'names tiny/base-bnb-4bit as its base was applied to tiny/base',
    );
  });

  test('a folder that is chosen in place of a Hub base is recorded as what ran', async () => {
    const { page } = await open();
    await dropWithQuiz(page, trainerFolder('tiny/gone', { 1: 'lora' }));
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Choose its folder…').click()]);
    await chooser.setFiles(modelPath('headless-f32'));
    await page.getByText('16 items to score').waitFor();
    const { provenance } = await runToEnd(page);
    expect(provenance.stages[1].substitutions).toMatchObject([{ recorded: 'tiny/gone', used: './headless-f32' }]);
  });

  test("a base at a path of the trainer's machine is asked for, and taken from a drop", async () => {
    const { page } = await open();
    await dropWithQuiz(page, trainerFolder('/cluster/models/headless-f32', { 1: 'lora' }));
    await page.getByLabel('Files that are needed').getByText('/cluster/models/headless-f32').waitFor();
    await drop(page, modelPath('headless-f32'));
    await page.getByText('16 items to score').waitFor();
  });
});
