import { expect, test } from 'vitest';
import { summariseCell } from '../../src/metrics/cell';
import { scoreItem } from '../../src/scoring/scores';

const choice = (choices: string[], gold: number, ...values: number[]) =>
  scoreItem(
    { kind: 'choice', choices, gold },
    values.map((value) => [value]),
  );

test('length is counted in code points, not in bytes or UTF-16 units', () => {
  expect(choice(['котка', 'DNA test'], 1, -5.5, -6.4)).toMatchObject({ accuracy: 0, score: 100 });
  expect(choice(['🐈🐈', 'cat'], 1, -4, -4.5)).toMatchObject({ accuracy: 0, score: 100 });
});

test('a tie goes to the first choice', () => {
  expect([0, 1].map((gold) => choice(['a', 'b'], gold, -1, -1).score)).toEqual([100, 0]);
});

test('perplexity pools over tokens, with the mean over documents beside it', () => {
  const documents = [[-1, -1, -1, -1], [-6]].map((logProbs) => ({
    id: '',
    ...scoreItem({ kind: 'document', bytes: 10 }, [logProbs]),
  }));
  const { estimate, perplexity } = summariseCell(documents);
  expect(estimate).toBeCloseTo(7.389, 3);
  expect(perplexity!.mean).toBeCloseTo(203.0735, 3);
  expect(perplexity!.bitsPerByte).toBeCloseTo(0.72135, 4);
});
