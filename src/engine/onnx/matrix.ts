/** A weight matrix in the graph, with how it is rounded and held. Its values are read after the graph is laid out. */
import { sum } from '../../common/numbers';
import { loneMachine } from '../wasm/machine';
import { readMatrix as readRounded } from '../wasm/reading';
import { readValues, type MatrixLayout } from '../weights/layout';
import { BLOCK, blocksIn, expand, zeroBytesIn, type Rounded } from '../weights/quantization';
import type { Weights } from '../../models/weights/weights';
import type { OnnxGraph } from './onnx';

export interface HeldLayout extends MatrixLayout {
  /** Rounded values are held as float32, which is faster on a CPU. The scores are the same. */
  isExpanded: boolean;
}

export type MatrixValues = Rounded | Float32Array;

export async function readMatrix(layout: HeldLayout, weights: Weights): Promise<MatrixValues> {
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

function joined<Values extends Uint8Array | Float32Array>(parts: readonly Values[]): Values {
  const all = new (parts[0]!.constructor as new (length: number) => Values)(sum(parts.map(({ length }) => length)));
  parts.reduce((start, part) => (all.set(part, start), start + part.length), 0);
  return all;
}

/** One matrix with the rows of all. Each row is rounded alone, so this changes no value. */
export function stacked(parts: readonly MatrixValues[]): MatrixValues {
  const [first] = parts;
  if (parts.length === 1) return first!;
  if (first instanceof Float32Array) return joined(parts as Float32Array[]);
  const rounded = parts as Rounded[];
  return {
    ...first!,
    codes: joined(rounded.map(({ codes }) => codes)),
    scales: joined(rounded.map(({ scales }) => scales)),
    zeros: first!.zeros && joined(rounded.map(({ zeros }) => zeros!)),
  };
}

export interface Matrix {
  /** x times its transpose, plus `bias`. */
  times(x: string, bias?: string): string;
  /** A rounded matrix must have eight bits and whole blocks for this. */
  rowsAt(indices: string): string;
  /** Puts its values into the graph. */
  fill(values: MatrixValues): void;
}

export function matrixIn(graph: OnnxGraph, { rows, columns, bits, isExpanded }: HeldLayout): Matrix {
  const [matrix, scales, zeros] = [graph.newName(), graph.newName(), graph.newName()];
  if (!bits || isExpanded) {
    return {
      times: (x, bias) => graph.node('Gemm', [x, matrix, ...(bias ? [bias] : [])], { transB: 1 }),
      rowsAt: (indices) => graph.node('Gather', [matrix, indices]),
      fill: (values) => graph.constant('float32', [rows, columns], values as Float32Array, matrix),
    };
  }
  return {
    times(x, bias) {
      const inputs = [x, matrix, scales, bits === 4 ? zeros : '', '', bias ?? ''];
      // Any other accuracy level rounds the activations too, and then a score depends on what it was packed with.
      const attributes = { K: columns, N: rows, bits, block_size: BLOCK, accuracy_level: 0 };
      return graph.node('com.microsoft.MatMulNBits', inputs.slice(0, inputs.findLastIndex(Boolean) + 1), attributes);
    },
    rowsAt(indices) {
      const inputs = [matrix, indices, graph.reshape(scales, rows, -1, 1)];
      const attributes = { bits, block_size: BLOCK, gather_axis: 0, quantize_axis: 2 };
      return graph.reshape(graph.node('com.microsoft.GatherBlockQuantized', inputs, attributes), -1, columns);
    },
    fill(values) {
      const rounded = values as Rounded;
      graph.constant('uint8', [rows, blocksIn(columns), (BLOCK * bits) / 8], rounded.codes, matrix);
      graph.constant('float32', [rows, blocksIn(columns)], rounded.scales, scales);
      if (rounded.zeros) graph.constant('uint8', [rows, zeroBytesIn(columns)], rounded.zeros, zeros);
    },
  };
}
