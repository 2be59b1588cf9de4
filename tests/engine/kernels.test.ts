/** Each kernel against the same arithmetic in float64, on shapes that fit no tile. */
import fc from 'fast-check';
import jStat from 'jstat';
import { expect, test } from 'vitest';
import { wasmBackend } from '../../src/engine/wasm/backend';
import { FIRST_VECTOR } from '../../src/engine/backend';
import { record } from '../../src/models/architectures/net';
import { Heap } from '../../src/engine/wasm/heap';
import { Kernel } from '../../src/engine/wasm/kernels/protocol';
import { fastestMachine } from '../../src/engine/wasm/machine';
import { Matrix, productOf } from '../../src/engine/wasm/matrix';
import { nodeMachine } from '../../src/engine/runtime/runtime-node';
import { widen } from '../../src/models/weights/widen';
import { range, scramble, sum } from '../../src/common/numbers';

const machine = await nodeMachine();
// An address beyond 2 GB is negative to any signed arithmetic. Pages that are never written take no memory.
const high = fastestMachine();
high.heap.allocate(2 ** 31);
const machines = fc.constantFrom(machine, high);

const between = (min: number, max: number) => fc.integer({ min, max });
const noise = (length: number, seed: number) =>
  Float32Array.from({ length }, (_, index) => scramble(seed * 7919 + index) / 2 ** 31 - 1);
const worst = (values, expected: number[]) => Math.max(...expected.map((one, at) => Math.abs(values[at] - one)));

/** Runs a net that starts from one vector for each token. The tokens form a tree by their `parents`. */
async function compute(machine, vectors: Float32Array[], describe, parents = [-1]) {
  const operations = record((net) => net.output(describe(net, net.embedTokens('unused', 1, vectors[0].length))));
  const weights = async (name, first, end) => noise(name === 'unused.weight' ? vectors[0].length : end - first, 1);
  const decoder = await wasmBackend(machine).loadDecoder({ operations, weights, precision: 'f32' });
  const context = decoder.newContext(vectors);
  const tokens = vectors.map((_, row) => FIRST_VECTOR + row);
  const { states } = await context.run({ tokens, parents, kept: [], wantsStates: true });
  context.free();
  await decoder.close();
  return states;
}

test('a product is exact but for the last of 16 bits, and an outlier costs only its own block', () => {
  const shape = fc.tuple(fc.oneof(between(1, 9), between(255, 262)), between(1, 100), between(1, 35));
  fc.assert(
    fc.property(machines, shape, fc.constantFrom(undefined, 8, 4), fc.nat(), (machine, sizes, bits, seed) => {
      const [rows, columns, width] = sizes;
      const [x, weights] = [noise(rows * columns, seed), noise(width * columns, seed + 1)];
      x[0] *= 1e4;
      weights.fill(0, 0, Math.min(32, columns));
      const matrix = new Matrix(machine, { rows: width, columns, bits }).fill(weights);
      const rounded = matrix.toFloats();
      matrix.free();
      const expected = range(rows * width).map((at) =>
        sum(range(columns).map((k) => x[Math.floor(at / width) * columns + k] * rounded[(at % width) * columns + k])),
      );
      const values = productOf(machine, x, weights, columns, bits);
      const tolerance = bits ? 3e-4 : 1e-5;
      expect(Math.abs(values[0] - expected[0])).toBeLessThan(tolerance);
      expect(worst(values.subarray(width), expected.slice(width))).toBeLessThan(tolerance);
      expect(worst(values, expected.slice(0, width))).toBeLessThan(1e4 * tolerance);
    }),
    { numRuns: 60 },
  );
});

test.each([NaN, Infinity])('an input of %s is not rounded to a number', (value) => {
  const x = noise(64, 1).fill(value, 5, 6);
  expect([...productOf(machine, x, noise(32, 2), 32, 8)].map(Number.isFinite)).toEqual([false, true]);
});

test.each(['F16', 'BF16'])('every %s value widens as it does in JavaScript, or is found not finite', (dtype) => {
  const bytesOf = (patterns: number[]) => new Uint8Array(Uint16Array.from(patterns).buffer);
  const all = widen(dtype, bytesOf(range(2 ** 16)));
  const finite = range(2 ** 16).filter((bits) => Number.isFinite(all[bits]));
  const matrix = new Matrix(machine, { rows: finite.length / 2, columns: 2, bits: undefined });
  expect(matrix.fillStored(dtype, bytesOf(finite))).toBe(true);
  expect(matrix.toFloats()).toEqual(Float32Array.from(finite, (bits) => all[bits]));
  const small = new Matrix(machine, { rows: 1, columns: 3, bits: 8 });
  const taken = range(2 ** 16).filter((bits) => small.fillStored(dtype, bytesOf([0, 0, bits])));
  expect(taken).toEqual(finite);
});

test.each([
  ['silu', (x: number) => x / (1 + Math.exp(-x))],
  ['gelu', (x: number) => x * jStat.normal.cdf(x, 0, 1)],
  ['gelu_tanh', (x: number) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)))],
  ['relu', (x: number) => Math.max(0, x)],
])("%s is right to float32's last digits", async (activation, exact) => {
  const x = Float32Array.from([...range(2001).map((step) => (step - 1000) / 80), -1e9, -200, 200, 1e9]);
  const values = await compute(machine, [x], (net, input) => net.activate(input, activation));
  const errors = Array.from(x, (value, at) => Math.abs(values[at] - exact(value)) / Math.max(1, Math.abs(value)));
  expect(Math.max(...errors)).toBeLessThan(4e-7);
});

test('a layer norm keeps its digits where the mean is far from zero', async () => {
  const x = noise(37, 3).map((value) => 100 + value);
  const values = await compute(machine, [x], (net, input) => net.layerNorm(input, 'norm', 1e-5));
  const [mean, weights] = [sum(x) / x.length, noise(x.length, 1)];
  const deviation = Math.sqrt(sum(Array.from(x, (value) => (value - mean) ** 2)) / x.length + 1e-5);
  const expected = Array.from(x, (value, at) => ((value - mean) / deviation + 1) * weights[at]);
  expect(worst(values, expected)).toBeLessThan(2e-5);
});

test('attention over a tree is attention over each path', async () => {
  const settings = fc.record({
    // How far before it each token's parent is. One from before the first token makes a root.
    steps: fc.array(fc.constantFrom(1, 1, 1, 2, 7, 200), { minLength: 1, maxLength: 80, size: 'max' }),
    ...{ heads: between(1, 3), group: between(1, 9), width: between(1, 18), seed: fc.nat() },
    ...{ window: fc.constantFrom(Infinity, 1, 5), cap: fc.constantFrom(undefined, 2) },
    scale: fc.constantFrom(0.3, 30),
  });
  await fc.assert(
    fc.asyncProperty(machines, settings, async (machine, { steps, heads, group, width, seed, window, cap, scale }) => {
      const [rows, parents] = [steps.length, steps.map((step, row) => Math.max(-1, row - step))];
      const [query, key, value] = [group, 1, 1].map((many, at) => noise(rows * heads * many * width, seed + at));
      // A token's vector holds its query, key and value side by side, each padded to the query's width.
      const [queryWidth, keyWidth] = [heads * group * width, heads * width];
      const vectors = range(rows).map((row) => {
        const vector = new Float32Array(3 * queryWidth);
        vector.set(query.subarray(row * queryWidth, (row + 1) * queryWidth));
        vector.set(key.subarray(row * keyWidth, (row + 1) * keyWidth), queryWidth);
        vector.set(value.subarray(row * keyWidth, (row + 1) * keyWidth), 2 * queryWidth);
        return vector;
      });
      const attention = { heads: heads * group, keyValueHeads: heads, scale, cap, window };
      // The first layer has its inputs swapped, so the second must not read the first's cache.
      const secondLayer = (net, x) => {
        const [q, k, v] = net.splitQkv(x, 1);
        net.attend(q, v, k, attention);
        return net.attend(q, k, v, attention);
      };
      const values = await compute(machine, vectors, secondLayer, parents);

      const expected = range(rows * heads * group).flatMap((at) => {
        const path = [];
        for (let row = Math.floor(at / heads / group); row >= 0 && path.length < window; row = parents[row]) {
          path.push((row * heads + (Math.floor(at / group) % heads)) * width);
        }
        const scores = path
          .map((start) => scale * sum(range(width).map((k) => query[at * width + k] * key[start + k])))
          .map((score) => (cap ? cap * Math.tanh(score / cap) : score));
        const weights = scores.map((score) => Math.exp(score - Math.max(...scores)));
        return range(width).map((k) => sum(path.map((start, seen) => weights[seen] * value[start + k])) / sum(weights));
      });
      expect(expected.every((one, at) => Math.abs(values[at] - one) < 5e-5)).toBe(true);
    }),
    { numRuns: 60 },
  );
});

test('the heap gives out cleared spans that never overlap, and joins what is freed', () => {
  fc.assert(
    fc.property(
      fc.array(fc.tuple(between(1, 500), fc.nat(), fc.boolean()), { minLength: 1, size: 'large' }),
      (steps) => {
        const [heap, held] = [new Heap(), []];
        let [first, end] = [Infinity, 0];
        for (const [bytes, which, isFreed] of steps) {
          const span = heap.allocate(bytes);
          expect(heap.bytes(span.address, bytes).some(Boolean)).toBe(false);
          expect(held.every(({ address }) => address >= span.address + bytes || address < span.address)).toBe(true);
          heap.bytes(span.address, bytes).fill(1);
          [first, end] = [Math.min(first, span.address), Math.max(end, span.address + span.bytes)];
          held.push(span);
          if (isFreed) heap.free(held.splice(which % held.length, 1)[0]);
        }
        for (const span of held) heap.free(span);
        expect(heap.allocate(end - first).address).toBe(first);
      },
    ),
    { numRuns: 20 },
  );
});

test('more than 4 GB is refused in words', () => {
  expect(() => high.heap.allocate(2 ** 31)).toThrow('out of memory');
});

// Last, since it ends the helpers.
test('a job that traps is an error in whichever thread, and never a hang', () => {
  const outside = 2 ** 32 - 2 ** 20;
  for (let attempt = 0; attempt < 20; attempt++) {
    expect(() => machine.run(Kernel.PackFloats, 64, outside, 1, outside)).toThrow(/out of bounds|threads failed/);
  }
});
