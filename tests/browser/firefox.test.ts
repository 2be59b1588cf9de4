import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { runJson } from '../support/command';
import { openInFirefox } from '../support/browser/firefox';
import { firstVisit } from '../support/browser/first-visit';
import { assertTrainedAsInNode, SHORT_RUN } from '../support/browser/short-run';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';

describeWith(['firefox'], 'the page in Firefox', () => {
  test('on a static host it scores a study on all cores as the command line does, and reopens the result offline', async () => {
    const { page, shows, count, run, reloadOffline, hosted } = await firstVisit('#study', openInFirefox);
    const { stages, tasks, ...settings } = readJson(join(FIXTURES, 'tiny.study.json'));
    const study = write('study.json', {
      ...settings,
      stages: stages.map((stage) => ({ ...stage, model: hosted(stage.model) })),
      tasks: tasks.map((task) => ({ ...task, data: hosted(task.data) })),
    });
    await shows('Drop your fine-tune here');
    const result = await run('60 items to score, on the processor', study);
    assertParity(itemScores(result), (await runJson(study, scratch())).items);
    const threads = Math.min(8, await page.evaluate('navigator.hardwareConcurrency'));
    expect(result.provenance.stages[0].devices).toMatchObject([
      { kind: 'wasm', detail: expect.stringContaining(`${threads} thread`) },
    ]);

    await count('figure svg').toBeGreaterThan(0);
    await reloadOffline();
    await count('figure svg').toBeGreaterThan(0);
    expect(await page.save('Save result')).toEqual(result);
    expect(await page.faults()).toEqual([]);
  });

  test('the playground trains as it does in Node', async () => {
    const { page, shows, train } = await firstVisit(SHORT_RUN, openInFirefox);
    await shows('Step 0 of');
    await assertTrainedAsInNode(await train());
    expect(await page.faults()).toEqual([]);

    // The list is empty because nothing went wrong, and not because the console cannot be read.
    await page.evaluate(
      `void document.body.appendChild(Object.assign(document.createElement('script'), { text: '1' }))`,
    );
    await expect.poll(page.faults).toContainEqual(expect.stringContaining('Content-Security-Policy'));
  });
});
