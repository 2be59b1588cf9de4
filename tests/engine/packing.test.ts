import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareTokens, cutsOf } from '../../src/engine/packing';
import { sum } from '../../src/common/numbers';
import { pack } from '../support/models/passes';

// Three tokens make shared prefixes, repeats and sequences inside others common.
const sequence = fc
  .tuple(fc.array(fc.nat(2), { minLength: 2, maxLength: 9 }), fc.nat())
  .map(([tokens, n]) => ({ tokens, firstScored: 1 + (n % (tokens.length - 1)) }));
const sequences = fc.array(sequence, { maxLength: 12 });
const passTokens = fc.integer({ min: 1, max: 15 });

test('every scored token is predicted once, in order, from exactly its own prefix, however the limit changes', () => {
  fc.assert(
    fc.property(sequences, fc.infiniteStream(passTokens), (all, limits) => {
      let limit: number;
      const predicted = all.map(() => []);
      let cache: number[][] = [];
      for (const { pass } of cutsOf(all, () => (limit = limits.next().value))) {
        expect(pass.tokens.length).toBeLessThanOrEqual(limit);
        const seen = [...cache];
        pass.tokens.forEach((token) => seen.push([...(seen[pass.parents[seen.length]] ?? []), token]));
        expect(pass.parents.map((parent) => seen[parent] ?? [])).toEqual(seen.map((tokens) => tokens.slice(0, -1)));
        expect(pass.positions).toEqual(seen.slice(cache.length).map(({ length }) => length - 1));
        for (const { row, token, sequence } of pass.predictions)
          predicted[sequence].push([...seen[cache.length + row], token]);
        cache = pass.kept.map((slot) => seen[slot]);
      }
      const wanted = ({ tokens, firstScored }) => tokens.map((_, end) => tokens.slice(0, end + 1)).slice(firstScored);
      expect(predicted).toEqual(all.map(wanted));
    }),
    { numRuns: 500 },
  );
});

test('sorted sequences compute each distinct prefix once', () => {
  fc.assert(
    fc.property(sequences, passTokens, (all, limit) => {
      const prefixes = new Set(
        all.flatMap(({ tokens }) => tokens.slice(1).map((_, end) => tokens.slice(0, end + 1).join())),
      );
      const passes = pack(
        all.toSorted((a, b) => compareTokens(a.tokens, b.tokens)),
        limit,
      );
      expect(passes.flatMap(({ tokens }) => tokens)).toHaveLength(prefixes.size);
    }),
    { numRuns: 500 },
  );
});

test('under one limit, passes are as few and as even as can be, and the share rises to 1', () => {
  fc.assert(
    fc.property(sequences, passTokens, (all, limit) => {
      const cuts = [...cutsOf(all, () => limit)];
      const lengths = cuts.map(({ pass }) => pass.tokens.length);
      expect(cuts).toHaveLength(Math.ceil(sum(lengths) / limit));
      expect(Math.max(...lengths) - Math.min(...lengths)).toBeLessThanOrEqual(1);
      expect(cuts.map(({ share }) => share)).toEqual(
        lengths.map((_, at) => sum(lengths.slice(0, at + 1)) / sum(lengths)),
      );
    }),
    { numRuns: 300 },
  );
});

test('the cache is one path, shorter than the longest sequence, and ends empty', () => {
  fc.assert(
    fc.property(sequences, passTokens, (all, limit) => {
      const passes = pack(all, limit);
      for (const { kept, parents } of passes) {
        expect(kept.map((slot) => parents[slot])).toEqual([-1, ...kept].slice(0, -1));
        expect(kept).toEqual(kept.toSorted((a, b) => a - b));
        expect(kept.length).toBeLessThan(Math.max(...all.map(({ tokens }) => tokens.length)) - 1);
      }
      expect(passes.at(-1)?.kept ?? []).toEqual([]);
    }),
    { numRuns: 300 },
  );
});
