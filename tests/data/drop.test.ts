import { expect, test } from 'vitest';
import { checkpointsIn, matchByPath } from '../../src/data/drop';
import { hubReference } from '../../src/data/references';

const match = (references: string[], ...paths: string[]) =>
  Object.fromEntries(
    [
      ...matchByPath(
        references,
        paths.map((path) => ({ path })),
      ),
    ].map(([reference, { path }]) => [reference, path]),
  );

test("a trainer's checkpoints come in step order, and the final model last", () => {
  const paths = [
    '/run/config.json',
    '/run/checkpoint-1000/config.json',
    '/run/checkpoint-500/config.json',
    '/run/logs/a.json',
  ];
  const found = checkpointsIn(paths.map((path) => ({ path, file: new Blob() })));
  expect(found.map(({ path }) => path)).toEqual(['run/checkpoint-500', 'run/checkpoint-1000', 'run']);
});

test('paths match by their ends', () => {
  expect(match(['./a/final', 'b\\final'], '/p/b/final', '/p/a/final')).toEqual({
    './a/final': '/p/a/final',
    'b\\final': '/p/b/final',
  });
  expect(match(['./d.csv'], '/p/old/d.csv', '/p/d.csv')).toEqual({ './d.csv': '/p/d.csv' });
  expect(match(['./rows/größe.csv'], './größe.csv'.normalize('NFD'))).toHaveProperty(['./rows/größe.csv']);
});

test('a path that could be either of two, or is neither, matches none', () => {
  expect(match(['./a/final', './b/final'], '/final')).toEqual({});
  expect(match(['./a/final'], '/b/final')).toEqual({});
});

test.each([
  ['owner/name', { repository: 'owner/name', revision: 'main' }],
  ['owner/name-1.5@refs/pr/3', { repository: 'owner/name-1.5', revision: 'refs/pr/3' }],
  ['https://huggingface.co/owner/name/tree/step-10', { repository: 'owner/name', revision: 'step-10' }],
  ['gpt2', { repository: 'gpt2', revision: 'main' }],
  ['tuned', undefined],
  ['./gpt2', undefined],
  ['./owner/name', undefined],
  ['../name', undefined],
  ['owner/name@../../x', undefined],
  ['https://example.org/owner/name', undefined],
])('%s as a Hub id', (reference, expected) => {
  expect(hubReference(reference)).toEqual(expected);
});
