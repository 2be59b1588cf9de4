import fc from 'fast-check';
import { expect, test } from 'vitest';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { isFusable } from '../../src/engine/onnx/attention';
import { arrange } from '../../src/engine/onnx/gpu-cache';
import { maskIn, walk } from '../../src/engine/onnx/mask';
import { readMatrix, stacked } from '../../src/engine/onnx/matrix';
import { feedsFor } from '../../src/engine/onnx/feeds';
import { OnnxGraph } from '../../src/engine/onnx/onnx';
import { FIRST_VECTOR } from '../../src/engine/backend';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { range, scramble } from '../../src/common/numbers';
import { caseNamed } from '../support/models/architectures';

const { ort } = await nodeRuntime('native');

/** A forest whose branches grow in any order, as in generation, with unused columns among the cached slots. */
const forest = fc
  .tuple(fc.array(fc.tuple(fc.nat(), fc.nat(2)), { minLength: 1, maxLength: 30 }), fc.nat())
  .map(([nodes, cut]) => {
    const cached = cut % nodes.length;
    const parents = nodes.map(([pick], slot) => (pick % (slot + 1)) - 1);
    let count = 0;
    const ofSlot = nodes.map(([, gap], slot) => (count += 1 + (slot <= cached ? gap : 0)) - 1);
    const pathTo = (slot: number) => (slot < 0 ? [] : [...pathTo(parents[slot]), slot]);
    const paths = range(nodes.length).slice(cached).map(pathTo);
    const positions = paths.map(({ length }) => length - 1);
    const pass = { tokens: paths.map(() => 0), positions, parents, kept: [], predictions: [], choosing: [] };
    return { pass, paths, columns: { count, ofSlot } };
  });

const signatureWith = (more = {}) => ({ width: 1, slices: [4], tables: [], ropes: [], windows: [], ...more });

test.each([1, 3, Infinity])("the graph's mask shows a token its own last %s ancestors", async (window) => {
  const [graph, signature] = [new OnnxGraph(), signatureWith({ windows: [window] })];
  graph.output('mask', 'Identity', [maskIn(graph, window)]);
  const session = await ort.InferenceSession.create(graph.encode());
  await fc.assert(
    fc.asyncProperty(forest, async ({ pass, paths, columns }) => {
      const { mask } = await session.run(feedsFor(ort, signature, pass, columns, []));
      const seen = paths.map((_, row) =>
        range(columns.count).filter((at) => mask.data[row * columns.count + at] > -1e29),
      );
      expect(seen).toEqual(paths.map((path) => path.slice(-window).map((slot) => columns.ofSlot[slot])));
    }),
    { numRuns: 200 },
  );
});

test("a column's depth is its token's position", () => {
  fc.assert(
    fc.property(forest, ({ pass, columns }) => {
      expect([...walk(pass.parents, columns).depth.subarray(-pass.tokens.length)]).toEqual(pass.positions);
    }),
  );
});

test('where the graph holds the embedding, the lookups and the given vectors come back in the order of the tokens', () => {
  const signature = signatureWith({ slices: [4, 4, 2] });
  const given = range(3).map((index) => Float32Array.of(FIRST_VECTOR + 2 * index));
  const token = fc.oneof(fc.nat(9), fc.constantFrom(...range(3).map((index) => FIRST_VECTOR + index)));
  fc.assert(
    fc.property(fc.array(token, { minLength: 1, maxLength: 8 }), (tokens) => {
      const positions = range(tokens.length);
      const pass = { tokens, positions, parents: positions.map((slot) => slot - 1), predictions: [], choosing: [] };
      const feeds = feedsFor(ort, signature, pass, { count: tokens.length, ofSlot: positions }, given);
      const found = range(3).flatMap((slice) =>
        Array.from(feeds[`lookups${slice}`].data, (place) => 4 * slice + place),
      );
      const all = [...found, ...feeds.given.data];
      const expected = tokens.map((one) => given[one - FIRST_VECTOR]?.[0] ?? one);
      expect(Array.from(feeds.order.data, (row) => all[row])).toEqual(expected);
    }),
  );
});

test.each([4, 8, undefined])('matrices of %s bits are stacked as if they were read as one', async (bits) => {
  // Three blocks, the last one short, leave half a byte of zero points over in each row.
  const [columns, values] = [70, Float32Array.from(range(5 * 70), (index) => scramble(index) / 2 ** 31 - 1)];
  const weights = async (_, firstRow, endRow) => values.slice(firstRow * columns, endRow * columns);
  const read = (firstRow, rows) => readMatrix({ name: 'w', firstRow, rows, columns, bits }, weights);
  expect(stacked([await read(0, 3), await read(3, 2)])).toEqual(await read(0, 5));
});

test("a pass always fits the GPU's cache behind the slots in use, and few columns lie unused", () => {
  const used = fc.uniqueArray(fc.nat(900), { maxLength: 700, size: 'max' }).map((all) => all.sort((a, b) => a - b));
  fc.assert(
    fc.property(used, fc.nat(600), fc.integer({ min: 1, max: 300 }), (columns, spare, tokens) => {
      const end = (columns.at(-1) ?? -1) + 1;
      const { capacity, moves, start } = arrange(columns, end + spare, tokens);
      expect(start).toBe(moves ? columns.length : end);
      expect(start + tokens).toBeLessThanOrEqual(capacity);
      expect(start - columns.length).toBeLessThanOrEqual(Math.max(64, columns.length / 8));
      if (!moves) expect(capacity).toBe(end + spare);
    }),
    { numRuns: 300 },
  );
});

test('a cache that grows by a token a pass is seldom copied', () => {
  let [capacity, copied] = [0, 0];
  for (let length = 0; length < 2000; length++) {
    const next = arrange(range(length), capacity, 1);
    capacity = next.capacity;
    if (next.moves) copied += length;
  }
  expect(copied).toBeLessThan(5 * 2000);
});

test.each([
  ['llama', {}, true],
  ['mistral', {}, true],
  ['gemma2', {}, false],
  ['gemma2 with no caps', {}, true],
  ['llama', { head_dim: 24 }, false],
  ['llama', { head_dim: 256 }, false],
  ['gpt_neox', {}, false],
  ['gpt_neox with a serial residual', {}, true],
])('whether attention can be fused for %s with %j', (name, change, expected) => {
  const model = modelOf({ ...caseNamed(name).configs[5], ...change });
  expect(isFusable(recordDecoder(model))).toBe(expected);
});
