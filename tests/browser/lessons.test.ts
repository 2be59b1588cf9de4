import { expect, onTestFinished, test } from 'vitest';
import { mean, range } from '../../src/common/numbers';
import { itemScores } from '../../src/result/scores';
import { reportOf } from '../../src/report/report-of';
import { button, launchWatched, openAsIs, pageFaults, savedResult, toPart, toStudy } from '../support/browser/chromium';
import { expectPicturesAnswers, recorded } from '../support/lessons';
import { describeWith } from '../support/needs';
import { goOffline, pagesHost, saveData } from '../support/browser/pages-host';
import { IS_WHOLE } from '../support/paths';
import { readJson } from '../support/studies';
import { visit } from '../support/browser/visit';

const HEAVY = /\.wasm|\.safetensors/;

/** A first visit to a static host, on a metered link. `elsewhere` ends it, and gives what the page asked of any other. */
async function arrive(ending = '') {
  const [host, { context, requests }] = [await pagesHost(), await launchWatched()];
  onTestFinished(() => context.close().finally(host.close));
  await saveData(context);
  const elsewhere = async () => (await requests()).filter((url) => !url.startsWith(host.url));
  return { host, elsewhere, asked: host.asked, page: await openAsIs(context, host.url + ending) };
}

/** Returns the result of the run. */
async function reproduce(page) {
  await turnTo(page, 'Run');
  await button(page, 'Run it on this machine').or(button(page, 'Resume')).click();
  await page.getByText('The numbers came out the same').waitFor({ timeout: 500_000 });
  await page.getByRole('link', { name: 'Open this run’s report' }).click();
  return savedResult(page);
}

/** Deletes one model's responses, so that the next run must fetch its weights and compute them again. */
async function forgetOneStage() {
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await done(indexedDB.open('ebbline'));
  const transaction = database.transaction('responses', 'readwrite');
  const store = transaction.objectStore('responses');
  const [[model]] = await done(store.getAllKeys(null, 1));
  store.delete(IDBKeyRange.bound([model], [model, []]));
  await new Promise((resolve) => (transaction.oncomplete = resolve));
  database.close();
}

const steps = (page) => page.getByRole('navigation', { name: 'Steps of the lesson' }).getByRole('link');
const turnTo = (page, label: string) => steps(page).filter({ hasText: label }).click();
const isOnScreen = (target) =>
  target.evaluate((node) => {
    const { right, bottom } = node.getBoundingClientRect();
    return right <= innerWidth - 16 && bottom <= innerHeight;
  });
const drawn = (page) => page.getByRole('figure').getByRole('img').first().waitFor();

describeWith(['browser'], 'the lessons in Chromium', () => {
  test('from a sub-path with no special headers, one click reproduces pictures on all cores, and again offline', async () => {
    const { page, host, asked, elsewhere } = await arrive();
    await page.getByRole('link', { name: 'Watch a model forget' }).click();
    const threads = Math.min(8, await page.evaluate('navigator.hardwareConcurrency'));

    async function expectComputedOnAllCores(stages) {
      const started = new Date().toISOString();
      const result = await reproduce(page);
      expectPicturesAnswers(itemScores(result));
      expect(result.savedAt > started).toBe(true);
      for (const { devices } of result.provenance.stages)
        expect(devices).toMatchObject([{ kind: 'wasm', detail: expect.stringContaining(`${threads} thread`) }]);
      expect(result.provenance.stages.filter(({ seconds }) => seconds?.loading > 0).length).toEqual(stages);
    }
    // Each stop is followed by a reload. The run goes on in one stored result, from the share that it had reached.
    const progress = page.locator('.card', { hasText: /^\s*(Loading|Scoring) / }).getByRole('progressbar');
    const percent = () => progress.evaluate((bar) => 100 * bar.value);
    await turnTo(page, 'Run');
    await button(page, 'Run it on this machine').click();
    for (const share of [5, 12]) {
      await expect.poll(percent, { timeout: 120_000 }).toBeGreaterThan(share);
      await button(page, 'Stop').click();
      await button(page, 'Resume').waitFor();
      await page.reload();
      await page.getByText(/not finished\. [1-9][\d,]+ of 14,880 items are scored/).waitFor();
      if (share > 5) break;
      await button(page, 'Resume').click();
      expect(await percent()).toBeGreaterThan(share / 2);
    }
    await expectComputedOnAllCores(expect.toSatisfy((stages) => stages > 15));
    expect(host.bytes()).toBeLessThan(15e6);
    expect(asked(/\.wasm|transformers|languages\//)).toEqual([]);
    await toStudy(page);
    await page.getByText('Drop your fine-tune here').waitFor();
    expect(await page.getByRole('region', { name: 'Earlier results' }).getByRole('listitem').count()).toBe(1);

    await page.getByRole('link', { name: 'Learn', exact: true }).click();
    await goOffline(page, host);
    await page.evaluate(forgetOneStage);
    await page.reload();
    await expectComputedOnAllCores(1);
    expect(await elsewhere()).toEqual([]);
  }, 1_200_000);

  test.each([
    ['pictures', 'light', 1200],
    ['languages', 'dark', 375],
  ])('every step of %s works from the recording, in %s at %i pixels', async (lesson, colorScheme, width) => {
    const { page, asked, elsewhere } = await arrive(`#lesson/${lesson}`);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const titles = [];
    for (const link of await steps(page).all()) {
      await link.click();
      await link.and(page.locator('[aria-current=step]')).waitFor();
      titles.push(await page.locator('#step').innerText());
      if (page.url().endsWith('/items'))
        await page
          .getByLabel(/^Item \d|^Item [a-z]/)
          .first()
          .waitFor();
      if (page.url().endsWith('/report')) await drawn(page);
      expect(await pageFaults(page), page.url()).toEqual([]);
    }
    expect(new Set(titles).size).toBe(titles.length);
    expect(titles.at(-1)).toBe('Now try your own checkpoints');
    expect([...asked(HEAVY), ...(await elsewhere())]).toEqual([]);
  });

  test('a student follows a link, predicts, builds F_t, sees forgotten scenes and asks a question', async () => {
    const page = await visit([], '#lesson/pictures');
    const recording = recorded('pictures');
    const { stages } = recording.study;
    await button(page, 'Within 5 points of its best').waitFor();
    expect([await page.getByRole('figure').count(), await page.locator('main').innerText()]).toEqual([
      0,
      expect.not.stringContaining('51.0'),
    ]);
    await page.setViewportSize({ width: 390, height: 760 });
    await button(page, 'Within 5 points of its best').click();
    await page.getByText('Not in this run.').waitFor();
    await drawn(page);

    await turnTo(page, 'and F');
    await expect.poll(() => isOnScreen(page.getByRole('columnheader', { name: 'spatial' }))).toBe(true);
    await page.getByTitle('Pick this score').first().click();
    await page.getByText('takes the last row alone').waitFor();
    for (const name of [...Array(5).fill('Show me one'), 'Go on to Fₜ', ...Array(4).fill('Show me one')])
      await button(page, name).click();
    const forgetting = reportOf(recording).forgetting[stages.findIndex(({ name }) => name === 'sequential: spatial')];
    await page.getByText(`÷ 4 = ${forgetting.toFixed(1)}`).waitFor();

    await toStudy(page);
    await page.getByText('Drop your fine-tune here').waitFor();
    await page.goBack();
    await page.getByText(`÷ 4 = ${forgetting.toFixed(1)}`).waitFor();

    await turnTo(page, 'Matrix');
    await page.getByText('Scroll sideways for more columns').waitFor();
    await turnTo(page, 'Items');
    await expect.poll(() => isOnScreen(page.getByText(/^After · /))).toBe(true);
    await page.getByLabel('Task').selectOption({ label: 'captions' });
    await expect.poll(() => page.locator('[aria-pressed=true]').innerText()).toMatch(/^Forgotten (3[5-9]|40)$/);
    await expect
      .poll(() =>
        page
          .getByAltText('The item’s image')
          .first()
          .evaluate((i) => i.naturalWidth),
      )
      .toBe(144);

    // One of the lesson's own items, so that the answers are known.
    await turnTo(page, 'Ask');
    await page
      .getByText(/This runs the models\. .*\sMB of weights from this site. A GPU needs a runtime of \d/)
      .waitFor();
    await page.getByLabel('Your question').fill('What color is the sign?');
    await page.getByText('“color” is not a word of this lesson, so the model may not know it. Try “colour”.').waitFor();
    await page.getByAltText('Scene 4').click();
    await page.getByLabel('Your question').fill(recording.tasks[3].items[2].question);
    await button(page, 'Put it to every stage').click();
    await button(page, 'Stop').waitFor();
    await button(page, 'Stop').waitFor({ state: 'hidden', timeout: 300_000 });
    const rows = page.getByLabel('Answers of every stage').getByRole('listitem');
    const answers = (await rows.first().getByRole('paragraph').allInnerTexts()).map(
      (text) => text.split('\n')[1].split(' ')[0],
    );
    const expected = itemScores(recording).map((tasks) => tasks[3][2].text.trim().split(' ')[0]);
    expect(answers).toEqual(expected.slice(0, 6));
    await page.getByAltText('Scene 1').click();
    expect(await rows.count()).toBe(0);
  });

  test("a recording's other peak rule ends with its view, and its study sets a draft aside", async () => {
    const { page } = await arrive('#lesson/pictures/report');
    const savedPeak = async () => (await savedResult(page)).study.peak;
    await toPart(page, 'Details');
    await page.getByLabel('Peak for forgetting').selectOption({ index: 1 });
    expect(await savedPeak()).not.toBe('all-earlier');
    await button(page, 'Four methods').click();
    await button(page, 'Sequential tuning').click();
    expect(await savedPeak()).toBe('all-earlier');

    await button(page, 'Edit this study').click();
    await page.getByLabel('Stage stage 5 (spatial)').waitFor();
    await page.goto(page.url().replace('#study', '#lesson/languages/report'));
    await button(page, 'Bulgarian').waitFor();
    await button(page, 'Edit this study').click();
    await button(page, 'Go back to it').click();
    await page.getByLabel('Stage stage 5 (spatial)').waitFor();
  });

  test("languages opens as a study to edit, with the paper's benchmarks and shots", async () => {
    const { page, asked } = await arrive('#lesson/languages/benchmarks');
    const shots = await page
      .getByRole('row', { name: /^GSM8K/ })
      .getByRole('cell')
      .allInnerTexts();
    expect(shots).toEqual(['8', '5', '8']);
    await page.getByRole('button', { name: /^Open the study: Three ways/ }).click();
    await page.getByLabel('Task mmlu-bg').waitFor();
    await page.reload();
    await page.getByLabel('Task quiz-bg').waitFor();
    expect(asked(/\.wasm|\.safetensors/)).toEqual([]);
  });
});

describeWith(['browser', 'hub'], 'the languages lesson on its real model in Chromium', () => {
  test('Ask gives the recorded perplexities of a passage, and Run the recorded scores', async () => {
    const [page, recording] = [await visit([], '#lesson/languages/ask'), recorded('languages')];
    const expected = itemScores(recording);
    // The start of a passage has the log-probabilities that the recording holds for the whole.
    const recordedText = (stage: number) => recording.responses[stage][0][0][0].texts[0];
    const sentence = recording.tasks[0].items[0].requests[0].text.slice(0, recordedText(0).offsets[12]);
    const perplexityAt = (stage: number) => Math.exp(-mean(recordedText(stage).logProbs.slice(0, 12)));
    const stages = IS_WHOLE ? expected.length : 2;
    await page.getByLabel('Your sentence').fill(sentence);
    await button(page, 'Put it to every stage').click();
    const figures = page.getByLabel('Answers of every stage').getByText(/^perplexity \d/);
    await figures.nth(stages - 1).waitFor({ timeout: 600_000 });
    const shown = (await figures.allInnerTexts()).slice(0, stages).map((text) => Number(text.split(' ')[1]));
    expect(shown).toEqual(range(stages).map((stage) => expect.closeTo(perplexityAt(stage), 1)));
    if (!IS_WHOLE) await button(page, 'Stop').click();

    await turnTo(page, 'Run');
    await button(page, 'Run it on this machine').click();
    await turnTo(page, 'Ask');
    await page.getByText('The run is using the models').waitFor();
    if (IS_WHOLE) return page.getByText('The numbers came out the same').waitFor({ timeout: 3_000_000 });
    await page.getByText('Scoring base on passages-bg').waitFor({ timeout: 300_000 });
    await button(page, 'Stop').click();
    await toStudy(page);
    await page.getByRole('region', { name: 'Earlier results' }).getByRole('link').click();
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save result').click()]);
    const scored = itemScores(readJson(await download.path()))[0][0];
    expect(scored.filter(Boolean).length).toBeGreaterThan(4);
    for (const [item, own] of scored.entries())
      if (own) expect(own.score / expected[0][0][item].score).toBeCloseTo(1, 3);
  }, 3_600_000);
});
