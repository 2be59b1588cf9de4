import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sampleRows } from '../../src/data/sample';

test('a sample has its size, is in file order, and lies within every larger one', () => {
  const size = fc.integer({ min: 1, max: 200 });
  fc.assert(
    fc.property(size, size, size, fc.nat(), (rows, limit, more, seed) => {
      const sample = sampleRows(rows, limit, seed);
      expect(sample).toHaveLength(Math.min(rows, limit));
      expect(sample).toEqual([...new Set(sample)].sort((a, b) => a - b));
      expect(sampleRows(rows, limit + more, seed)).toEqual(expect.arrayContaining(sample));
    }),
  );
});

test('over many seeds every row is drawn equally often', () => {
  const drawn = Array(20).fill(0);
  for (let seed = 0; seed < 4000; seed++) for (const row of sampleRows(20, 5, seed)) drawn[row]++;
  // The count has a mean of 1,000 and a standard deviation of 27.
  expect(Math.max(...drawn.map((count) => Math.abs(count - 1000)))).toBeLessThan(100);
});

test("a seed's sample never changes, since published results depend on it", () => {
  expect(sampleRows(1000, 5, 0)).toMatchInlineSnapshot(`
    [
      276,
      286,
      321,
      456,
      660,
    ]
  `);
});
