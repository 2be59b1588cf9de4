import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loneMachine, fastestMachine } from '../../src/engine/wasm/machine';
import { readMatrix } from '../../src/engine/wasm/weights';
import { Evaluator, weightsOf } from '../../src/engine/weights/evaluator';
import { withFiles } from '../../src/models/weights/formula';
import { range, scramble, sum } from '../../src/common/numbers';

/** Here a file is its values. */
const read = async (file: Float32Array, start: number, end: number) => new Uint8Array(file.buffer.slice(start, end));

function stored(shape: number[], seed: number, factor = 1) {
  const file = Float32Array.from(
    range(shape[0] * (shape[1] ?? 1)),
    (i) => factor * (scramble(seed * 1000 + i + 1) / 2 ** 32 - 0.5),
  );
  return { kind: 'stored', name: 'tensor', dtype: 'F32', start: 0, shape, file };
}

function lora(base, seed: number, rank = 2, isTransposed = false) {
  const [n, m] = isTransposed ? base.shape.toReversed() : base.shape;
  return {
    kind: 'lowRank',
    shape: base.shape,
    of: [base, stored([n, rank], seed), stored([rank, m], seed + 1)],
    scale: 1.5,
    isTransposed,
  };
}

const close = (values) => Array.from(values, (value: number) => expect.closeTo(value, 4));
const size = fc.integer({ min: 1, max: 11 });

test('a low-rank update is the plain product, at any size and rank', () =>
  fc.assert(
    fc.asyncProperty(size, size, size, fc.boolean(), size, async (rows, columns, rank, isTransposed, blockValues) => {
      const formula = lora(stored([rows, columns], 0), 1, rank, isTransposed);
      const [base, left, right] = formula.of;
      const product = (i, j) =>
        sum(range(rank).map((k) => left.file[i * rank + k] * right.file[k * right.shape[1] + j]));
      const wanted = base.file.map((value, at) => {
        const [row, column] = [Math.floor(at / columns), at % columns];
        return value + 1.5 * (isTransposed ? product(column, row) : product(row, column));
      });
      expect([...(await new Evaluator(read, blockValues * 3).rows(formula, 0, rows))]).toEqual(close(wanted));
    }),
  ));

test('rows do not depend on the slices and blocks that they are read in', () => {
  const shape = [11, 5];
  const steps = {
    lora: (x, seed) => lora(x, seed),
    rows: (x, seed) => ({ kind: 'rescaled', shape, of: [x, stored([11], seed)], axis: 'rows' }),
    columns: (x, seed) => ({ kind: 'rescaled', shape, of: [x, stored([5], seed)], axis: 'columns' }),
    slerp: (x, seed) => ({ kind: 'slerp', shape, of: [x, lora(x, seed)], share: 0.3 }),
    stock: (x, seed) => ({ kind: 'stock', shape, of: [lora(x, seed), lora(x, seed, 3), x] }),
  };
  return fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...Object.keys(steps)), { maxLength: 5 }),
      size,
      size,
      fc.integer({ min: 1, max: 400 }),
      async (kinds, cut, blockValues, heldValues) => {
        const formula = kinds.reduce((x, kind, level) => steps[kind](x, 2 * level + 1), stored(shape, 0));
        const sliced = new Evaluator(read, blockValues * 2, heldValues);
        const slices = await Promise.all([sliced.rows(formula, 0, cut), sliced.rows(formula, cut, 11)]);
        expect(slices.flatMap((slice) => [...slice])).toEqual(close(await new Evaluator(read).rows(formula, 0, 11)));
      },
    ),
  );
});

test('twenty rounds of Branch-and-Merge read a small base once, and a large one once a round and never whole', async () => {
  const base = stored([8, 4], 0);
  const nested = range(20).reduce(
    (x, round) => ({ kind: 'slerp', shape: x.shape, of: [lora(x, 4 * round + 1), lora(x, 4 * round + 3)], share: 0.5 }),
    base,
  );
  const sent = structuredClone(
    withFiles(new Map([['w', nested]]), (values) => ({ values, isBase: values === base.file })),
  );
  const reads = [];
  const counting = ({ values, isBase }, start, end) => (isBase && reads.push(end - start), read(values, start, end));
  await new Evaluator(counting, 16).rows(sent.get('w'), 0, 8);
  expect(reads.splice(0)).toEqual([128]);
  await new Evaluator(counting, 16, 16).rows(sent.get('w'), 0, 8);
  expect(reads).toEqual(Array(2 * 21).fill(64));
});

test.each([
  ['SLERP with zeros', { kind: 'slerp', share: 0.5, of: [stored([4], 0, 0), stored([4], 0, 0)] }],
  ['SLERP of opposites', { kind: 'slerp', share: 0.5, of: [stored([4], 1), stored([4], 1, -1)] }],
  ['Model Stock of opposites', { kind: 'stock', of: [stored([4], 1), stored([4], 1, -1), stored([4], 0, 0)] }],
])('%s gives zeros, not NaN', async (_, formula) => {
  expect([...(await new Evaluator(read).rows({ ...formula, shape: [4] }, 0, 4))]).toEqual(close([0, 0, 0, 0]));
});

test('a weighted sum is taken in double precision, whatever types its terms are stored in', () =>
  fc.assert(
    fc.asyncProperty(size, size, fc.double({ min: 0, max: 1, noNaN: true }), async (rows, columns, share) => {
      const [a, b] = [1, 2].map((seed) => stored([rows, columns], seed));
      const bits = new Uint32Array(b.file.buffer).map((bits) => bits & 0xffff0000);
      const narrow = { ...b, dtype: 'BF16', file: Uint16Array.from(bits, (bits) => bits >>> 16) };
      const formula = { kind: 'sum', shape: a.shape, of: [a, narrow], weights: [1 - share, share] };
      const wanted = new Float32Array(bits.buffer).map((value, at) => (1 - share) * a.file[at] + share * value);
      expect(await new Evaluator(read, 7).rows(formula, 0, rows)).toEqual(wanted);
    }),
  ));

test.each([8, 4, undefined])(
  'a merge that is quantized block by block to %s bits is the same as whole',
  async (bits) => {
    const shape = [9000, 70];
    const formula = { kind: 'slerp', shape, share: 0.3, of: [stored(shape, 1), stored(shape, 700)] };
    const weights = weightsOf({ tensors: new Map([['w', formula]]), fileIds: [] }, read);
    const slice = { name: 'w', firstRow: 5, rows: 8990, columns: 70, bits };
    const whole = (await readMatrix(loneMachine(), slice, (...rows) => weights(...rows))).toFloats();
    for (const machine of [loneMachine(), fastestMachine()]) {
      const streamed = (await readMatrix(machine, slice, weights)).toFloats();
      expect(streamed.findIndex((value, at) => value !== whole[at])).toBe(-1);
    }
  },
);

test('a merge names the operand that is not finite, or else its own overflow', async () => {
  const [huge, broken] = [stored([40], 1), { ...stored([40], 2), name: 'broken' }];
  [huge.file[39], broken.file[39]] = [3e38, NaN];
  const sumOf = (...of) => new Evaluator(read).rows({ kind: 'sum', shape: [40], of, weights: [1, 1] }, 0, 40, 'w');
  await expect(sumOf(huge, broken)).rejects.toThrow('the tensor broken holds NaN');
  await expect(sumOf(huge, huge)).rejects.toThrow('the tensor w, with its adapters and merges applied, holds NaN');
});
