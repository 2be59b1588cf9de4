import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { answersIn, checkpoint, engine, file, imageSet, newBrowser, openTab, table } from '../support/tab';
import { addTask, emptyStudy, setLearned } from '../../src/study/edit';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { dropOf } from '../support/models/trainer-folders';
import { listen } from '../support/web';

beforeEach(newBrowser);

async function builtTab(set = imageSet('a')) {
  const tab = await openTab();
  for (const files of [checkpoint('/base', 0), checkpoint('/tuned', 1), set]) await tab.drop(files);
  return tab;
}

describe('a result', () => {
  test('is not replaced by a run on other images', async () => {
    const tab = await builtTab();
    const first = await tab.run();
    await tab.drop(imageSet('a', 'b'));
    await tab.run();
    expect(answersIn(await tab.results.whole(first.id))[0]).toEqual(['0 saw a1, 0 saw a2']);
    expect(await tab.stored()).toHaveLength(2);
  });

  test('stays one entry through a stop, a reload and a second run', async () => {
    await (await builtTab()).run(1);
    const tab = await builtTab();
    await tab.run();
    await tab.run();
    expect(await tab.results.list()).toMatchObject([{ isComplete: true }]);
  });

  test.each([
    ['the same responses', '', 1],
    ['other responses', '!', 2],
  ])('whose responses were freed outlives a run that gives %s', async (_, suffix, entries) => {
    const tab = await builtTab();
    const first = await tab.run();
    await tab.worker.free((await tab.worker.stored()).filter(({ kind }) => kind === 'responses'));
    engine.suffix = suffix;
    await tab.run(1);
    expect((await tab.results.whole(first.id)).responses).toEqual(first.responses);
    await tab.run();
    expect((await tab.results.whole(first.id)).responses).toEqual(first.responses);
    expect((await tab.results.list()).filter(({ isComplete }) => isComplete)).toHaveLength(entries);
  });

  test('that was made with other prompts is not replaced by a run of its study', async () => {
    const tab = await builtTab();
    const { id, view: _, ...result } = await tab.run();
    await tab.results.delete(id);
    const older = JSON.parse(JSON.stringify(result).replaceAll('What?', 'Question: What?'));
    const taken = (await tab.drop([file('result.json', older)])).result.id;
    await tab.drafts.openStudyOf(taken);
    expect((await tab.run()).id).not.toBe(taken);
    expect(await tab.results.whole(taken)).toEqual(older);
  });
});

describe('a draft', () => {
  test.each([
    ['predictions', (tab) => tab.drop(dropOf(predictionsFolder(THREE_BY_THREE)))],
    ["a result's study", (tab, id) => tab.drafts.openStudyOf(id)],
    ['a new study', (tab) => tab.drafts.startOver(emptyStudy())],
    [
      'a dropped study',
      (tab) =>
        tab.drop([
          file('study.json', { stages: [{ name: 's', model: './s' }], tasks: [{ name: 't', benchmark: 'mmlu' }] }),
        ]),
    ],
  ])('that gives way to %s comes back with its files', async (_, replace) => {
    const tab = await builtTab();
    const { id } = await tab.run();
    await tab.drop(imageSet('a', 'b'));
    const draft = await tab.drafts.save({ ...tab.study(), title: 'Mine' });
    await replace(tab, id);
    expect(await (await openTab()).setAside()).toEqual(['Mine']);
    expect(await tab.drafts.reopen((await tab.drafts.earlier())[0].key)).toEqual(draft);
    expect(answersIn(await tab.run())[1]).toEqual(['1 saw b1, 1 saw b2']);
    expect(await tab.setAside()).not.toContain('Mine');
  });

  test("does not lend its files to a result's study that has the same paths", async () => {
    const { id } = await (await builtTab()).run();
    const tab = await openTab();
    await tab.drafts.startOver(emptyStudy());
    for (const files of [checkpoint('/base', 0), checkpoint('/tuned', 1), imageSet('a', 'other')])
      await tab.drop(files);
    await tab.drafts.openStudyOf(id);
    expect((await tab.preview()).fault).toContain('none of its images was found');
  });

  test('that a full store cannot take is set aside at the next save', async () => {
    const tab = await builtTab();
    const { put } = IDBObjectStore.prototype;
    vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementationOnce(function (...order) {
      queueMicrotask(() => this.transaction._abort('QuotaExceededError'));
      return put.apply(this, order);
    });
    await expect(tab.drafts.startOver(emptyStudy())).rejects.toThrow('unsaved');
    await tab.drafts.save({ ...tab.study(), title: 'Next' });
    expect(await (await openTab()).setAside()).toEqual(['base → tuned']);
  });
});

describe('another kind of study, and back', () => {
  const TRANSFER = { transfer: { source: 'en', target: 'de' }, isOffline: false };
  const stages = ['a', 'b', 'c'].map((name) => ({ name, model: `./${name}`, learned: [] }));
  const bare = { ...emptyStudy(), stages };
  const own = [
    { name: 'mine', benchmark: 'arc_challenge', language: 'de' },
    { name: 'quiz', benchmark: 'mmlu' },
  ].reduce(addTask, bare);

  test.each([
    ['no tasks', bare],
    ['a task that the kind brings too', own],
    [
      'its own ticks, and a limit that the kind brings too',
      { ...setLearned(setLearned(own, 0, 'quiz', false), 2, 'quiz', true), limit: 100 },
    ],
  ])('leaves a study with %s as it was, also over a reload', async (_, study) => {
    for (const kinds of [
      [TRANSFER],
      [{ setting: 'untuned' }],
      [{ setting: 'joint' }, TRANSFER, { ...TRANSFER, isOffline: true }],
    ]) {
      const tab = await openTab();
      await tab.drafts.startOver(study);
      for (const kind of kinds) await tab.drafts.changeKind(kind);
      expect(await (await openTab()).drafts.changeKind(undefined)).toEqual(study);
    }
  });

  test('keeps what the user changed meanwhile', async () => {
    const { drafts } = await openTab();
    await drafts.startOver(own);
    await drafts.save({ ...setLearned(await drafts.changeKind(TRANSFER), 1, 'quiz', true), limit: 7 });
    expect(await drafts.changeKind(undefined)).toEqual({ ...setLearned(own, 1, 'quiz', true), limit: 7 });
  });
});

test('a run that waits for a host while it starts can be stopped', async () => {
  const tab = await builtTab([table('/a/q.csv')]);
  const host = await listen(() => tab.worker.stop());
  onTestFinished(host.close);
  await tab.drafts.save({ ...tab.study(), tasks: [{ ...tab.study().tasks[0], data: `${host.url}/q.csv` }] });
  expect(await tab.worker.run(() => {})).toBeUndefined();
  expect(await tab.results.list()).toEqual([]);
});

test('two drafts whose folders have the same names and other weights are both kept', async () => {
  const tab = await openTab();
  for (const weights of [1, 2]) {
    for (const files of [checkpoint('/base', 0), checkpoint('/tuned', weights), imageSet('a')]) await tab.drop(files);
    await tab.drafts.startOver(emptyStudy());
  }
  expect(await tab.drafts.earlier()).toHaveLength(2);
});

test.each([
  ['a task named "scores"', [{ name: 'scores', benchmark: 'mmlu' }]],
  [
    '30 tasks before its stages',
    Array.from({ length: 30 }, (_, i) => ({ name: `task${i}`, benchmark: 'multiple_choice', data: `./q${i}.jsonl` })),
  ],
])('a study file with %s opens as a study', async (_, tasks) => {
  const tab = await openTab();
  await tab.drafts.drop([file('study.json', { tasks, stages: [{ name: 's', model: './s' }] })]);
  expect(tab.study().tasks).toHaveLength(tasks.length);
});
