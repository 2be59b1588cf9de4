import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyModel, trainerFolder } from '../support/models/checkpoints';
import { ebbline, runJson } from '../support/command';
import { FIXTURES, scratch } from '../support/paths';
import { write } from '../support/studies';

const base = copyModel('headless-f32', { max_position_embeddings: 2048 });
const FEW = ['--limit', '4'];

test("a trainer's folder is its base and then its snapshots in step order, each applied to the base", async () => {
  const cache = scratch();
  const whole = await runJson(trainerFolder(base, { 500: 'lora', 1000: 'dora' }), cache, FEW);
  expect(whole).toMatchObject({
    stages: ['base', 'checkpoint-500', 'checkpoint-1000'],
    tasks: ['facts', 'arithmetic', 'reading', 'reasoning', 'text-en', 'text-de', 'text-bg', 'drift'],
  });
  const alone = await runJson(trainerFolder(base, { 7: 'dora' }) + '/checkpoint-7', scratch(), FEW);
  expect(alone.stages).toEqual(['base', 'checkpoint-7']);
  expect(whole.scores[2]).toEqual(alone.scores[1]);
  expect(whole.scores[2]).not.toEqual(whole.scores[1]);
});

test('a folder with no checkpoint gets a message', async () => {
  expect(await ebbline(['run', scratch()])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('it holds no checkpoint'),
  });
});

test('a transfer study prints accuracy and perplexity by language, and no F_t in its table', async () => {
  const text = (language: string) => ({ name: language, benchmark: 'perplexity', language, data: 'ebbline:passages' });
  const quiz = { name: 'quiz', benchmark: 'multiple_choice', language: 'en', data: join(FIXTURES, 'rows/quiz.jsonl') };
  const sums = {
    name: 'sums',
    benchmark: 'question_answer',
    language: 'de',
    maxTokens: 4,
    data: write('q.csv', 'question;answer\n2 + 2?;4'),
  };
  const stages = [
    { name: 'base', model: base },
    { name: 'tuned', adapters: [join(FIXTURES, 'adapters/lora')] },
  ];
  const path = write('s.json', {
    limit: 4,
    transfer: { source: 'en', target: 'de' },
    stages,
    tasks: [text('en'), text('de'), quiz, sums],
  });
  const cache = scratch();

  const { scores, items, normalizedAccuracy, heldOutPerplexity, transfer } = await runJson(path, cache);
  expect(normalizedAccuracy[1]).toEqual({ en: scores[1][2] / 100, de: scores[1][3] / 100 });
  expect(heldOutPerplexity[1].de).toMatchObject({
    pooled: expect.closeTo(scores[1][1], 6),
    mean: expect.closeTo(
      items[1][1].reduce((total, { score }) => total + score / 4, 0),
      6,
    ),
  });
  expect(transfer[1].forgetting).toBeCloseTo(100 * (scores[1][0] / scores[0][0] - 1), 6);
  expect(items[1][3]).toEqual([expect.objectContaining({ text: expect.any(String), lenient: expect.any(Number) })]);

  const { stdout } = await ebbline(['run', path, '--cache', cache]);
  expect(stdout).toMatch(/^stage +Forgetting +Learning +Gain/m);
  expect(stdout).not.toContain('F_t');
});
