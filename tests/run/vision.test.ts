import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openResponseFolder } from '../../src/store/responses-node';
import { summarisePlan } from '../../src/run/plan';
import { modelPath } from '../support/models/checkpoints';
import { describeWith } from '../support/needs';
import { PYTHON } from '../support/parquet';
import { FIXTURES, scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { ranHere } from '../support/results/results';
import { write } from '../support/studies';
import { prepared, sourcesAt } from '../support/tasks';
import { QUESTIONS, textsOf, VISION_EXPECTED, VISION_STAGES, visionPath, visionStudy } from '../support/models/vision';
import { mockHub } from '../support/web';

const BASE = VISION_STAGES.slice(0, 1);

function withImages() {
  const folder = scratch();
  cpSync(join(FIXTURES, 'images'), folder, { recursive: true });
  return folder;
}

describe('a tiny Idefics3 and its adapters against PyTorch', () => {
  test.each(Object.entries(VISION_EXPECTED.texts))('on WASM at %s', async (setting, texts) => {
    const [precision, form] = setting.split(' ');
    const { result } = await ranHere(visionStudy({ precision, splitImages: form === 'split' }), { devices: ['wasm'] });
    expect(textsOf(result)).toEqual(texts);
  });

  test('an image is encoded once for all its questions, and again only under another tower', async () => {
    const responses = await openResponseFolder(scratch());
    const sizes = [];
    const putEncoding = (key, encoding) => (sizes.push(encoding.length - 2), responses.putEncoding(key, encoding));
    const counting = new Proxy(responses, {
      get: (store, name) => (name === 'putEncoding' ? putEncoding : store[name].bind(store)),
    });
    const towerRuns = () => sizes.filter((size) => size === 16 * 32).length;
    await ranHere(visionStudy({ stages: VISION_STAGES.slice(0, 2) }), { responses: counting });
    expect(towerRuns()).toBe(3);
    const { result } = await ranHere(visionStudy(), { responses: counting });
    expect(towerRuns()).toBe(6);
    expect(textsOf(result)).toEqual(VISION_EXPECTED.texts['f32 whole']);
  });

  test('a table is parsed once, and the first stage reads each image once', async () => {
    const [real, reads] = [sourcesAt(FIXTURES), []];
    async function file(reference: string) {
      const opened = await real.file(reference);
      return { ...opened, read: (start, end) => (reads.push(reference), opened.read(start, end)) };
    }
    await ranHere(visionStudy({ stages: BASE, tasks: [QUESTIONS], chat: undefined }), { sources: { ...real, file } });
    expect(reads).toContain(QUESTIONS.data);
    expect(reads).toHaveLength(4);
  });

  test('a merge takes the tower along', async () => {
    const merged = { name: 'merged', merge: { method: 'linear', of: ['base', 'full-lora'], weight: 1 } };
    expect(textsOf((await ranHere(visionStudy({ stages: [...VISION_STAGES, merged] }))).result)[3]).toEqual(
      VISION_EXPECTED.texts['f32 whole'][2],
    );
  });

  test("task similarity takes the first stage's own vectors", async () => {
    const [first, , third] = readFileSync(QUESTIONS.data, 'utf8')
      .replaceAll('../images', join(FIXTURES, 'images'))
      .split('\n');
    const tasks = [first, third].map((row, index) => ({
      ...QUESTIONS,
      name: `t${index}`,
      data: write('rows.jsonl', row),
    }));
    const stages = VISION_STAGES.slice(0, 2).map((stage, index) => ({ ...stage, learned: [`t${index}`] }));
    const { result, similarity } = await ranHere(visionStudy({ stages, tasks, similarity: true }));
    expect(result.vectors[0].image).toEqual(VISION_EXPECTED.vectors.image.map((value) => expect.closeTo(value, 3)));
    expect(similarity).toMatchObject([
      { added: 1, old: 0, parts: { instruction: expect.closeTo(1), answer: expect.closeTo(1) } },
    ]);
    expect(similarity[0].similarity).toBeLessThan(0.999);
    const asAnswer = { ...tasks[0], data: write('rows.jsonl', first.replace('"two"', '"What is on the left?"')) };
    const { vectors } = (await ranHere(visionStudy({ stages: BASE, tasks: [asAnswer], similarity: true }))).result;
    expect(vectors[0].answer).toEqual(VISION_EXPECTED.vectors.text.map((value) => expect.closeTo(value, 3)));
  });
});

test.each(['native', 'wasm'])('an export of LLaVA answers as PyTorch does, with %s', async (device) => {
  const { result } = await ranHere(visionStudy({ stages: [{ name: 'llava', model: visionPath('llava-export') }] }), {
    devices: [device],
  });
  expect(textsOf(result)).toEqual([VISION_EXPECTED.llava]);
});

describe('faults', () => {
  test("an image under another column's name is shown, and one that a benchmark cannot show is refused", async () => {
    const row = { file_name: 'plain.jpg', question: 'Which?', choices: ['a', 'b'], answer: 'a' };
    const data = write('metadata.jsonl', row, withImages());
    expect((await prepared({ benchmark: 'question_answer', data })).items[0].image).toBe('plain.jpg');
    await expect(prepared({ benchmark: 'multiple_choice', data })).rejects.toThrow('cannot show to the model');
  });

  test('a missing and a broken image are named, left out, and asked again once mended', async () => {
    const [folder, cache] = [withImages(), scratch()];
    write('broken.jpg', 'not an image', folder);
    const rows = ['plain.jpg', 'gone.jpg', 'broken.jpg'].map((image, index) => ({
      id: `q${index}`,
      image,
      question: 'What is on the left?',
      answer: VISION_EXPECTED.texts['f32 whole'][0][0],
    }));
    const study = visionStudy({
      stages: BASE,
      tasks: [{ ...QUESTIONS, data: write('rows.jsonl', jsonLines(rows), folder) }],
    });
    const { cells, gaps, isComplete } = await ranHere(study, {}, cache);
    expect([cells[0][0], isComplete]).toMatchObject([{ total: 1, estimate: 100 }, true]);
    expect(gaps.join()).toMatch(
      /leaves out 2 items of 3.*Item q1 \(gone.jpg\): there is no image at .*Item q2 \(broken.jpg\): the image cannot be decoded/,
    );
    for (const name of ['gone.jpg', 'broken.jpg']) cpSync(join(folder, 'plain.jpg'), join(folder, name));
    expect((await ranHere(study, {}, cache)).cells[0][0]).toMatchObject({ total: 3, estimate: 100 });
  });

  test.each([
    [
      { stages: [...BASE, { name: 'words', model: modelPath('tied-bf16') }] },
      'Stage "words": its model takes only text, and task "questions" has images',
    ],
    [{ tasks: [{ ...QUESTIONS, images: '/nowhere' }] }, 'Task "questions": none of its images was found'],
    [{ tasks: [{ ...QUESTIONS, shots: 1 }] }, 'a task with images takes no shots'],
    [{ tasks: [{ name: 't', benchmark: 'textvqa', scorer: 'evalia' }] }, 'Did you mean "evalai"?'],
    [{ tasks: [{ name: 't', benchmark: 'gqa', split: 'test' }] }, 'GQA has no split "test"'],
  ])('%j', async (change, message) => {
    await expect(ranHere(visionStudy(change))).rejects.toThrow(message);
  });
});

const SHORT = '\nAnswer the question using a single word or phrase.';
const TEN = Array(10).fill('two');

test.each([
  [
    'vqav2',
    { annotations: [{ question_id: 7, image_id: 42, answers: TEN.map((answer) => ({ answer })) }] },
    'COCO_val2014_000000000042.jpg',
    `How MANY?${SHORT}`,
  ],
  [
    'textvqa',
    { data: [{ question_id: 7, image_id: 'ab12', question: 'how MANY?', answers: TEN }] },
    'ab12.jpg',
    `How many?${SHORT}`,
  ],
  [
    'vizwiz',
    [{ image: 'v.jpg', question: 'how MANY?', answers: TEN.map((answer) => ({ answer })) }],
    'v.jpg',
    `How many?\nWhen the provided information is insufficient, respond with 'Unanswerable'.${SHORT}`,
  ],
  ['gqa', { 7: { imageId: 'n1', question: 'How MANY?', answer: 'two' } }, 'n1.jpg', `How MANY?${SHORT}`],
  [
    'ocrvqa',
    { 1: { questions: ['No?'], answers: ['x'], split: 1 }, 2: { questions: ['Who?'], answers: ['x'], split: 2 } },
    '2.jpg',
    `Who?${SHORT}`,
  ],
  [
    'textcaps',
    { data: Array(2).fill({ image_id: 'ab12', caption_str: 'A sign.', reference_strs: ['A sign.', 'A pole.'] }) },
    'ab12.jpg',
    'Provide a one-sentence caption for the provided image.',
  ],
  [
    'flickr30k',
    { images: ['train', 'test'].map((split) => ({ filename: `${split}.jpg`, split, sentences: [{ raw: 'A dog.' }] })) },
    'test.jpg',
    'Provide a one-sentence caption for the provided image.',
  ],
])("%s's official file and an image folder give lmms-eval's prompt", async (benchmark, annotations, image, prompt) => {
  const images = scratch();
  cpSync(join(FIXTURES, 'images/plain.jpg'), join(images, image));
  const questions =
    benchmark === 'vqav2' ? write('q.json', { questions: [{ question_id: 7, question: 'How MANY?' }] }) : undefined;
  const { items } = await prepared(
    { benchmark, data: write('a.json', annotations), images, questions },
    {},
    sourcesAt(),
    { source: '{{ messages[0].content }}', specialTokens: {} },
  );
  expect(items).toMatchObject([{ requests: [{ context: prompt, image: expect.stringMatching(/^[\da-f]{64}$/) }] }]);
});

test('an edit to the file of questions alone reaches the items', async () => {
  const [images, sources] = [scratch(), sourcesAt()];
  cpSync(join(FIXTURES, 'images/plain.jpg'), join(images, '5.jpg'));
  const data = write('a.json', { annotations: [{ question_id: 7, image_id: 5, answers: [{ answer: '2' }] }] });
  const questions = join(scratch(), 'q.json');
  for (const question of ['How many?', 'How many dogs?']) {
    writeFileSync(questions, JSON.stringify({ questions: [{ question_id: 7, question }] }));
    const { items } = await prepared({ benchmark: 'vqav2', data, images, questions }, {}, sources);
    expect(items[0].question).toBe(question);
  }
});

const WRITE_PARQUET = `
import json, pathlib, sys, pyarrow, pyarrow.parquet
for path, rows in json.load(sys.stdin).items():
    for row in rows:
        if 'image' in row: row['image'] = {'bytes': pathlib.Path(row['image']).read_bytes() + bytes(30000), 'path': None}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=2, compression='none')`;

describeWith(['pyarrow'], 'images in parquet on the Hub', () => {
  const pictures = readdirSync(join(FIXTURES, 'images')).filter((name) =>
    /^(plain|progressive|grey|turned-\d)\.jpg$/.test(name),
  );
  const rows = (make: (index: number) => object) =>
    Array.from({ length: 20 }, (_, index) => ({
      image: join(FIXTURES, 'images', pictures[index % pictures.length]),
      ...make(index),
    }));
  const asked = (index: number) => ({ question_id: index, image_id: `i${index}`, question: 'What?', answers: TEN });
  const FILES = {
    'lmms-lab-encoder/LMMs-Eval-Lite/textvqa_val/lite-00000-of-00001.parquet': rows(asked),
    'lmms-lab-encoder/LMMs-Eval-Lite/vqav2_val/lite-00000-of-00001.parquet': rows((index) => ({
      ...asked(index),
      answers: TEN.map((answer) => ({ answer })),
    })),
    'lmms-lab-encoder/LMMs-Eval-Lite/flickr30k_test/lite-00000-of-00001.parquet': rows((index) => ({
      filename: `1${index}.jpg`,
      caption: [`Dog ${index}.`],
    })),
    'lmms-lab-encoder/LMMs-Eval-Lite/textcaps_val/lite-00000-of-00001.parquet': rows((index) => ({
      image_id: `i${index}`,
      caption_str: [`Sign ${index}.`],
    })),
    'lmms-lab-encoder/LMMs-Eval-Lite/gqa/lite-00000-of-00001.parquet': rows(asked).map((_, index) => ({
      id: `q${index}`,
      imageId: `n${index % 4}`,
      question: 'What?',
      answer: 'two',
    })),
    'lmms-lab-encoder/GQA/testdev_balanced_images/testdev-00000-of-00001.parquet': rows((index) => ({
      id: `n${19 - index}`,
    })),
    'lmms-lab/VizWiz-VQA/data/val-00000-of-00001-abc.parquet': rows((index) => ({
      question_id: `VizWiz_val_${index}`,
      question: 'What?',
      answers: TEN,
    })),
    'howard-hou/OCR-VQA/data/validation-00000-of-00001-abc.parquet': rows((index) => ({
      image_id: `b${index}`,
      questions: ['Who?', 'What?'],
      answers: ['x', 'y'],
    })),
  };

  test('all seven run, and only the announced images are fetched, once', async () => {
    const datasets = scratch();
    const placed = Object.entries(FILES).map(([path, own]) => [join(datasets, path), own]);
    for (const [path] of placed) mkdirSync(dirname(path), { recursive: true });
    execFileSync(PYTHON, ['-c', WRITE_PARQUET], { input: JSON.stringify(Object.fromEntries(placed)) });
    const hub = await mockHub(scratch(), datasets);
    onTestFinished(hub.close);
    const tasks = ['flickr30k', 'textcaps', 'vqav2', 'ocrvqa', 'gqa', 'textvqa', 'vizwiz'].map((name) => ({
      name,
      benchmark: name,
      maxTokens: 2,
      split: name === 'vizwiz' ? 'full' : undefined,
    }));
    const [sources, cache] = [sourcesAt(hub.url), scratch()];
    const { plan, result, cells } = await ranHere(visionStudy({ stages: BASE, tasks, limit: 2 }), { sources }, cache);

    expect(cells[0].map(({ done }) => done)).toEqual(Array(7).fill(2));
    expect(result.provenance.tasks.map(({ split }) => /not the standard/.test(split))).toEqual([
      true,
      true,
      true,
      false,
      true,
      true,
      false,
    ]);
    expect(result.tasks[0].otherCaptions).toHaveLength(18);
    const large = () =>
      hub.requests
        .flatMap(({ path, range }) =>
          path.includes('cdn') && range ? range.match(/\d+/g).reduce((a, b) => b - a + 1) : [],
        )
        .filter((bytes) => bytes > 30_000);
    const announced = summarisePlan(plan).downloads.reduce((total, { bytes }) => total + bytes, 0);
    expect(large().reduce((a, b) => a + b)).toBe(announced);
    expect(large().length).toBeLessThanOrEqual(14);

    const before = large().length;
    rmSync(cache, { recursive: true });
    expect(
      summarisePlan((await ranHere(visionStudy({ stages: BASE, tasks, limit: 2 }), { sources })).plan).downloads,
    ).toEqual([]);
    expect(large()).toHaveLength(before);
  });
});
