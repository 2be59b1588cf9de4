import { expect, onTestFinished, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { reportOf } from '../../src/report/report-of';
import { button, launchWatched, openAsIs, savedResult, seriousFaults, toStudy } from '../support/browser/chromium';
import { expectPicturesAnswers, recorded } from '../support/lessons';
import { describeWith } from '../support/needs';
import { goOffline, pagesHost } from '../support/browser/pages-host';
import { visit } from '../support/browser/visit';

const HEAVY = /\.wasm|\.safetensors|engine\.worker/;

/** A first visit to a static host. `elsewhere` ends it, and gives what the page asked of any other. */
async function arrive(ending = '') {
  const [host, { context, requests }] = [await pagesHost(), await launchWatched()];
  onTestFinished(() => context.close().finally(host.close));
  const elsewhere = async () => (await requests()).filter((url) => !url.startsWith(host.url));
  return { host, elsewhere, asked: host.asked, page: await openAsIs(context, host.url + ending) };
}

/** Returns the result of the run. */
async function reproduce(page) {
  await button(page, 'Run it on this machine').click();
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
const drawn = (page) => page.getByRole('figure').getByRole('img').first().waitFor();

describeWith(['browser'], 'the lessons in Chromium', () => {
  test('from a sub-path with no special headers, one click reproduces pictures on all cores, and again offline', async () => {
    const { page, host, asked, elsewhere } = await arrive();
    await drawn(page);
    expect(await page.getByLabel('Verdicts').innerText()).toMatch(/^▼\s*Forgotten/);
    expect(host.bytes()).toBeLessThan(620e3);
    const threads = Math.min(8, await page.evaluate('navigator.hardwareConcurrency'));

    async function expectComputedOnAllCores(stages: number) {
      const started = new Date().toISOString();
      const result = await reproduce(page);
      expectPicturesAnswers(itemScores(result));
      expect(result.savedAt > started).toBe(true);
      for (const { devices } of result.provenance.stages)
        expect(devices).toMatchObject([{ kind: 'wasm', detail: expect.stringContaining(`${threads} thread`) }]);
      expect(result.provenance.stages.filter(({ seconds }) => seconds?.loading > 0)).toHaveLength(stages);
    }
    await expectComputedOnAllCores(recorded('pictures').study.stages.length);
    expect(host.bytes()).toBeLessThan(15e6);
    expect(asked(/\.wasm|transformers|languages\//)).toEqual([]);
    await toStudy(page);
    await page.getByText('Add two or more stages').waitFor();

    await page.getByRole('link', { name: 'Lesson: pictures' }).click();
    await goOffline(page, host);
    await page.evaluate(forgetOneStage);
    await page.reload();
    await drawn(page);
    await expectComputedOnAllCores(1);
    expect(await elsewhere()).toEqual([]);
  }, 1_200_000);

  test.each([
    ['pictures', 'light', 1200],
    ['languages', 'dark', 375],
  ])('every step of %s works from the recording, in %s at %i pixels', async (lesson, colorScheme, width) => {
    const { page, host, asked, elsewhere } = await arrive(`#lesson/${lesson}`);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await drawn(page);
    expect(host.bytes()).toBeLessThan(620e3);
    const titles = [];
    for (const link of (await steps(page).all()).slice(1)) {
      await link.click();
      await link.and(page.locator('[aria-current=step]')).waitFor();
      titles.push(await page.locator('#step').innerText());
      if (page.url().endsWith('/items'))
        await page
          .getByLabel(/^Item \d|^Item [a-z]/)
          .first()
          .waitFor();
      expect(await seriousFaults(page), page.url()).toEqual([]);
    }
    expect(new Set(titles).size).toBe(titles.length);
    expect(titles.at(-1)).toBe('Now try your own checkpoints');
    expect([...asked(HEAVY), ...(await elsewhere())]).toEqual([]);
  });

  test('a student follows a link, predicts, builds F_t, sees forgotten scenes and asks a question', async () => {
    const page = await visit([], '#lesson/pictures/predict');
    const recording = recorded('pictures');
    const { stages } = recording.study;
    await button(page, 'Within 5 points of its best').waitFor();
    expect(await page.getByRole('figure').count()).toBe(0);
    await button(page, 'Within 5 points of its best').click();
    await page.getByText('Not in this run.').waitFor();
    await drawn(page);

    await turnTo(page, 'and F');
    await page.getByTitle('Pick this score').first().click();
    await page.getByText('takes the last row alone').waitFor();
    for (const name of [...Array(5).fill('Show me one'), 'Go on to Fₜ', ...Array(4).fill('Show me one')])
      await button(page, name).click();
    const forgetting = reportOf(recording).forgetting[stages.findIndex(({ name }) => name === 'sequential: spatial')];
    await page.getByText(`÷ 4 = ${forgetting.toFixed(1)}`).waitFor();

    await turnTo(page, 'Items');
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
    await page.getByAltText('Scene 2').click();
    await page.getByLabel('Your question').fill(recording.tasks[2].items[1].question);
    await button(page, 'Put it to every stage').click();
    await button(page, 'Stop').waitFor();
    await button(page, 'Stop').waitFor({ state: 'hidden', timeout: 300_000 });
    const row = page.getByLabel('Answers of every stage').getByRole('row').first();
    const answers = (await row.getByRole('cell').allInnerTexts()).map((text) => text.split('\n')[1].split(' ')[0]);
    const expected = itemScores(recording).map((tasks) => tasks[2][1].text.trim().split(' ')[0]);
    expect(answers).toEqual(expected.slice(0, 6));
  });

  test("a recording's other peak rule ends with its view, and its study sets a draft aside", async () => {
    const { page } = await arrive('#lesson/pictures');
    const savedPeak = async () => (await savedResult(page)).study.peak;
    await button(page, 'Details').click();
    await page.getByLabel('Peak for forgetting').selectOption({ index: 1 });
    expect(await savedPeak()).not.toBe('all-earlier');
    await button(page, 'Four methods').click();
    await button(page, 'Sequential tuning').click();
    expect(await savedPeak()).toBe('all-earlier');

    await button(page, 'Edit this study').click();
    await page.getByLabel('Stage stage 5 (spatial)').waitFor();
    await page.getByRole('link', { name: 'Lesson: languages' }).click();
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
