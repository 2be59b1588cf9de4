/** A weight matrix in the graph. Its values are read after the graph is laid out. */
import { joined, range } from '../../common/numbers';
import type { Weights } from '../../models/weights/weights';
import { BLOCK } from '../wasm/kernels/protocol';
import { loneMachine } from '../wasm/machine';
import { readMatrix as readQuantized } from '../wasm/weights';
import { readFloats, type Slice } from '../weights/matrices';
import { blocksIn, dequantizeRow, rowBytesOf, type Quantized } from '../weights/quantization';
import type { OnnxGraph } from './onnx';

export type MatrixValues = Quantized | Float32Array;

export async function readMatrix(slice: Slice, weights: Weights): Promise<MatrixValues> {
  if (!slice.bits) return readFloats(slice, weights);
  const matrix = await readQuantized(loneMachine(), slice, weights);
  const values = slice.isDequantized ? matrix.toFloats() : matrix.toQuantized();
  matrix.free();
  return values;
}

export function copyRow(values: MatrixValues, row: number, target: Float32Array): void {
  if (values instanceof Float32Array) target.set(values.subarray(row * target.length, (row + 1) * target.length));
  else dequantizeRow(values, row, target);
}

/** One matrix with the rows of all. Each row is quantized by itself, so this changes no value. */
export function stacked(parts: readonly MatrixValues[]): MatrixValues {
  const [first] = parts;
  if (parts.length === 1) return first!;
  if (first instanceof Float32Array) return joined(Float32Array, parts as Float32Array[]);
  const quantized = parts as Quantized[];
  return {
    ...first!,
    codes: joined(
      Uint8Array,
      quantized.map(({ codes }) => codes),
    ),
    scales: joined(
      Float32Array,
      quantized.map(({ scales }) => scales),
    ),
    zeros:
      first!.zeros &&
      joined(
        Uint8Array,
        quantized.map(({ zeros }) => zeros!),
      ),
  };
}

/** One of the tensors that a matrix consists of. */
export interface Part {
  name: string;
  type: 'float32' | 'uint8';
  dims: number[];
  values: Float32Array | Uint8Array;
}

export interface Matrix {
  /** Multiplies `x` by the matrix's transpose, and adds `bias`. */
  times(x: string, bias?: string): string;
  /** A quantized matrix must have eight bits and whole blocks for this. */
  rowsAt(indices: string): string;
  /** All its rows, for which the same holds. */
  floats(): string;
  partsOf(values: MatrixValues): Part[];
}

/** Its parts are inputs of the graph if it `isFed`. Otherwise the caller makes them constants. */
export function matrixIn(graph: OnnxGraph, shape: Slice, isFed: boolean): Matrix {
  const { rows, columns, bits } = shape;
  const part = (type: Part['type'], ...dims: number[]): Omit<Part, 'values'> => {
    const name = graph.newName();
    return { name: isFed ? graph.input(name, type, dims) : name, type, dims };
  };
  if (!bits || shape.isDequantized) {
    const floats = part('float32', rows, columns);
    return {
      times: (x, bias) => graph.node('Gemm', [x, floats.name, ...(bias ? [bias] : [])], { transB: 1 }),
      rowsAt: (indices) => graph.node('Gather', [floats.name, indices]),
      floats: () => floats.name,
      partsOf: (values) => [{ ...floats, values: values as Float32Array }],
    };
  }
  const codes = part('uint8', rows, blocksIn(columns), (BLOCK * bits) / 8);
  const scales = part('float32', rows, blocksIn(columns));
  const zeros = bits === 4 ? part('uint8', rows, rowBytesOf(shape).zeros) : undefined;
  return {
    times(x, bias) {
      const inputs = [x, codes.name, scales.name, zeros?.name ?? '', '', bias ?? ''];
      // Any other accuracy level quantizes the activations too, which adds new noise to every stage.
      const attributes = { K: columns, N: rows, bits, block_size: BLOCK, accuracy_level: 0 };
      return graph.node('com.microsoft.MatMulNBits', inputs.slice(0, inputs.findLastIndex(Boolean) + 1), attributes);
    },
    rowsAt(indices) {
      const inputs = [codes.name, indices, graph.reshape(scales.name, rows, -1, 1)];
      const attributes = { bits, block_size: BLOCK, gather_axis: 0, quantize_axis: 2 };
      return graph.reshape(graph.node('com.microsoft.GatherBlockQuantized', inputs, attributes), -1, columns);
    },
    floats() {
      return this.rowsAt(
        graph.once(`rows ${rows}`, () => graph.constant('int32', [rows], Int32Array.from(range(rows)))),
      );
    },
    partsOf(values) {
      const quantized = values as Quantized;
      return [
        { ...codes, values: quantized.codes },
        { ...scales, values: quantized.scales },
        ...(zeros ? [{ ...zeros, values: quantized.zeros! }] : []),
      ];
    },
  };
}
