import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect } from 'vitest';
import { FIXTURES, ROOT } from './paths';
import { readJson } from './studies';

export const LESSONS = join(ROOT, 'public/lessons');

export const recorded = (lesson: string) => readJson(join(LESSONS, lesson, 'recording.json'));

export const inPyTorch = (lesson: string) => readJson(join(FIXTURES, `lessons/${lesson}.json`));

/** `items` is by stage and task. Every answer is PyTorch's and the recording's, but where PyTorch saw a near tie. */
export function expectPicturesAnswers(items: { text?: string }[][][]) {
  const expected = inPyTorch('pictures');
  const hashes = items.map((row, stage) => {
    const texts = row.flat().flatMap(({ text }, item) => (expected[stage].nearTies.includes(item) ? [] : text!.trim()));
    return createHash('sha256').update(texts.join('\n')).digest('hex');
  });
  expect(hashes).toEqual(expected.map(({ sha256 }) => sha256));
}
