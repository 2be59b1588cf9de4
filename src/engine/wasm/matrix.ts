/** Matrices in the kernels' memory: rows of floats, and weights that may be quantized. */
import type { Bytes } from '../../data/files';
import { blocksIn, rowBytesOf, type MatrixShape, type Quantized } from '../weights/quantization';
import { roundedUp, type Span } from './heap';
import {
  BLOCK,
  FLOAT_PANEL_BYTES,
  FLOAT_TILE_BYTES,
  INTEGER_TILE_BYTES,
  Kernel,
  PART_COLUMNS,
  PART_TILES,
  Stored,
  TILE_ROWS,
} from './kernels/protocol';
import type { Machine } from './machine';

const ROWS_A_PART = 16;
/** The kernel that widens stored values writes a flag before them, and reads a little beyond them. */
const MARGIN_BYTES = 64;

type Bits = MatrixShape['bits'];

/** The bytes from one row of floats to the next. */
export const strideOf = (width: number): number => 4 * BLOCK * blocksIn(width);
export const tilesIn = (rows: number): number => Math.ceil(rows / TILE_ROWS);

export function writeRows({ heap }: Machine, values: Float32Array, width: number, address: number): void {
  const [rows, step] = [values.length / width, strideOf(width) / 4];
  const target = heap.floats(address, rows * step);
  if (step === width) return target.set(values);
  target.fill(0);
  for (let row = 0; row < rows; row++) target.set(values.subarray(row * width, (row + 1) * width), row * step);
}

export function readRows({ heap }: Machine, address: number, rows: number, width: number): Float32Array {
  if (strideOf(width) === 4 * width) return heap.floats(address, rows * width).slice();
  const values = new Float32Array(rows * width);
  for (let row = 0; row < rows; row++) values.set(heap.floats(address + row * strideOf(width), width), row * width);
  return values;
}

export const packedRowBytes = (width: number, bits: Bits): number =>
  (blocksIn(width) * (bits ? INTEGER_TILE_BYTES : FLOAT_TILE_BYTES)) / TILE_ROWS;

/** Lays out the input of a product with weights of so many `bits`: as integers if they are quantized, else as floats. */
export function pack(machine: Machine, x: number, rows: number, width: number, bits: Bits, to: number): void {
  machine.run(bits ? Kernel.PackIntegers : Kernel.PackFloats, tilesIn(rows), x, blocksIn(width), to);
}

/** A weight matrix, laid out as weights/quantization.ts says. It is padded with rows of zeros to whole parts. */
export class Matrix implements MatrixShape {
  readonly rows: number;
  readonly columns: number;
  readonly bits: Bits;
  /** Of the codes, or of the floats if it is not quantized. */
  readonly address: number;
  /** The bits, and the addresses of the codes, the scales and the zero points, as every kernel takes them. */
  private readonly parts: [bits: number, codes: number, scales: number, zeros: number];
  private readonly span: Span;

  constructor(
    private readonly machine: Machine,
    shape: MatrixShape,
  ) {
    ({ rows: this.rows, columns: this.columns, bits: this.bits } = shape);
    const [padded, { codes, scales, zeros }] = [roundedUp(shape.rows, PART_COLUMNS), rowBytesOf(shape)];
    this.span = machine.heap.allocate(padded * (codes + scales + zeros));
    const address = (this.address = this.span.address);
    this.parts = [shape.bits ?? 32, address, address + padded * codes, address + padded * (codes + scales)];
  }

  /** Fills as many rows as there are values for. */
  fill(values: Float32Array, firstRow = 0): this {
    this.fillWith(firstRow, values.length / this.columns, 0, (to) => writeRows(this.machine, values, this.columns, to));
    return this;
  }

  /** Takes a checkpoint's own bytes, so that JavaScript makes no floats. Returns whether all values are finite. */
  fillStored(dtype: string, bytes: Bytes): boolean {
    const { machine, rows, columns } = this;
    return this.fillWith(0, rows, roundedUp(bytes.length, MARGIN_BYTES) + 2 * MARGIN_BYTES, (to, spare) => {
      const fault = machine.heap.integers(spare, 1).fill(0);
      machine.heap.bytes(spare + MARGIN_BYTES).set(bytes);
      const given = [ROWS_A_PART, rows, columns, Stored[dtype as keyof typeof Stored], spare + MARGIN_BYTES, to, spare];
      machine.run(Kernel.Widen, Math.ceil(rows / ROWS_A_PART), ...given);
      return fault[0] === 0;
    });
  }

  /** Multiplies `packed` rows by this matrix's transpose, and adds the floats at `bias` unless that is 0. */
  multiply(packed: number, rows: number, out: number, bias = 0): void {
    const [blocks, columnParts] = [blocksIn(this.columns), Math.ceil(this.rows / PART_COLUMNS)];
    const given = [packed, tilesIn(rows), blocks, ...this.parts, columnParts, bias, out, strideOf(this.rows)];
    this.machine.reserveScratch(blocks * FLOAT_PANEL_BYTES);
    this.machine.run(Kernel.Multiply, columnParts * Math.ceil(tilesIn(rows) / PART_TILES), ...given);
  }

  /** Copies rows as floats. */
  copyRows(firstRow: number, rows: number, to: number): void {
    const { machine, columns, address } = this;
    const stride = strideOf(columns);
    if (this.bits) machine.run(Kernel.Dequantize, 1, firstRow, rows, blocksIn(columns), ...this.parts, to);
    else machine.heap.bytes().copyWithin(to, address + firstRow * stride, address + (firstRow + rows) * stride);
  }

  toFloats(): Float32Array {
    const { machine, rows, columns } = this;
    const to = machine.staging.reserve(rows * strideOf(columns));
    this.copyRows(0, rows, to);
    return readRows(machine, to, rows, columns);
  }

  toQuantized(): Quantized {
    const { machine, rows, columns } = this;
    const [[, codes, scales, zeros], bytes] = [this.parts, rowBytesOf(this)];
    return {
      columns,
      codes: machine.heap.bytes(codes, rows * bytes.codes).slice(),
      scales: machine.heap.floats(scales, rows * blocksIn(columns)).slice(),
      zeros: bytes.zeros > 0 ? machine.heap.bytes(zeros, rows * bytes.zeros).slice() : undefined,
    };
  }

  free(): void {
    this.machine.heap.free(this.span);
  }

  /** `write` gets an address for the floats, and one of `spareBytes` for its own use. */
  private fillWith<Result>(
    firstRow: number,
    rows: number,
    spareBytes: number,
    write: (to: number, spare: number) => Result,
  ): Result {
    const { machine, columns, bits } = this;
    const spare = machine.staging.reserve(spareBytes + (bits ? rows * strideOf(columns) : 0));
    if (!bits) return write(this.address + firstRow * strideOf(columns), spare);
    const result = write(spare + spareBytes, spare);
    const [[, codes, scales, zeros], bytes] = [this.parts, rowBytesOf(this)];
    const parts = [codes + firstRow * bytes.codes, scales + firstRow * bytes.scales, zeros + firstRow * bytes.zeros];
    const given = [ROWS_A_PART, rows, blocksIn(columns), spare + spareBytes, bits, ...parts];
    machine.run(Kernel.Quantize, Math.ceil(rows / ROWS_A_PART), ...given);
    return result;
  }
}

/** Multiplies `x` by the transpose of `weights`, for a caller that holds both outside the kernels' memory. */
export function productOf(
  machine: Machine,
  x: Float32Array,
  weights: Float32Array,
  columns: number,
  bits?: Bits,
): Float32Array {
  const [rows, width] = [x.length / columns, weights.length / columns];
  const matrix = new Matrix(machine, { rows: width, columns, bits }).fill(weights);
  const padded = tilesIn(rows) * TILE_ROWS;
  const [inputBytes, packedBytes] = [padded * strideOf(columns), padded * packedRowBytes(columns, bits)];
  const input = machine.staging.reserve(inputBytes + packedBytes + padded * strideOf(width));
  const [packed, out] = [input + inputBytes, input + inputBytes + packedBytes];
  writeRows(machine, x, columns, input);
  pack(machine, input, rows, columns, bits, packed);
  matrix.multiply(packed, rows, out);
  matrix.free();
  return readRows(machine, out, rows, width);
}
