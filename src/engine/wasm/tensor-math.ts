/** Calls the kernels of training on tensors in the kernels' memory. */
import { valuesIn } from '../../models/weights/safetensors';
import type { Flips } from '../gradients/tensors';
import { HeapBuffer, roundedUp } from './heap';
import {
  Binary,
  Fused,
  FUSED_ROWS,
  Kernel,
  TILE_COLUMNS,
  TILE_ROWS,
  Unary,
  PART_COLUMNS,
  VALUES_A_PART,
} from './kernels/protocol';
import type { Machine } from './machine';
import { pack, packedRowBytes, strideOf, tilesIn, type Matrix } from './matrix';

const AXES = 4;
/** So many bytes of a product's right factor stay in a core's cache while the rows of the left one pass by. */
const PART_BYTES = 2 ** 17;
const PART_ROWS = 32;

/** A tensor's values, row by row. */
export interface Dense {
  address: number;
  dims: number[];
}

/** Values at any distances. It has a step in bytes for each axis. */
export interface View {
  address: number;
  steps: number[];
}

/** A length of one gets a step of zero, so that it is broadcast. */
export function viewOf({ address, dims }: Dense, bytes = 4): View {
  return { address, steps: dims.map((length, axis) => (length === 1 ? 0 : bytes * valuesIn(dims.slice(axis + 1)))) };
}

const padded = (values: readonly number[], filler: number): number[] => [
  ...new Array<number>(AXES - values.length).fill(filler),
  ...values,
];

/** A factor of a product. One step leads to its next row if it is the left one, or column if the right, and one along the sum. */
type Factor = [address: number, lineStep: number, depthStep: number];

/** Numbers the products, so that a thread can tell whether it has laid out a factor already. */
let products = 0;

export class TensorMath {
  private readonly layout: HeapBuffer;
  private readonly ofRows: HeapBuffer;

  constructor(private readonly machine: Machine) {
    [this.layout, this.ofRows] = [new HeapBuffer(machine.heap), new HeapBuffer(machine.heap)];
  }

  map(operation: keyof typeof Unary, x: Dense, out: Dense): void {
    const count = valuesIn(x.dims);
    this.machine.run(Kernel.Map, Math.ceil(count / VALUES_A_PART), Unary[operation], x.address, count, out.address);
  }

  zip(operation: keyof typeof Binary, dims: readonly number[], ...views: [a: View, b: View, out: View]): void {
    const [lengths, ...steps] = [padded(dims, 1), ...views.map((view) => padded(view.steps, 0))];
    // The last axis takes in those before it as far as it can, since long runs are the fast ones.
    for (let axis = AXES - 2; axis >= 0; axis--) {
      if (lengths[AXES - 1] === 1) for (const own of steps) own[AXES - 1] = own[axis]!;
      if (lengths[axis] !== 1 && steps.some((own) => own[axis] !== own[AXES - 1]! * lengths[AXES - 1]!)) break;
      lengths[AXES - 1]! *= lengths[axis]!;
      lengths[axis] = 1;
    }
    const given = [Binary[operation], this.laidOut(lengths, ...steps), ...views.map(({ address }) => address)];
    this.machine.run(Kernel.Zip, Math.ceil(valuesIn(dims) / VALUES_A_PART), ...given);
  }

  copy(dims: readonly number[], from: View, to: View): void {
    this.zip('copy', dims, from, from, to);
  }

  reduce(operation: 'add' | 'max', { address, dims }: Dense, axis: number, out: Dense): void {
    const sizes = [valuesIn(dims.slice(0, axis)), dims[axis]!, valuesIn(dims.slice(axis + 1))] as const;
    const runs = Math.ceil(VALUES_A_PART / sizes[1] / sizes[2]);
    const given = [Binary[operation], runs, ...sizes, address, out.address];
    this.machine.run(Kernel.Reduce, Math.ceil(sizes[0] / runs), ...given);
  }

  softmax(x: Dense, out: Dense): void {
    const [axis, dims] = [x.dims.length - 1, x.dims.with(-1, 1)];
    const ofRows = { address: this.ofRows.reserve(4 * valuesIn(dims)), dims };
    this.reduce('max', x, axis, ofRows);
    this.zip('subtract', x.dims, viewOf(x), viewOf(ofRows), viewOf(out));
    this.map('exp', out, out);
    this.reduce('add', out, axis, ofRows);
    this.zip('divide', x.dims, viewOf(out), viewOf(ofRows), viewOf(out));
  }

  fused(kernel: keyof typeof Fused, inputs: Dense[], settings: number[], out: Dense): void {
    const [rows, first] = [out.dims[0]!, inputs[0]!.dims];
    // Attention lists up to every head of every token.
    this.machine.reserveScratch(8 * (valuesIn(first.slice(0, -1)) + 3));
    const [a, b, c] = [inputs[0]!.address, inputs[1]!.address, inputs[2]?.address ?? 0];
    const [parts, bytes] = [Math.ceil(rows / FUSED_ROWS), (4 * valuesIn(out.dims)) / rows];
    this.machine.run(Kernel.Fused, parts, Fused[kernel], a, b, c, rows, bytes, out.address, ...settings);
  }

  /** The floats at `addend` are added to the result. */
  product(a: Dense, b: Dense, flips: Flips, out: Dense, addend = 0): void {
    if (out.dims.length === 2) {
      const [aStride, bStride] = [4 * a.dims[1]!, 4 * b.dims[1]!];
      const left: Factor = flips[0] ? [a.address, 4, aStride] : [a.address, aStride, 4];
      const right: Factor = flips[1] ? [b.address, bStride, 4] : [b.address, 4, bStride];
      return this.multiply(left, right, a.dims[flips[0] ? 0 : 1]!, out, addend);
    }
    // Matrices that all meet the same one are one tall matrix.
    const tall = ({ address, dims }: Dense): Dense => ({ address, dims: [valuesIn(dims.slice(0, -1)), dims.at(-1)!] });
    if (b.dims.length < a.dims.length) return this.product(tall(a), b, flips, tall(out), addend);
    for (let place = 0; place < out.dims[0]!; place++) {
      const own = (x: Dense): Dense =>
        x.dims.length < out.dims.length
          ? x
          : { address: x.address + place * viewOf(x).steps[0]!, dims: x.dims.slice(1) };
      this.product(own(a), own(b), flips, own(out), addend && own({ ...out, address: addend }).address);
    }
  }

  /** For a quantized matrix the kernels of scoring do this, so the rows are copied to and from their padded layout. */
  timesTransposed(x: Dense, matrix: Matrix, out: Dense): void {
    const { machine } = this;
    const [rows, width] = x.dims as [number, number];
    if (!matrix.bits)
      return this.multiply([x.address, 4 * width, 4], [matrix.address, strideOf(width), 4], width, out, 0);
    const [inputBytes, packedBytes, outBytes] = [
      strideOf(width),
      packedRowBytes(width, matrix.bits),
      strideOf(matrix.rows),
    ];
    const tiled = tilesIn(rows) * TILE_ROWS;
    const input = machine.staging.reserve(tiled * (inputBytes + packedBytes + outBytes));
    const [packed, result] = [input + tiled * inputBytes, input + tiled * (inputBytes + packedBytes)];
    machine.heap.bytes().fill(0, input + (inputBytes === 4 * width ? rows * inputBytes : 0), packed);
    this.copy(x.dims, viewOf(x), { address: input, steps: [inputBytes, 4] });
    pack(machine, input, rows, width, matrix.bits, packed);
    matrix.multiply(packed, rows, result);
    this.copy(out.dims, { address: result, steps: [outBytes, 4] }, viewOf(out));
  }

  /** A quantized matrix's scales change along its rows, which are summed here, so it is expanded to floats first. */
  times(x: Dense, matrix: Matrix, out: Dense, addend = 0): void {
    const stride = strideOf(matrix.columns);
    const address = matrix.bits ? this.machine.staging.reserve(matrix.rows * stride) : matrix.address;
    if (matrix.bits) matrix.copyRows(0, matrix.rows, address);
    this.multiply([x.address, 4 * matrix.rows, 4], [address, 4, stride], matrix.rows, out, addend);
  }

  free(): void {
    this.layout.free();
    this.ofRows.free();
  }

  /** How the result is cut into parts changes no sum. */
  private multiply(a: Factor, b: Factor, depth: number, { address, dims }: Dense, addend: number): void {
    const { machine } = this;
    const [rows, columns] = [dims[0]!, dims[1]!];
    const fitting = PART_BYTES / 4 / depth;
    // Each thread lays out the columns that it needs. So they are shared only if there are too few to go round.
    const partRows = columns > 4 * machine.threads * fitting ? rows : PART_ROWS;
    const rowParts = Math.ceil(rows / partRows);
    const partColumns = roundedUp(Math.min(fitting, columns / Math.ceil(machine.threads / rowParts)), PART_COLUMNS);
    const parts = rowParts * Math.ceil(columns / partColumns);
    machine.reserveScratch(4 * (TILE_ROWS * TILE_COLUMNS + depth * partColumns));
    machine.run(
      Kernel.Product,
      parts,
      products++,
      partRows,
      partColumns,
      rows,
      columns,
      depth,
      ...a,
      ...b,
      addend,
      address,
    );
  }

  private laidOut(...rows: number[][]): number {
    this.layout.integers(AXES * rows.length).set(rows.flat());
    return this.layout.address;
  }
}
