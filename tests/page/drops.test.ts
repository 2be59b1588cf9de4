import { beforeEach, describe, expect, test } from 'vitest';
import { answersIn, checkpoint, file, imageSet, newBrowser, openTab, pictures, table } from '../support/tab';
import { changeTask, removeStage } from '../../src/study/edit';
import { predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { dropOf } from '../support/models/trainer-folders';

beforeEach(newBrowser);

const BASE = checkpoint('/base', 0);
const names = ({ stages }) => stages.map(({ name }) => name);

async function tabWith(...drops) {
  const tab = await openTab();
  for (const files of drops) await tab.drop(files);
  return tab;
}

const seen = async (tab) => answersIn(await tab.run())[0].map((cell) => cell.replaceAll('0 saw ', ''));

describe('an image is only the one that its path names', () => {
  test("after a restart, one folder does not stand in for another's", async () => {
    expect(await seen(await tabWith(BASE, imageSet('a'), imageSet('b')))).toEqual(['a1, a2', 'b1, b2']);
    const tab = await tabWith(BASE, imageSet('a'));
    expect((await tab.preview()).fault).toContain('there is no image at ./b/images/1.png');
    await expect(tab.drop(pictures('/images', 'c'))).rejects.toThrow(
      './a/images/1.png and ./b/images/1.png all end so',
    );
    await tab.drop(imageSet('b'));
    expect(await seen(tab)).toEqual(['a1, a2', 'b1, b2']);
  });

  const lacking = [table('/b/questions.csv'), ...pictures('/b/images', 'b', 1)];
  const study = {
    stages: [{ name: 'base', model: './base' }],
    tasks: [{ name: 'q', benchmark: 'question_answer', data: './questions.csv' }],
  };
  test.each([
    ['one that a folder lacks is missing', [imageSet('a'), lacking], ['a1, a2', 'b1, failure']],
    ['a folder that comes again keeps none of its old images', [imageSet('b', 'old'), lacking], ['b1, failure']],
    ['images may come before their table', [pictures('/images', 'a'), [table('questions.csv')]], ['a1, a2']],
    ['images may come after it', [[table('/a/questions.csv')], pictures('/images', 'a')], ['a1, a2']],
    ['a mended table keeps them', [imageSet('a'), [table('/a/questions.csv', 'Who?')]], ['a1, a2']],
    [
      'two folders of one name keep their own',
      [imageSet('set', 'a'), [table('/set/more.csv'), ...pictures('/set/images', 'b')]],
      ['a1, a2', 'b1, b2'],
    ],
    [
      'two loose tables keep their own, also when one comes again',
      [
        ['one', 'a'],
        ['two', 'b'],
        ['two', 'c'],
      ].map(([name, label]) => [table(`${name}.csv`), ...pictures('/images', label)]),
      ['a1, a2', 'c1, c2'],
    ],
    [
      'a new task names the one folder that has its images',
      [[table('/set/rows/q.csv', 'What?', ['1.png', '2.png']), ...pictures('/set/val', 'a')]],
      ['a1, a2'],
    ],
    [
      "a project's paths start at its study",
      [
        [
          file('/p/study.json', study),
          ...checkpoint('/p/base', 0),
          table('/p/questions.csv'),
          ...pictures('/p/images', 'a', 1),
          ...pictures('/p/old/images', 'old'),
        ],
      ],
      ['a1, failure'],
    ],
    [
      "a row's folder counts, where the name alone is there",
      [[table('/a/q.csv', 'What?', ['images/1.png', 'cats/2.png']), ...pictures('/a/images', 'a')]],
      ['a1, failure'],
    ],
    [
      "another machine's path is found by its name, unless two rows share that",
      [[table('/a/q.csv', 'What?', ['/data/1.png', '/cats/2.png', '/dogs/2.png']), ...pictures('/a/images', 'a')]],
      ['a1, failure, failure'],
    ],
  ])('%s', async (_, drops, expected) => {
    const tab = await tabWith(BASE);
    for (const files of drops) await tab.drafts.drop(files);
    expect(await seen(tab)).toEqual(expected);
  });

  test("a folder that comes again after a run is not filled up with that run's images", async () => {
    const tab = await tabWith(BASE, imageSet('b', 'old'));
    await tab.run();
    await tab.drop(lacking);
    expect(await seen(tab)).toEqual(['b1, failure']);
  });

  test('a folder that is chosen for a task serves it under any name', async () => {
    const tab = await tabWith(BASE, [table('/a/q.csv', 'What?', ['1.png', '2.png'])], pictures('/val', 'a'));
    expect((await tab.preview()).remedy).toEqual({ imagesOf: 'q' });
    await tab.drafts.save(changeTask(tab.study(), 0, { images: './val-2' }));
    await tab.drop(pictures('/val', 'b'), { need: { reference: './val-2', kind: 'images' } });
    expect(await seen(tab)).toEqual(['b1, b2']);
  });

  test('a stopped run knows its images under another folder name, and tells other images from them', async () => {
    await (await tabWith(BASE, imageSet('a'))).run(1);
    const other = await tabWith(BASE, imageSet('a', 'other'));
    expect((await other.preview()).changed).toEqual(['An image of ./a/questions.csv']);
    const renamed = await tabWith(BASE, imageSet('copy', 'a'));
    expect([(await renamed.preview()).changed, await seen(renamed)]).toEqual([[], ['a1, a2']]);
  });

  test("another project with the same study does not get the first one's files", async () => {
    const project = (top: string) => [
      file(`${top}/study.json`, study),
      table(`${top}/questions.csv`),
      ...pictures(`${top}/images`, 'a'),
    ];
    const tab = await tabWith([...project('/p'), ...checkpoint('/p/base', 0)], project('/q'));
    expect((await tab.preview()).needs).toEqual([{ reference: './base', kind: 'folder' }]);
  });
});

describe("a trainer's folder that is dropped again after a restart", () => {
  const run = (top: string, ...steps: number[]) =>
    steps.flatMap((step) => checkpoint(`${top}/checkpoint-${step}`, step));

  test.each(['/run', '/renamed'])('gives its new checkpoint, as %s', async (top) => {
    const { id } = await (await tabWith(run('/run', 1, 2), imageSet('a'))).run();
    const tab = await openTab();
    await tab.drop(run(top, 1, 2, 3), { result: id });
    await tab.drop(imageSet('a'));
    const { items, itemsLeft } = (await tab.preview()).plan;
    expect(itemsLeft).toBe(items / 3);
    expect(answersIn(await tab.run())[2].at(-1)).toBe('3 saw a1, 3 saw a2');
  });

  test('leaves out one that the user removed, and keeps the final model last', async () => {
    const first = await tabWith([...run('/run', 1, 2), ...checkpoint('/run/final', 9)]);
    await first.drafts.save(removeStage(first.study(), 1));
    const tab = await tabWith([...run('/run', 1, 2, 3), ...checkpoint('/run/final', 9)]);
    expect(names(tab.study())).toEqual(['checkpoint-1', 'checkpoint-3', 'final']);
  });

  test('adds none to a study that came as a file, and names them', async () => {
    const study = {
      stages: [{ name: 'one', model: './run/checkpoint-1' }],
      tasks: [{ name: 'arc', benchmark: 'arc_easy', data: './arc.csv' }],
    };
    const tab = await tabWith([file('study.json', study)], run('/run', 1, 2));
    expect(names(tab.study())).toEqual(['one']);
    expect((await tab.preview()).notices).toEqual([expect.stringContaining('run also holds checkpoint-2')]);
  });
});

describe('predictions', () => {
  const FOLDER = dropOf(predictionsFolder(THREE_BY_THREE));
  const loose = (...parts: string[]) =>
    FOLDER.filter(({ path }) => parts.some((part) => path.includes(`/${part}`))).map(({ path, file }) => ({
      path: path.split('/').at(-1),
      file,
    }));

  test('give way to the next drop', async () => {
    const tab = await tabWith(FOLDER);
    const { id } = await tab.run();
    const outcome = await tab.drop([file('m.csv', ',x,y\nx,80,10\ny,60,70')], { result: id });
    expect([names(outcome.result.report.study), outcome.shouldRun]).toEqual([['x', 'y'], undefined]);
  });

  test('can be added one at a time', async () => {
    const tab = await tabWith(loose('annotations0', '1-textvqa'));
    let result = await tab.run();
    for (const parts of [
      ['2-textvqa'],
      ['2-gqa', 'annotations1'],
      ['3-textvqa'],
      ['3-gqa'],
      ['3-vqav2', 'annotations2'],
    ]) {
      expect((await tab.drop(loose(...parts), { result: result.id })).shouldRun).toBe(true);
      result = await tab.run();
    }
    expect(result.view.report.average).toEqual([80, 72.5, 65]);
  });

  test('wait for a task whose annotations came first, and do not take the place of that drop', async () => {
    const tab = await tabWith(loose('annotations0', '1-textvqa', '2-textvqa'));
    const { id } = await tab.run();
    expect((await tab.drop(loose('annotations1'), { result: id })).shouldRun).toBe(false);
    expect((await tab.drop(loose('2-gqa'))).shouldRun).toBe(true);
    expect((await tab.run()).view.report.average).toEqual([80, 72.5]);
  });

  test('of another experiment make a study of their own', async () => {
    const as = (part: string, path: string) => ({ ...loose(part)[0], path });
    const tab = await tabWith([as('annotations0', 'truth.json'), as('1-textvqa', 'mine.jsonl')]);
    const { id } = await tab.run();
    await tab.drop([as('annotations1', 'gold.json'), as('2-gqa', 'yours.jsonl')], { result: id });
    expect((await tab.run()).view.report.scores).toEqual([[60]]);
  });

  test("keep the user's corrections when they are imported again, or grow", async () => {
    const first = loose('annotations0', '1-textvqa', '2-textvqa');
    const { id } = await (await tabWith(first)).run();
    await (await openTab()).results.revise(id, { order: [1, 0], rename: { kind: 'stage', from: '2', to: 'mine' } });
    const tab = await openTab();
    await tab.drop(first, 'nothing');
    expect(names((await tab.run()).study)).toEqual(['mine', '1']);
    expect(await tab.stored()).toHaveLength(1);
    await tab.drop(loose('3-textvqa'), { result: id });
    const { study, view } = await tab.run();
    expect([names(study), view.report.scores.flat()]).toEqual([
      ['mine', '1', '3'],
      [85, 80, 55],
    ]);
  });

  test('a matrix that is dropped again keeps its corrections too', async () => {
    const [tab, matrix] = [await openTab(), [file('m.csv', ',x,y\nx,80,10\ny,60,70')]];
    await tab.results.revise((await tab.drop(matrix)).result.id, { rename: { kind: 'stage', from: 'y', to: 'mine' } });
    expect(names((await (await openTab()).drop(matrix)).result.report.study)).toEqual(['x', 'mine']);
  });
});

describe('a drop on a result', () => {
  async function resultBesideDraft() {
    const first = await tabWith(BASE, imageSet('a'));
    const result = await first.run();
    await first.drop(checkpoint('/unrelated', 5), 'nothing');
    return { ...result, tab: await openTab() };
  }

  test('shows its images, and no others of their names, and leaves the draft', async () => {
    const { id, tasks, tab } = await resultBesideDraft();
    const [draft, [{ image: name, requests }]] = [tab.study(), tasks[0].items];
    const picture = async () => (await tab.results.picture(id, { name, hash: requests[0].image }))?.text();
    await tab.drop(pictures('/images', 'other'));
    expect(await picture()).toBeUndefined();
    expect(await tab.drop(imageSet('a'), { result: id })).toMatchObject({ keepsPage: true, draft });
    expect([await picture(), await tab.setAside()]).toEqual(['a1', []]);
  });

  test('joins its study, and sets the draft aside', async () => {
    const { id, tab } = await resultBesideDraft();
    await tab.drop(checkpoint('/tuned', 1), { result: id });
    expect([names(tab.study()), await tab.setAside()]).toEqual([['base', 'tuned'], ['unrelated']]);
  });

  test('changes nothing where it is refused', async () => {
    const { id, tab } = await resultBesideDraft();
    const outcome = await tab.drafts.drop([file('/notes/a.pdf', ''), file('/notes/b.pdf', '')], { result: id });
    expect(outcome).toMatchObject({ keepsPage: true, notices: [expect.stringContaining('holds no checkpoint')] });
    expect([names(tab.study()), await tab.setAside()]).toEqual([['unrelated'], []]);
  });
});
