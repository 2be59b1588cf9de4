/** The operations that decoders and towers have in common, as steps for the kernels. */
import type { Precision } from '../../requests/engine';
import type { Activation, Attention, Norm } from '../../models/architectures/net';
import { layoutOf, type MatrixLayout } from '../weights/layout';
import { loadAll, type Load } from '../weights/loading';
import type { Weights } from '../../models/weights/weights';
import { offsetsIn, type CacheShape } from './cache';
import { Room } from './heap';
import { Kernel, LANES, Operation } from './kernels/protocol';
import type { Machine } from './machine';
import { Matrix } from './matrix';
import { Program, Value, type Frame } from './program';
import { keyOf, readMatrix } from './reading';
import { pack, packedRowBytes, tilesIn } from './rows';
import type { Sight } from './sight';

const ACTIVATIONS: Record<Activation, Operation> = {
  silu: Operation.Silu,
  gelu: Operation.Gelu,
  gelu_tanh: Operation.GeluTanh,
  relu: Operation.Relu,
};

/** Steps are laid out first, and their weights are read later. */
export type Held = () => Matrix;

export class KernelNet<Shared extends Frame> {
  protected readonly program: Program<Shared>;
  private readonly loads: Load[] = [];
  private readonly layouts: MatrixLayout[] = [];
  private readonly owned: { free(): void }[] = [];
  /** Query, key and value have one input, and so have an MLP's two halves. */
  private lastPacked?: { x: Value; packed: Value };

  constructor(
    protected readonly machine: Machine,
    protected readonly precision: Precision,
  ) {
    this.program = this.own(new Program(machine.heap));
  }

  async load(weights: Weights, onShare?: (share: number) => void): Promise<void> {
    this.program.assignBuffers();
    this.machine.shelf.keepOnly(this.layouts.map((layout) => keyOf(layout, weights)));
    await loadAll(this.loads, weights, onShare).catch((error: unknown) => {
      this.free();
      throw error;
    });
  }

  free(): void {
    for (const memory of this.owned.splice(0)) memory.free();
  }

  linear(x: Value, module: string, width: number, hasBias = false): Value {
    return this.product(x, layoutOf(module, this.precision, width, x.width), hasBias ? module : undefined);
  }

  rmsNorm(x: Value, module: string, { epsilon, offset }: Norm, span = x.width): Value {
    return this.norm(x, span, epsilon, this.vector(`${module}.weight`, span, offset));
  }

  layerNorm(x: Value, module: string, epsilon: number): Value {
    const [weights, bias] = ['weight', 'bias'].map((part) => this.vector(`${module}.${part}`, x.width));
    return this.norm(x, x.width, epsilon, weights!, bias);
  }

  activate(x: Value, activation: Activation): Value {
    return this.combine(ACTIVATIONS[activation], x);
  }

  add(a: Value, b: Value): Value {
    return this.combine(Operation.Add, a, b);
  }

  multiply(a: Value, b: Value): Value {
    return this.combine(Operation.Multiply, a, b);
  }

  scale(x: Value, factor: number): Value {
    return this.combine(Operation.Scale, x, x, factor);
  }

  /** Adds a step that writes `result`, at the address that it is given. */
  protected step(result: Value, inputs: readonly Value[], write: (out: number, frame: Shared) => void): Value {
    this.program.add(inputs, (frame) => write(result.reserve(this.machine.heap, frame.rows), frame), result);
    return result;
  }

  protected own<Memory extends { free(): void }>(memory: Memory): Memory {
    this.owned.push(memory);
    return memory;
  }

  protected room(): Room {
    return this.own(new Room(this.machine.heap));
  }

  protected matrix(layout: MatrixLayout): Held {
    const { shelf } = this.machine;
    let matrix: Matrix;
    this.layouts.push(layout);
    this.loads.push(async (weights) => {
      const key = keyOf(layout, weights);
      matrix = shelf.take(key) ?? (await readMatrix(this.machine, layout, weights));
      this.own({ free: () => shelf.put(key, matrix) });
    });
    return () => matrix;
  }

  /** `biased` is the module, if it has a bias. */
  protected product(x: Value, layout: MatrixLayout, biased?: string): Value {
    const [packed, matrix] = [this.packed(x, layout), this.matrix(layout)];
    const bias = biased === undefined ? undefined : this.vector(`${biased}.bias`, layout.rows);
    return this.step(new Value(layout.rows), [packed], (out, { rows }) =>
      matrix().multiply(packed.address, rows, out, bias?.().address),
    );
  }

  protected packed(x: Value, { bits }: MatrixLayout): Value {
    const isRounded = bits !== undefined;
    const rowBytes = packedRowBytes(x.width, isRounded);
    if (this.lastPacked?.x === x && this.lastPacked.packed.rowBytes === rowBytes) return this.lastPacked.packed;
    const packed = this.step(new Value(x.width, rowBytes), [x], (out, { rows }) =>
      pack(this.machine, x.address, rows, x.width, isRounded, out),
    );
    this.lastPacked = { x, packed };
    return packed;
  }

  /** `places` is where the list of each row's place lies. */
  protected keep(key: Value, value: Value, rows: number, places: number, shape: CacheShape, layer: number): void {
    const { keys, values } = offsetsIn(shape, layer);
    this.machine.run(Kernel.Keep, shape.heads, key.address, rows, key.stride, shape.width, places, keys);
    this.machine.run(Kernel.Keep, shape.heads, value.address, rows, value.stride, shape.width, places, values);
  }

  /** `look` gives what the rows see, and where that lies. */
  protected attended(
    query: Value,
    { heads, scale, cap = 0 }: Attention,
    shape: CacheShape,
    layer: number,
    look: (frame: Shared) => [Sight, number],
  ): Value {
    const [{ width }, { keys, values }] = [shape, offsetsIn(shape, layer)];
    // Rows may be dropped before this step, and a packed input cannot lose any.
    this.lastPacked = undefined;
    return this.step(new Value(query.width), [query], (out, frame) => {
      const [{ tiles, longest }, lists] = look(frame);
      this.machine.reserveScratch(4 * LANES * (4 + width + longest));
      // prettier-ignore
      this.machine.run(
        Kernel.Attend, tiles * shape.heads,
        query.address, frame.rows, query.stride, heads / shape.heads, width,
        lists, keys, values, scale ?? width ** -0.5, cap, out,
      );
    });
  }

  private vector(tensor: string, length: number, offset = 0): Held {
    let vector: Matrix;
    this.loads.push(async (weights) => {
      const values = (await weights(tensor, 0, length)).map((value) => value + offset);
      vector = this.own(new Matrix(this.machine, { rows: 1, columns: length, bits: undefined })).fill(values);
    });
    return () => vector;
  }

  private norm(x: Value, span: number, epsilon: number, weights: Held, bias?: Held): Value {
    return this.step(new Value(x.width), [x], (out, { rows }) => {
      const given = [x.address, x.stride, x.width, span, weights().address, bias?.().address ?? 0, epsilon, out];
      this.machine.run(Kernel.Normalise, tilesIn(rows), ...given);
    });
  }

  private combine(operation: Operation, a: Value, b = a, factor = 1): Value {
    return this.step(new Value(a.width), [a, b], (out, { rows }) =>
      this.machine.run(Kernel.Combine, tilesIn(rows), operation, a.address, b.address, factor, a.stride, out),
    );
  }
}
