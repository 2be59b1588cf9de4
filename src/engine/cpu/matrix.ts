/** A weight matrix in the kernels' memory, laid out as weights/rounding.ts says. Rows of zeros fill its last part. */
import { blocksIn, zeroBytesIn, type Bits } from '../weights/rounding';
import { roundedUp, type Span } from './heap';
import {
  BLOCK,
  FLOAT_PANEL_BYTES,
  FLOAT_TILE_BYTES,
  INTEGER_TILE_BYTES,
  Kernel,
  PART_COLUMNS,
  PART_TILES,
  TILE_ROWS,
} from './kernels/protocol';
import type { Machine } from './machine';

const ROWS_A_PART = 16;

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

export function readRows({ heap }: Machine, address: number, rows: number, width: number): Float32Array<ArrayBuffer> {
  const values = new Float32Array(rows * width);
  for (let row = 0; row < rows; row++) values.set(heap.floats(address + row * strideOf(width), width), row * width);
  return values;
}

/** Rounded weights are multiplied by integers, and others by floats. */
export const packedRowBytes = (width: number, isRounded: boolean): number =>
  (blocksIn(width) * (isRounded ? INTEGER_TILE_BYTES : FLOAT_TILE_BYTES)) / TILE_ROWS;

export function pack(machine: Machine, x: number, rows: number, width: number, isRounded: boolean, to: number): void {
  machine.run(isRounded ? Kernel.PackIntegers : Kernel.PackFloats, tilesIn(rows), x, blocksIn(width), to);
}

export class Matrix {
  readonly span: Span;
  readonly codes: number;
  readonly scales: number;
  readonly zeros: number;
  private readonly blocks: number;

  /** `values` has `columns` in each row. */
  constructor(
    private readonly machine: Machine,
    values: Float32Array,
    readonly columns: number,
    readonly bits: Bits | undefined,
    readonly rows = values.length / columns,
  ) {
    this.blocks = blocksIn(columns);
    const padded = roundedUp(rows, PART_COLUMNS);
    const codeBytes = (padded * this.blocks * BLOCK * (bits ?? 32)) / 8;
    const scaleBytes = bits ? padded * this.blocks * 4 : 0;
    this.span = machine.heap.allocate(codeBytes + scaleBytes + (bits === 4 ? padded * zeroBytesIn(columns) : 0));
    this.codes = this.span.address;
    this.scales = this.codes + codeBytes;
    this.zeros = this.scales + scaleBytes;
    if (bits) this.round(values, bits);
    else writeRows(machine, values, columns, this.codes);
  }

  /** `packed` rows times this matrix's transpose, plus the floats at `bias`, if given. */
  multiply(packed: number, rows: number, out: number, bias = 0): void {
    const { machine, blocks, bits = 32, codes, scales, zeros } = this;
    const columnParts = Math.ceil(this.rows / PART_COLUMNS);
    const parts = columnParts * Math.ceil(tilesIn(rows) / PART_TILES);
    machine.reserveScratch(blocks * FLOAT_PANEL_BYTES);
    // prettier-ignore
    machine.run(
      Kernel.Multiply, parts, packed, tilesIn(rows), blocks, bits, codes, scales, zeros, columnParts, bias, out, strideOf(this.rows),
    );
  }

  /** As floats. */
  copyRows(firstRow: number, rows: number, to: number): void {
    const { machine, blocks, bits, codes, scales, zeros } = this;
    const stride = strideOf(this.columns);
    if (bits) machine.run(Kernel.Expand, 1, firstRow, rows, blocks, bits, codes, scales, zeros, to);
    else machine.heap.bytes(to, rows * stride).set(machine.heap.bytes(codes + firstRow * stride, rows * stride));
  }

  free(): void {
    this.machine.heap.free(this.span);
  }

  private round(values: Float32Array, bits: Bits): void {
    const { machine, rows, columns, blocks, codes, scales, zeros } = this;
    const from = machine.staging.reserve(rows * strideOf(columns));
    writeRows(machine, values, columns, from);
    machine.run(
      Kernel.Round,
      Math.ceil(rows / ROWS_A_PART),
      ROWS_A_PART,
      rows,
      blocks,
      from,
      bits,
      codes,
      scales,
      zeros,
    );
  }
}
