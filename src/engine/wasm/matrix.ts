/** A weight matrix in the kernels' memory, laid out as weights/rounding.ts says. Rows of zeros fill its last part. */
import type { Bytes } from '../../data/files';
import { blocksIn, zeroBytesIn, type Bits, type Rounded } from '../weights/quantization';
import { roundedUp, type Span } from './heap';
import { BLOCK, FLOAT_PANEL_BYTES, Kernel, PART_COLUMNS, PART_TILES, Stored } from './kernels/protocol';
import type { Machine } from './machine';
import { readRows, strideOf, tilesIn, writeRows } from './rows';

const ROWS_A_PART = 16;
/** Before the stored bytes lies a word that tells of a fault, and a little is read beyond them. */
const MARGIN_BYTES = 64;

export interface MatrixShape {
  rows: number;
  columns: number;
  bits: Bits | undefined;
}

export class Matrix implements MatrixShape {
  readonly rows: number;
  readonly columns: number;
  readonly bits: Bits | undefined;
  /** Of the codes, or of the floats if it is not rounded. */
  readonly address: number;
  private readonly scales: number;
  private readonly zeros: number;
  private readonly blocks: number;
  private readonly span: Span;

  constructor(
    private readonly machine: Machine,
    { rows, columns, bits }: MatrixShape,
  ) {
    [this.rows, this.columns, this.bits, this.blocks] = [rows, columns, bits, blocksIn(columns)];
    const padded = roundedUp(rows, PART_COLUMNS);
    const codeBytes = (padded * this.blocks * BLOCK * (bits ?? 32)) / 8;
    const scaleBytes = bits ? padded * this.blocks * 4 : 0;
    this.span = machine.heap.allocate(codeBytes + scaleBytes + (bits === 4 ? padded * zeroBytesIn(columns) : 0));
    this.address = this.span.address;
    this.scales = this.address + codeBytes;
    this.zeros = this.scales + scaleBytes;
  }

  fill(values: Float32Array): this {
    this.fillFloats(0, (to) => writeRows(this.machine, values, this.columns, to));
    return this;
  }

  /** From a checkpoint's own bytes, with no floats made in JavaScript. Returns whether all values are finite. */
  fillStored(dtype: string, bytes: Bytes): boolean {
    const { machine, rows, columns } = this;
    let isFinite = false;
    this.fillFloats(roundedUp(bytes.length, MARGIN_BYTES) + 2 * MARGIN_BYTES, (to, spare) => {
      const fault = machine.heap.integers(spare, 1).fill(0);
      machine.heap.bytes(spare + MARGIN_BYTES).set(bytes);
      const given = [ROWS_A_PART, rows, columns, Stored[dtype as keyof typeof Stored], spare + MARGIN_BYTES, to, spare];
      machine.run(Kernel.Widen, Math.ceil(rows / ROWS_A_PART), ...given);
      isFinite = fault[0] === 0;
    });
    return isFinite;
  }

  /** `packed` rows times this matrix's transpose, plus the floats at `bias`, if given. */
  multiply(packed: number, rows: number, out: number, bias = 0): void {
    const { machine, blocks, bits = 32, address, scales, zeros } = this;
    const columnParts = Math.ceil(this.rows / PART_COLUMNS);
    const parts = columnParts * Math.ceil(tilesIn(rows) / PART_TILES);
    const weights = [bits, address, scales, zeros, columnParts, bias];
    machine.reserveScratch(blocks * FLOAT_PANEL_BYTES);
    machine.run(Kernel.Multiply, parts, packed, tilesIn(rows), blocks, ...weights, out, strideOf(this.rows));
  }

  /** As floats. */
  copyRows(firstRow: number, rows: number, to: number): void {
    const { machine, blocks, bits, address, scales, zeros } = this;
    const stride = strideOf(this.columns);
    if (bits) machine.run(Kernel.Expand, 1, firstRow, rows, blocks, bits, address, scales, zeros, to);
    else machine.heap.bytes().copyWithin(to, address + firstRow * stride, address + (firstRow + rows) * stride);
  }

  toFloats(): Float32Array<ArrayBuffer> {
    const { machine, rows, columns } = this;
    const to = machine.staging.reserve(rows * strideOf(columns));
    this.copyRows(0, rows, to);
    return readRows(machine, to, rows, columns);
  }

  toRounded(): Rounded {
    const { rows, columns, blocks } = this;
    const [bits, { heap }] = [this.bits!, this.machine];
    return {
      bits,
      columns,
      codes: heap.bytes(this.address, (rows * blocks * BLOCK * bits) / 8).slice(),
      scales: heap.floats(this.scales, rows * blocks).slice(),
      zeros: bits === 4 ? heap.bytes(this.zeros, rows * zeroBytesIn(columns)).slice() : undefined,
    };
  }

  free(): void {
    this.machine.heap.free(this.span);
  }

  /** `write` gets a place for the floats, and one of `spareBytes` for its own use. */
  private fillFloats(spareBytes: number, write: (to: number, spare: number) => void): void {
    const { machine, rows, blocks, bits, address, scales, zeros } = this;
    const spare = machine.staging.reserve(spareBytes + (bits ? rows * strideOf(this.columns) : 0));
    if (!bits) return write(address, spare);
    write(spare + spareBytes, spare);
    const given = [ROWS_A_PART, rows, blocks, spare + spareBytes, bits, address, scales, zeros];
    machine.run(Kernel.Round, Math.ceil(rows / ROWS_A_PART), ...given);
  }
}
