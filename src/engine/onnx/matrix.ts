/** A weight matrix in the graph. Its values are read after the graph is laid out. */
import { sum } from '../../common/numbers';
import type { Weights } from '../../models/weights/weights';
import { BLOCK } from '../wasm/kernels/protocol';
import { loneMachine } from '../wasm/machine';
import { readMatrix as readQuantized } from '../wasm/weights';
import { readFloats, type Slice } from '../weights/matrices';
import { blocksIn, dequantizeRow, rowBytesOf, type MatrixShape, type Quantized } from '../weights/quantization';
import type { OnnxGraph } from './onnx';

export type MatrixValues = Quantized | Float32Array;

export async function readMatrix(slice: Slice, weights: Weights, isDequantized: boolean): Promise<MatrixValues> {
  if (!slice.bits) return readFloats(slice, weights);
  const matrix = await readQuantized(loneMachine(), slice, weights);
  const values = isDequantized ? matrix.toFloats() : matrix.toQuantized();
  matrix.free();
  return values;
}

export function copyRow(values: MatrixValues, row: number, target: Float32Array): void {
  if (values instanceof Float32Array) target.set(values.subarray(row * target.length, (row + 1) * target.length));
  else dequantizeRow(values, row, target);
}

function joined<Values extends Uint8Array | Float32Array>(parts: readonly Values[]): Values {
  const all = new (parts[0]!.constructor as new (length: number) => Values)(sum(parts.map(({ length }) => length)));
  parts.reduce((start, part) => (all.set(part, start), start + part.length), 0);
  return all;
}

/** One matrix with the rows of all. Each row is quantized by itself, so this changes no value. */
export function stacked(parts: readonly MatrixValues[]): MatrixValues {
  const [first] = parts;
  if (parts.length === 1) return first!;
  if (first instanceof Float32Array) return joined(parts as Float32Array[]);
  const quantized = parts as Quantized[];
  return {
    ...first!,
    codes: joined(quantized.map(({ codes }) => codes)),
    scales: joined(quantized.map(({ scales }) => scales)),
    zeros: first!.zeros && joined(quantized.map(({ zeros }) => zeros!)),
  };
}

export interface Matrix {
  /** Multiplies `x` by the matrix's transpose, and adds `bias`. */
  times(x: string, bias?: string): string;
  /** A quantized matrix must have eight bits and whole blocks for this. */
  rowsAt(indices: string): string;
  /** Puts its values into the graph. */
  fill(values: MatrixValues): void;
}

export function matrixIn(graph: OnnxGraph, shape: MatrixShape, isDequantized: boolean): Matrix {
  const { rows, columns, bits } = shape;
  const [matrix, scales, zeros] = [graph.newName(), graph.newName(), graph.newName()];
  if (!bits || isDequantized) {
    return {
      times: (x, bias) => graph.node('Gemm', [x, matrix, ...(bias ? [bias] : [])], { transB: 1 }),
      rowsAt: (indices) => graph.node('Gather', [matrix, indices]),
      fill: (values) => graph.constant('float32', [rows, columns], values as Float32Array, matrix),
    };
  }
  return {
    times(x, bias) {
      const inputs = [x, matrix, scales, bits === 4 ? zeros : '', '', bias ?? ''];
      // Any other accuracy level quantizes the activations too, and then a score depends on the other requests in its batch.
      const attributes = { K: columns, N: rows, bits, block_size: BLOCK, accuracy_level: 0 };
      return graph.node('com.microsoft.MatMulNBits', inputs.slice(0, inputs.findLastIndex(Boolean) + 1), attributes);
    },
    rowsAt(indices) {
      const inputs = [matrix, indices, graph.reshape(scales, rows, -1, 1)];
      const attributes = { bits, block_size: BLOCK, gather_axis: 0, quantize_axis: 2 };
      return graph.reshape(graph.node('com.microsoft.GatherBlockQuantized', inputs, attributes), -1, columns);
    },
    fill(values) {
      const quantized = values as Quantized;
      graph.constant('uint8', [rows, blocksIn(columns), (BLOCK * bits) / 8], quantized.codes, matrix);
      graph.constant('float32', [rows, blocksIn(columns)], quantized.scales, scales);
      if (quantized.zeros) graph.constant('uint8', [rows, rowBytesOf(shape).zeros], quantized.zeros, zeros);
    },
  };
}
