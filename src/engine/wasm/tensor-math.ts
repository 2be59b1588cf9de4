/** Calls the kernels of training on tensors in the kernels' memory. */
import { valuesIn } from '../../models/weights/safetensors';
import type { Flips } from '../gradients/tensors';
import { HeapBuffer, roundedUp } from './heap';
import { Binary, Kernel, TILE_COLUMNS, TILE_ROWS, Unary, VALUES_A_PART } from './kernels/protocol';
import type { Machine } from './machine';
import { pack, packedRowBytes, strideOf, tilesIn, type Matrix } from './matrix';

const AXES = 4;
/** So many tiles stay in a core's cache while the panels pass by. */
const PART_TILES = 32;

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

export class TensorMath {
  private readonly layout: HeapBuffer;
  private readonly packed: HeapBuffer;

  constructor(private readonly machine: Machine) {
    [this.layout, this.packed] = [new HeapBuffer(machine.heap), new HeapBuffer(machine.heap)];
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
    const ofRows = { address: this.packed.reserve(4 * valuesIn(dims)), dims };
    this.reduce('max', x, axis, ofRows);
    this.zip('subtract', x.dims, viewOf(x), viewOf(ofRows), viewOf(out));
    this.map('exp', out, out);
    this.reduce('add', out, axis, ofRows);
    this.zip('divide', x.dims, viewOf(out), viewOf(ofRows), viewOf(out));
  }

  product(a: Dense, b: Dense, flips: Flips, out: Dense): void {
    // Matrices that all meet the same one are one tall matrix.
    const tall = ({ address, dims }: Dense): Dense => ({ address, dims: [valuesIn(dims.slice(0, -1)), dims.at(-1)!] });
    if (b.dims.length < a.dims.length) return this.product(tall(a), b, flips, tall(out));
    const { machine } = this;
    const [[rows, columns], depth] = [out.dims.slice(-2) as [number, number], a.dims.at(flips[0] ? -2 : -1)!];
    const factors = [
      { x: a, lanes: TILE_ROWS, lines: rows, areColumns: flips[0] },
      { x: b, lanes: TILE_COLUMNS, lines: columns, areColumns: !flips[1] },
    ].map((one) => ({ ...one, dims: one.x.dims.slice(0, -2), bytes: 4 * depth * roundedUp(one.lines, one.lanes) }));
    const sizes = factors.map(({ dims, bytes }) => valuesIn(dims) * bytes);
    const start = this.packed.reserve(sizes[0]! + sizes[1]!);
    const [tiles, panels] = factors.map(({ x, lanes, lines, areColumns, dims, bytes }, place) => {
      const [address, groups] = [start + place * sizes[0]!, valuesIn(dims) * Math.ceil(lines / lanes)];
      machine.run(Kernel.PackLines, groups, lanes, x.address, lines, depth, Number(areColumns), address);
      return viewOf({ address, dims }, bytes);
    }) as [View, View];

    const batch = out.dims.slice(0, -2);
    const layout = this.laidOut(
      padded([...batch, 1], 1),
      ...[tiles, panels].map(({ steps }) => padded([...steps, 0], 0)),
    );
    const parts = valuesIn(batch) * Math.ceil(columns / TILE_COLUMNS) * Math.ceil(tilesIn(rows) / PART_TILES);
    machine.reserveScratch(4 * TILE_ROWS * TILE_COLUMNS);
    const given = [layout, tiles.address, panels.address, PART_TILES, rows, columns, depth, out.address];
    machine.run(Kernel.MultiplyPacked, parts, ...given);
  }

  /** The kernels of scoring do this, so the rows are copied to and from their padded layout. */
  timesTransposed(x: Dense, matrix: Matrix, out: Dense): void {
    const { machine } = this;
    const [rows, width] = x.dims as [number, number];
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
  times(x: Dense, matrix: Matrix, out: Dense): void {
    const [rows, stride] = [x.dims[0]!, strideOf(matrix.columns)];
    const address = this.machine.staging.reserve((matrix.rows + rows) * stride);
    matrix.copyRows(0, matrix.rows, address);
    const result = { address: address + matrix.rows * stride, dims: [rows, stride / 4] };
    this.product(x, { address, dims: [matrix.rows, stride / 4] }, [false, false], result);
    this.copy(out.dims, viewOf(result), viewOf(out));
  }

  free(): void {
    this.layout.free();
    this.packed.free();
  }

  private laidOut(...rows: number[][]): number {
    this.layout.integers(AXES * rows.length).set(rows.flat());
    return this.layout.address;
  }
}
