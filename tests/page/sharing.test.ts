/** Nothing that the page offers for sharing holds a key or the user's folders. */
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { answersIn, checkpoint, file, imageSet, newBrowser, openTab } from '../support/tab';
import { nodeFiles } from '../../src/cli/node-platform';
import { localServer } from '../../src/cli/server/server';
import { TEXT_EXPORTS } from '../../src/report/exports/files';
import { openFragment } from '../../src/report/exports/links';
import { emptyStudy } from '../../src/study/edit';
import { scratch } from '../support/paths';
import { write } from '../support/studies';
import { listen } from '../support/web';

const ROWS = 'question,answer\nOne?,x\nTwo?,x';
const FOLDERS = [...checkpoint('/one/model', 1), ...checkpoint('/two/model', 2), ...imageSet('set', 'a')];

beforeEach(newBrowser);

/** A study with absolute paths and a signed address, as `ebbline` serves it. */
async function serve(title = 'Mine') {
  const home = scratch();
  for (const { path, file } of FOLDERS) {
    mkdirSync(dirname(home + path), { recursive: true });
    write(path, new Uint8Array(await file.arrayBuffer()), home);
  }
  const host = await listen(({ url }, response) =>
    response.writeHead(url.includes('sig=SECRET') ? 200 : 403).end(ROWS),
  );
  const study = {
    ...emptyStudy(),
    title,
    stages: ['one', 'two'].map((name) => ({ name, model: join(home, name, 'model'), learned: [] })),
    tasks: [
      { name: 'signed', benchmark: 'question_answer', data: `${host.url}/rows.csv?sig=SECRET` },
      { name: 'seen', benchmark: 'question_answer', data: join(home, 'set/questions.csv') },
    ],
  };
  const server = localServer(scratch(), { study, ...nodeFiles(home, scratch()) }).listen(0, '127.0.0.1');
  onTestFinished(() => void (server.close(), host.close()));
  await once(server, 'listening');
  vi.stubGlobal('location', { origin: `http://localhost:${server.address().port}` });
  return { home, study, address: `${host.url}/rows.csv`, tab: await openTab(true) };
}

test('no export, link or view has them, and the study and its result still do', async () => {
  const { home, study, address, tab } = await serve();
  const { id, view } = await tab.run();
  const link = await tab.drafts.link();
  const shared = {
    ...Object.fromEntries(
      await Promise.all(
        Object.keys(TEXT_EXPORTS).map(async (name) => [name, await (await tab.results.exportFile(id, name)).text()]),
      ),
    ),
    view: JSON.stringify(view),
    reopened: JSON.stringify(await (await openTab(true)).results.view(id)),
    matrix: JSON.stringify(await openFragment(await tab.results.fragmentOf(id))),
    study: JSON.stringify(await openFragment(link.fragment)),
  };
  expect(Object.keys(shared).filter((name) => shared[name].includes('SECRET') || shared[name].includes(home))).toEqual(
    [],
  );
  expect(link.locked).toEqual([address]);
  await tab.drafts.startOver(emptyStudy());
  expect(await (await openTab(true)).drafts.openStudyOf(id)).toEqual(study);
});

test('a shared unfinished result goes on in another browser, once its files are dropped', async () => {
  const { tab: sender } = await serve();
  const saved = await sender.results.exportFile((await sender.run(3)).id, 'result.json');
  newBrowser();
  const tab = await openTab();
  const { id, report } = (await tab.drop([{ path: 'result.json', file: saved }])).result;
  expect(report.isComplete).toBe(false);
  await tab.drafts.openStudyOf(id);
  expect(await tab.drop([...FOLDERS, file('rows.csv', ROWS)])).toMatchObject({ isOtherStudy: false });
  expect(await tab.preview()).toMatchObject({ needs: [], changed: [], plan: { items: 8 } });
  expect(answersIn(await tab.run())[1]).toEqual(['2 saw nothing, 2 saw nothing', '2 saw a1, 2 saw a2']);
  expect(await tab.results.list()).toMatchObject([{ isComplete: true }]);
});

test('an edited study is set aside when another is served, and can be taken up again', async () => {
  const { tab: first } = await serve();
  await first.drafts.save({ ...first.study(), title: 'Edited' });
  const { tab } = await serve('Other');
  expect([tab.study().title, await tab.setAside()]).toEqual(['Other', ['Edited']]);
  await tab.drafts.reopen((await tab.drafts.earlier())[0].key);
  expect((await openTab(true)).study().title).toBe('Edited');
});
