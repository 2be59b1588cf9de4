import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loneMachine } from '../../src/engine/wasm/machine';
import { Matrix } from '../../src/engine/wasm/matrix';
import { BLOCK } from '../../src/engine/wasm/kernels/protocol';
import { dequantizeRow } from '../../src/engine/weights/quantization';
import { allFinite, widen } from '../../src/models/weights/widen';

test('quantization moves no value by more than a step of its block, and keeps zero', () => {
  const values = fc.array(
    fc.oneof(
      fc.constant(0),
      fc.integer({ min: -1e6, max: 1e6 }).map((n) => n / 1e5),
    ),
    { minLength: 200, maxLength: 200 },
  );
  fc.assert(
    fc.property(values, fc.constantFrom(8, 25, 40, 100), fc.constantFrom(4, 8), (numbers, columns, bits) => {
      const [matrix, back] = [Float32Array.from(numbers), new Float32Array(numbers.length)];
      const quantized = new Matrix(loneMachine(), { rows: matrix.length / columns, columns, bits }).fill(matrix);
      for (let row = 0; row < quantized.rows; row++)
        dequantizeRow(quantized.toQuantized(), row, back.subarray(row * columns));
      expect(quantized.toFloats()).toEqual(back);
      const strays = matrix.filter((value, index) => {
        const start = index - ((index % columns) % BLOCK);
        const block = [0, ...matrix.subarray(start, Math.min(start + BLOCK, index - (index % columns) + columns))];
        const step =
          bits === 8 ? Math.max(...block.map(Math.abs)) / 128 : (Math.max(...block) - Math.min(...block)) / 15;
        return Math.abs(back[index] - value) > (value === 0 ? 0 : step * 1.001);
      });
      expect([...strays]).toEqual([]);
    }),
  );
});

test('half precision widens exactly, subnormals included', () => {
  const widened = (dtype: string, ...bits: number[]) => widen(dtype, new Uint8Array(Uint16Array.from(bits).buffer));
  expect([...widened('F16', 0x3c00, 0xc100, 0x0001, 0x7bff)]).toEqual([1, -2.5, 2 ** -24, 65504]);
  expect([...widened('BF16', 0x3f80, 0xc020)]).toEqual([1, -2.5]);
  expect([0x7c00, 0xfc00, 0x7e00, 0x7bff].map((bits) => allFinite(widened('F16', 0, bits)))).toEqual([
    false,
    false,
    false,
    true,
  ]);
});
