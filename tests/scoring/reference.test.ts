/** Every recorded score of the official scorers, item by item. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemScores } from '../../src/result/scores';
import { Cider } from '../../src/scoring/cider';
import { captionWords } from '../../src/scoring/treebank';
import { plainWords, vqaScorer } from '../../src/scoring/vqa';
import { describeWith } from '../support/needs';
import { SHARED } from '../support/paths';
import { ranHere } from '../support/results/results';
import { readJson, write } from '../support/studies';

const at = (path: string) => join(SHARED, 'data/multimodal', path);
const recorded = (path: string) => (existsSync(at(path)) ? readJson(at(path)) : {});
const filesOf = (folder: string) => Object.entries(recorded(`${folder}/expected.json`).files ?? {});

async function scored(task: object, predictions: string) {
  const { result, scores, warnings } = await ranHere({
    stages: [{ name: 's', outputs: { t: predictions } }],
    tasks: [{ name: 't', ...task }],
  });
  return { items: itemScores(result)[0][0], overall: scores[0][0], warnings };
}

const differing = (found: number[], wanted: number[], tolerance: number) =>
  wanted.flatMap((value, item) => (Math.abs(found[item] - value) <= tolerance ? [] : item));

/** The reference joins these with a no-break space. Its CIDEr splits there all the same, so no score differs. */
const KNOWN_DIFFERENCES = ['1 1/2 inches', '8 1/2', '800 677-0367'].map((text) => `a sign that says ${text} on it`);

describeWith(['shared'], 'the official scorers', () => {
  const ANNOTATIONS = {
    textvqa: 'TextVQA_0.5.1_val.json',
    vizwiz: 'val_annotations_vqa_format.json',
    vqav2: 'annotations.first1000.json',
    gqa: 'testdev_balanced_questions.50images.json',
  };
  const cases = Object.keys(ANNOTATIONS).flatMap((benchmark) =>
    filesOf(benchmark).flatMap(([file, { scores, question_ids }]) =>
      Object.entries(scores).map(([scorer, wanted]) => ({ benchmark, file, scorer, wanted, ids: question_ids })),
    ),
  );

  test.each(cases)('$benchmark, $file, $scorer', async ({ benchmark, file, scorer, wanted, ids }) => {
    const { items, overall } = await scored(
      { benchmark, scorer, data: at(`${benchmark}/${ANNOTATIONS[benchmark]}`) },
      at(`${benchmark}/${file}`),
    );
    const byId = new Map(items.map(({ id, score }) => [id, score]));
    const order =
      benchmark === 'gqa'
        ? readFileSync(at(`gqa/${file}`), 'utf8')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line).question_id)
        : ids;
    const found = order ? order.map((id) => byId.get(String(id))) : items.map(({ score }) => score);
    expect(
      differing(
        found,
        wanted.items.map((value) => (benchmark === 'gqa' && value === 1 ? 100 : value)),
        1e-6,
      ),
    ).toEqual([]);
    expect(overall).toBeCloseTo(wanted.overall, 6);
  });

  const captioned = ['flickr30k', 'coco'].flatMap((folder) =>
    filesOf(folder).map(([file, wanted]) => ({ path: `${folder}/${file}`, wanted })),
  );

  test.each(captioned)('CIDEr of $path', async ({ path, wanted }) => {
    const { items, overall } = await scored({ benchmark: 'caption', data: at(path) }, at(path));
    expect(
      differing(
        items.map(({ score }) => score / 100),
        wanted.items,
        1e-8,
      ),
    ).toEqual([]);
    expect(overall / 100).toBeCloseTo(wanted.cider, 8);
    for (const [first, cider] of Object.entries(wanted.first_n ?? {})) {
      const part = write('part.json', recorded(path).slice(0, Number(first)));
      expect((await scored({ benchmark: 'caption', data: part }, part)).overall / 100).toBeCloseTo(cider, 8);
    }
  });

  test('VizWiz says what "unanswerable" alone scores', async () => {
    const { warnings } = await scored(
      { benchmark: 'vizwiz', data: at(`vizwiz/${ANNOTATIONS.vizwiz}`) },
      at('vizwiz/skill-clip.predictions.json'),
    );
    expect(warnings).toContain('On "t", answering "unanswerable" to everything scores 52.1.');
  });

  test("OCRBench's rows of OCR-VQA are matched without regard to case", async () => {
    const rows = recorded('ocrvqa/ocrbench-ocrvqa.json');
    const predictions = write(
      'p.json',
      rows.map(({ id, answers }, index) => ({
        question_id: id,
        answer: index < 40 ? ` ${answers.toUpperCase()}` : 'no',
      })),
    );
    expect((await scored({ benchmark: 'ocrvqa', data: at('ocrvqa/ocrbench-ocrvqa.json') }, predictions)).overall).toBe(
      80,
    );
  });

  test('the written cases of VQA and CIDEr', () => {
    for (const { prediction, answers, score } of recorded('scorer-cases/vqa-cases.json')) {
      for (const [scorer, wanted] of Object.entries(score))
        expect(vqaScorer(answers, scorer)(prediction).score, `${scorer}: ${prediction}`).toBeCloseTo(wanted);
    }
    for (const [word, wanted] of Object.entries(recorded('scorer-cases/vqa-word-normalisation.json')))
      expect(plainWords(word)).toBe(wanted);
    for (const { name, records, items } of recorded('scorer-cases/cider-cases.json')) {
      const cider = new Cider(records.map(({ captions }) => captions));
      expect(
        differing(
          records.map(({ prediction }, image) => cider.score(image, prediction) / 100),
          items,
          1e-8,
        ),
        name,
      ).toEqual([]);
    }
  });

  test('the tokeniser', () => {
    const other = recorded('scorer-cases/ptb-cases.json').filter(
      ({ text, tokens }) => captionWords(text).join(' ') !== tokens,
    );
    expect(other.map(({ text }) => text)).toEqual(KNOWN_DIFFERENCES);
    for (const { text, tokens } of other) expect(captionWords(text)).toEqual(tokens.split(/\s/));
  });
});
