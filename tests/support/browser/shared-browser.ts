/** One browser for a whole file. Each test gets the site on a port of its own, and with it an empty storage. */
import { join } from 'node:path';
import type { BrowserContext, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, onTestFinished } from 'vitest';
import { itemScores } from '../../../src/result/scores';
import { button, launch, unfold } from './chromium';
import { assertParity } from '../parity';
import { FIXTURES, ROOT } from '../paths';
import { tinyExpected } from '../studies';
import { staticHost } from '../web';

export const QUIZ = join(FIXTURES, 'rows/quiz.jsonl');

export function sharedBrowser() {
  let context: BrowserContext;
  beforeAll(async () => void (context = await launch({ serviceWorker: false })));
  afterEach(() =>
    Promise.all(
      context
        .pages()
        .slice(1)
        .map((page) => page.close()),
    ),
  );
  afterAll(() => context.close());
  return () => context;
}

export function closing<T extends { close(): unknown }>(server: T) {
  onTestFinished(async () => void (await server.close()));
  return server;
}

export const newSite = async () => `${closing(await staticHost(ROOT)).url}/dist/`;

export async function enter(page: Page, label: string, text: string) {
  if (!(await page.getByLabel(label).isVisible()))
    await page
      .getByLabel(label)
      .waitFor({ state: 'attached' })
      .then(() => unfold(page));
  await page.getByLabel(label).fill(text);
  await page.getByLabel(label).press('Enter');
}

export async function toStorage(page: Page) {
  await page.getByRole('link', { name: 'Storage and Hub' }).click();
  await button(page, 'Use this token').waitFor();
}

export async function useMirror(page: Page, url: string) {
  await toStorage(page);
  await enter(page, 'Mirror', url);
  await page.getByLabel(`token for ${new URL(url).host}`).waitFor();
}

/** The scores on the quiz are PyTorch's, for the first `stages` of the tiny models. */
export function assertQuizScores(result, stages: number) {
  const expected = tinyExpected('q8').map(([quiz]) => [quiz]);
  assertParity(itemScores(result), expected.slice(0, stages));
}
