/** What the playground's page says about a run, from made-up numbers. */
import { expect, test } from 'vitest';
import { defaultsFor } from '../../src/playground/settings';
import { clashStory, formatSmall, storyOf } from '../../src/ui/playground/story';
import { brightest, colourAt, RAMP } from '../../src/ui/playground/weights';

const settings = { ...defaultsFor(), order: ['captions', 'reading'] };

/** The scores of the finished stages, and then those of the latest step. */
function storyAt(step, finished, scores, metrics = {}) {
  const stages = finished.map((own) => ({ scores: own, average: null, forgetting: null, ...metrics }));
  return storyOf(settings, { settings, tasks: settings.order, step, stages, points: [{ step, scores }] });
}

test('the sentence follows the run, and claims forgetting only above the noise floor', () => {
  const [base, first, last] = [
    [1, 0],
    [120, 2],
    [30, 90],
  ];
  expect(storyAt(0, [base], base)).toContain('What will be left of “captions”');
  expect(storyAt(100, [base, first], first)).toBe('Stage 1 has taken “captions” from 1 to 120.');
  expect(storyAt(103, [base, first], [115, 2])).toBe('Stage 2 has left “reading” at 2.');
  expect(storyAt(150, [base, first], last)).toBe(
    'Stage 2 has taken “reading” from 2 to 90, but “captions” fell from 120 to 30.',
  );
  const ending = (floor) => storyAt(200, [base, first, last], last, { average: 60, forgetting: 90, floor });
  expect(ending(15)).toMatch(/^The model forgot: “captions” fell from 120 to 30\. F_t is 90\.0, above/);
  expect(storyAt(200, [base, first, [119, 90]], [119, 90], { average: 99, forgetting: 1, floor: 0 })).toMatch(
    /^No task/,
  );
  expect(storyAt(200, [base, first, first], first, { average: 61, forgetting: 0, floor: 0 })).toMatch(
    /^Stage 2 left “reading” at only 2, where the base scores 0\./,
  );
  expect(ending(95)).toMatch(/^F_t is 90\.0, which is within its noise floor of 95\.0/);
});

test('a clash is worded with the direction of each of its numbers', () => {
  const clash = { stage: 2, old: 'captions', onLeanedTenth: 0.034, total: 2.5e-5, fall: -4, similarity: 0.25 };
  const words = clashStory(clash, { ...settings, method: 'similarity' }, { total: 5e-4, fall: 60 }).join(' ');
  expect(words).toMatch(
    /3% lies on.* is 2\.5\s×\s10⁻⁵.* gained 4 points.* 20 times smaller.* lost 60 .* 75% of the strength/,
  );
  expect(clashStory({ ...clash, fall: 55 }, settings, { total: 5e-4, fall: 60 }).join()).toContain('was not spared');
  expect([0, 1e-12, 0.0123, 30].map(formatSmall)).toEqual(['0', '10⁻¹²', '0.012', '30']);
});

test('a map names its brightest matrix by the mean, and its colours stay on the scale', () => {
  const matrices = [
    { name: 'q_proj', columns: 1 },
    { name: 'up_proj', columns: 3 },
  ];
  const values = Float32Array.of(0, 3, 3, 3, 4, 1, 1, 1);
  expect(brightest({ rows: 2, layerRows: 1, columns: 4, matrices }, values)).toBe(
    'Brightest in q of layer 2, at 2.0 times the mean.',
  );
  expect([0, 1e-9, 1, 50].map((share) => colourAt(share).slice(0, 3))).toEqual([0, 0, 4, 4].map((stop) => RAMP[stop]));
});
