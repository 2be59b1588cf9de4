import { expect, test } from 'vitest';
import { walkOf } from '../../src/lessons/prepare-node';
import { teaserOf } from '../../src/lessons/teaser';
import { hintsOn } from '../../src/lessons/vocabulary';
import { recorded } from '../support/lessons';

const { steps } = walkOf('pictures', recorded('pictures'), 1);
const step = (slug: string) => steps.find((own) => own.slug === slug);

test.each([
  ['matrix', 'forgotten most is “sign captions”, from 136.4 to 4.6'],
  ['metrics', 'The 2 caption tasks make up 79% of this Fₜ'],
  ['metrics', 'The noise floor is how high that alone could lift Fₜ. Here it is 14.5'],
  ['items', '33 of 40 are answers of “spatial”'],
])('the step %s says "%s"', (slug, words) => {
  expect(step(slug).findings.join(' ')).toContain(words);
});

test('the forgotten item on show has an answer of the last task', () => {
  expect(step('items').exhibits[0].example.replies[1].text).toMatch(/^(left|right|middle|top|bottom)$/);
});

test('each lesson opens on its prediction and has a recap', () => {
  for (const own of [steps, walkOf('languages', recorded('languages'), 1).steps])
    expect(own.map(({ slug }) => slug).join()).toMatch(/^predict,.*,recap,/);
});

test('the front page shows another task than the one to predict', () => {
  const { question, stages } = teaserOf(recorded('pictures'));
  expect(question).toContain('caption');
  expect(stages.map(({ score }) => Math.round(score))).toEqual([126, 10, 0, 1, 1]);
});

test('Ask offers scenes with signs, and its own examples need no hint', () => {
  const [{ examples, words }] = step('ask').exhibits;
  expect(examples.filter(({ scene, text }) => scene.includes('street') && text.includes('sign'))).toHaveLength(3);
  expect(examples.flatMap(({ text }) => hintsOn(text, words))).toEqual([]);
  expect(hintsOn('What color is the giraffe?', words)).toEqual([
    expect.stringMatching(/^“color” .* Try “colour”\.$/),
    expect.stringMatching(/^“giraffe” .* know it\.$/),
  ]);
});
