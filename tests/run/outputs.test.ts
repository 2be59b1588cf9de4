import fc from 'fast-check';
import { expect, test } from 'vitest';
import { studyOfPredictions } from '../../src/cli/inputs';
import { itemScores } from '../../src/result/scores';
import { vqaScorer } from '../../src/scoring/vqa';
import { jsonLines, predictionsFolder, THREE_BY_THREE } from '../support/results/predictions';
import { ranHere } from '../support/results/results';
import { write } from '../support/studies';

const people = (answer: string, times: number) => [...Array(times).fill(answer), ...Array(10 - times).fill('other')];
const REFERENCES = [people('green', 10), people('kettle', 3), people('kettle', 1), people('kettle', 9)];
const data = () =>
  write(
    'a.json',
    REFERENCES.map((answers, index) => ({
      question_id: 10 + index,
      image_id: 'i',
      question: `Question ${index}?`,
      answers,
    })),
  );
const TEXTS = ['Green.', 'kettle', 'kettle', 'It is a kettle.'];
const official = (texts = TEXTS) => texts.map((answer, index) => ({ question_id: 10 + index, answer }));

function scored(files: string[], task: object = { benchmark: 'vqav2', data: data() }) {
  const stages = files.map((file, index) => ({ name: `s${index}`, outputs: { t: file }, learned: index ? [] : ['t'] }));
  return ranHere({ stages, tasks: [{ name: 't', ...task }] });
}

test('references that agree are normalised too, one person is left out, and a wrong form is counted apart', async () => {
  const { result, cells } = await scored([write('p.json', official())]);
  expect(itemScores(result)[0][0].map(({ score, lenient }) => [score, lenient])).toEqual([
    [100, 100],
    [90, 90],
    [30, 30],
    [0, 100],
  ]);
  expect(cells[0][0].wrongForm).toBe(1);
});

test.each([
  [
    'LLaVA',
    jsonLines(TEXTS.map((text, index) => ({ question_id: String(10 + index), prompt: 'Any', text })).reverse()),
  ],
  [
    'LLaVA by image',
    jsonLines(
      TEXTS.map((text, index) => ({ question_id: 'i', prompt: `QUESTION ${index}?\nBe brief.`, text })).reverse(),
    ),
  ],
  [
    'lmms-eval',
    jsonLines(
      TEXTS.map((text, doc_id) => ({
        doc_id,
        input: `Question ${doc_id}?`,
        filtered_resps: text,
        submission: { question_id: 10 + doc_id },
      })),
    ),
  ],
  [
    'lmms-eval with no ids',
    jsonLines(TEXTS.map((text, doc_id) => ({ doc_id, input: `Question ${doc_id}?`, filtered_resps: text }))),
  ],
  [
    'older lmms-eval',
    JSON.stringify({
      args: {},
      logs: TEXTS.map((text, index) => ({
        doc_id: 3 - index,
        doc: { question_id: 10 + index },
        filtered_resps: [text],
      })),
    }),
  ],
  [
    'a file with the reference in "answer"',
    jsonLines(TEXTS.map((pred_answer, index) => ({ question_id: 10 + index, answer: 'kettle', pred_answer }))),
  ],
  [
    'a spreadsheet',
    `My answers\n\nQuestion_ID;Answer\n${TEXTS.map((text, index) => `${10 + index};${text}`).join('\r\n')}`,
  ],
])('the format of %s gives the same score', async (format, text) => {
  expect((await scored([write(format === 'a spreadsheet' ? 'p.csv' : 'p.jsonl', text)])).scores).toEqual([[55]]);
});

test.each([
  [
    [...official(), { question_id: 99, answer: 'x' }],
    /p.json, row 5: the prediction for 99 has no reference in .*a.json/,
  ],
  [[...official(), official()[1]], /row 5: item 11 has a prediction already \(.*row 2\)/],
  [[...official(), { question_id: 13, answer: null }], /row 5: it has no "answer"/],
  [[{ doc_id: 0, input: 'Another question?', filtered_resps: 'x' }], /the prediction for doc_id 0 has no reference/],
  [[{ question_id: 10, text: 'What?', answer: 'x' }], /"text" and "answer" may each be the model's answer/],
])('a faulty prediction is named: %#', async (rows, message) => {
  await expect(scored([write('p.json', rows)])).rejects.toThrow(message);
});

test('an item that one stage lacks counts at none, and an empty answer is wrong', async () => {
  const { scores, gaps, warnings } = await scored([
    write('p.json', official()),
    write('p.json', official(['', 'kettle'])),
  ]);
  expect(scores).toEqual([[95], [45]]);
  expect([...gaps, ...warnings]).toEqual([
    expect.stringContaining('4 at "s0" and 2 at "s1". Only the 2 items that all answer'),
    expect.stringContaining('1 empty answer'),
  ]);
});

test('a row with an error is no wrong answer, and the same file twice is called out', async () => {
  const file = write('p.json', official().with(3, { question_id: 13, answer: '', error: 'out of memory' }));
  const { cells, gaps, warnings } = await scored([file, file]);
  expect([cells[0][0].total, [...gaps, ...warnings].join()]).toEqual([
    3,
    expect.stringMatching(/1 row with an "error".*identical predictions/),
  ]);
});

test('references whose ids repeat are refused', async () => {
  const task = {
    benchmark: 'question_answer',
    data: write(
      'a.json',
      [10, 11, 11].map((id) => ({ id, question: 'Why?', answer: 'x' })),
    ),
  };
  await expect(scored([write('p.json', official(['x']))], task)).rejects.toThrow('two rows have the id 11');
});

test('a gap between stages that were asked in other words is not called forgetting', async () => {
  const asked = (prompt: string, texts: string[]) =>
    write(
      'p.json',
      texts.map((text, index) => ({ question_id: 10 + index, prompt, text })),
    );
  const { forgetting, warnings, evidence } = await scored([
    asked('Be brief.', TEXTS),
    asked('Explain.', ['a', 'b', 'c', 'd']),
  ]);
  expect([forgetting, evidence.findings]).toEqual([[null, null], []]);
  expect(warnings).toEqual([expect.stringContaining('"s0" and "s1" differ in their prompts')]);
});

test('CIDEr on one image comes with a warning, and a sample is weighted by all the references', async () => {
  const captions = ['a red kite over the beach', 'two cats sleep on chairs'];
  const annotations = (count: number) =>
    write('c.json', { annotations: captions.slice(0, count).map((caption, image_id) => ({ image_id, caption })) });
  const predictions = write('p.json', [{ image_id: 0, caption: captions[0] }]);
  const alone = await scored([predictions], { benchmark: 'caption', data: annotations(1) });
  expect([alone.scores, alone.warnings]).toEqual([
    [[0]],
    [expect.stringContaining('has one image, so any caption scores 0')],
  ]);
  expect((await scored([predictions], { benchmark: 'caption', data: annotations(2) })).scores[0][0]).toBeCloseTo(1000);
});

test("VQA accuracy does not depend on the people's order, and the lenient score is never lower", () => {
  const word = fc.constantFrom('two', '2', 'Two.', 'a cat', 'cat', 'constructor', '');
  fc.assert(
    fc.property(fc.array(word, { minLength: 10, maxLength: 10 }), word, (answers, text) => {
      const { score, lenient } = vqaScorer(answers, 'evalai')(text);
      expect([vqaScorer(answers.toReversed(), 'evalai')(text).score, lenient >= score]).toEqual([score, true]);
      expect([0, 30, 60, 90, 100]).toContain(score);
    }),
  );
});

const FULL = { vqav2: 80, gqa: 40, textvqa: 15 };

test.each([
  ['a triangle', THREE_BY_THREE, [['textvqa'], ['gqa'], ['vqav2']]],
  [
    'stages named after tasks',
    { gqa: { gqa: 80 }, vqav2: { gqa: 5, vqav2: 5 }, textvqa: FULL },
    [['gqa'], ['vqav2'], ['textvqa']],
  ],
  [
    'a zero-shot row',
    { 'checkpoint-1000': FULL, 'checkpoint-500': FULL, base: FULL, 'checkpoint-1500': FULL },
    [[], ['vqav2'], ['gqa'], ['textvqa']],
  ],
])('a folder with %s tells what each stage learned', async (_, scores, learned) => {
  const { study, notice } = await studyOfPredictions(predictionsFolder(scores));
  expect(study.stages.map((stage) => stage.learned)).toEqual(learned);
  expect(notice).toContain('Taken as');
});

test('a file that is named as predictions is never their reference, and never passed over', async () => {
  const folder = predictionsFolder(THREE_BY_THREE);
  write('3-gqa.jsonl', { question_id: 1, answer: 'kettle', model: 'x' }, folder);
  expect((await studyOfPredictions(folder)).study.tasks[1].data).toMatch(/annotations1.json$/);
  write('3-gqa.jsonl', { question_id: 1, reply: 'kettle' }, folder);
  await expect(ranHere((await studyOfPredictions(folder)).study)).rejects.toThrow(
    '3-gqa.jsonl: its columns are question_id and reply',
  );
});

test('a damaged file in such a folder is not taken for a cell that was not measured', async () => {
  const folder = predictionsFolder(THREE_BY_THREE);
  write('3-gqa.jsonl', '{"question_id": 1, "te', folder);
  await expect(studyOfPredictions(folder)).rejects.toThrow('3-gqa.jsonl, line 1: this is not valid JSON');
});
