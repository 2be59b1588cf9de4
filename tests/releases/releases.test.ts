/** What a user stored with any release still opens, whole. freeze.ts writes the fixtures, which never change. */
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { button, drop, launch, openAsIs, runToEnd, savedResult, toStudy } from '../support/browser/chromium';
import { ebbline, runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { FIXTURES, ROOT, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';
import { mockHub, staticHost } from '../support/web';
import { restoreDatabases } from './databases';
import { surface } from './surface';

const RELEASES = join(FIXTURES, 'releases');

/** A later release may add keys and reword sentences, and another Node may round the last digit otherwise. */
function figuresOf(report) {
  const { stages, tasks, scores, average, forgetting, items } = report;
  const text = JSON.stringify({ stages, tasks, scores, average, forgetting, items });
  return JSON.parse(text, (_, value) => (typeof value === 'number' ? expect.closeTo(value, 8) : value));
}

const loadedStages = ({ provenance }) => provenance.stages.filter(({ seconds }) => seconds.loading > 0).length;

test('this version is frozen', () => {
  expect(readdirSync(RELEASES)).toContain(readJson(join(ROOT, 'package.json')).version);
});

describe.each(readdirSync(RELEASES))('what %s left', (version) => {
  const path = (name: string) => join(RELEASES, version, name);
  const textOf = (name: string) => readFileSync(path(name), 'utf8');
  const report = readJson(path('report.json'));

  test('its exports, flags and study fields are all still there', async () => {
    const now = await surface();
    expect(
      textOf('surface.txt')
        .split('\n')
        .filter((name) => !now.includes(name)),
    ).toEqual([]);
  });

  test('its result gives the same figures, under the same keys', async () => {
    const { stdout, stderr } = await ebbline(['report', path('result.json'), '--json']);
    expect(JSON.parse(stdout || 'null'), stderr).toMatchObject(figuresOf(report));
    expect(Object.keys(JSON.parse(stdout))).toEqual(expect.arrayContaining(Object.keys(report)));
  });

  test('its study runs from its response cache, with no model loaded', async () => {
    const [cache, hub] = [scratch(), await mockHub(join(FIXTURES, 'vision'))];
    onTestFinished(hub.close);
    cpSync(path('cache'), cache, { recursive: true });
    const env = { HF_ENDPOINT: hub.url, HF_HOME: scratch(), HF_HUB_CACHE: '' };
    const again = await runJson(path('study/study.json'), cache, [], env);
    expect(again).toMatchObject(figuresOf(report));
    expect([loadedStages(report), loadedStages(again)]).toEqual([3, 0]);
  });

  describeWith(['browser'], 'in the page', () => {
    test('its databases give the result, the images, the draft, the responses and the weights, with no Hub', async () => {
      const [site, context] = [await staticHost(join(ROOT, 'dist')), await launch()];
      onTestFinished(() => (site.close(), context.close()));
      const blank = await context.newPage();
      await blank.goto(`${site.url}/icon.svg`);
      await restoreDatabases(blank, textOf('databases.json'));
      await blank.close();
      const stored = readJson(path('page-result.json'));

      const page = await openAsIs(context, `${site.url}/#study`);
      await page.getByRole('link', { name: stored.study.title }).click();
      // Until the result is on show, the draft's alert about its images is.
      await button(page, 'Save result').waitFor();
      expect(await savedResult(page)).toMatchObject(stored);
      await button(page, 'Items').first().click();
      await page.getByRole('combobox', { name: 'Task' }).selectOption({ label: 'questions' });
      await page.getByLabel('Show').getByRole('button', { name: 'All' }).click();
      await page.getByAltText('plain.jpg').waitFor();

      // The page forgets dropped images, but not the data files.
      await toStudy(page);
      const more = write('more.jsonl', { question: 'Is this new?', choices: ['yes', 'no'], answer: 'A' });
      await drop(page, path('study/plain.jpg'), path('study/transparent.png'));
      await page.getByText('All 21 items are scored already').waitFor();
      const again = await runToEnd(page);
      expect([again.responses, loadedStages(again)]).toEqual([stored.responses, 0]);

      await toStudy(page);
      await drop(page, more);
      await page.getByLabel('Task more').waitFor();
      await page.getByText('The other 21 need no new work').waitFor();
      const extended = await runToEnd(page);
      expect(itemScores(extended).map((row) => row.slice(0, -1))).toEqual(itemScores(stored));
      expect(loadedStages(extended)).toBe(3);

      await page.goto(`${site.url}/${textOf('fragment.txt')}`);
      await page.getByText('no error bars').first().waitFor();
      await button(page, 'Save result').waitFor();
    });
  });
});
