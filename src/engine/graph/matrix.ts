/** A weight matrix in the graph, with how it is rounded and held. Its values are read after the graph is laid out. */
import { loneMachine } from '../cpu/machine';
import { readMatrix as readRounded } from '../cpu/reading';
import { readValues } from '../weights/layout';
import { BLOCK, blocksIn, expand, zeroBytesIn, type Bits, type Rounded } from '../weights/rounding';
import type { Weights } from '../weights/weights';
import type { OnnxGraph } from './onnx';

export interface MatrixLayout {
  tensor: string;
  firstRow: number;
  rows: number;
  columns: number;
  bits: Bits | undefined;
  /** Rounded values are held as float32, which is faster on a CPU. The scores are the same. */
  isExpanded: boolean;
  /** The checkpoint stores its columns as rows. Such a matrix is read whole. */
  isTransposed?: boolean;
}

export type MatrixValues = Rounded | Float32Array;

export async function readMatrix(layout: MatrixLayout, weights: Weights): Promise<MatrixValues> {
  if (!layout.bits) return readValues(layout, weights);
  const matrix = await readRounded(loneMachine(), layout, weights);
  const values = layout.isExpanded ? matrix.toFloats() : matrix.toRounded();
  matrix.free();
  return values;
}

export function copyRow(values: MatrixValues, row: number, target: Float32Array): void {
  if (values instanceof Float32Array) target.set(values.subarray(row * target.length, (row + 1) * target.length));
  else expand(values, row, target);
}

export interface Product {
  name: string;
  /** Puts the matrix's values into the graph. */
  fill(values: MatrixValues): void;
}

/** x times the matrix's transpose. */
export function multiplyBy(graph: OnnxGraph, x: string, { rows, columns, bits, isExpanded }: MatrixLayout): Product {
  const [matrix, scales, zeros] = [graph.newName(), graph.newName(), graph.newName()];
  if (!bits || isExpanded) {
    return {
      name: graph.node('Gemm', [x, matrix], { transB: 1 }),
      fill: (values) => graph.constant('float32', [rows, columns], values as Float32Array, matrix),
    };
  }
  // Any other accuracy level rounds the activations too, and then a score depends on what it was packed with.
  const attributes = { K: columns, N: rows, bits, block_size: BLOCK, accuracy_level: 0 };
  return {
    name: graph.node('com.microsoft.MatMulNBits', [x, matrix, scales, ...(bits === 4 ? [zeros] : [])], attributes),
    fill(values) {
      const rounded = values as Rounded;
      graph.constant('uint8', [rows, blocksIn(columns), (BLOCK * bits) / 8], rounded.codes, matrix);
      graph.constant('float32', [rows, blocksIn(columns)], rounded.scales, scales);
      if (rounded.zeros) graph.constant('uint8', [rows, zeroBytesIn(columns)], rounded.zeros, zeros);
    },
  };
}
