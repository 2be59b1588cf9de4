/**
 * Says where each of a graph's weights lies. onnxruntime copies and repacks a constant, so on a CPU the matrices are
 * inputs, which it reads in place. They are constants on a GPU, and at four bits, whose fast kernel needs the repacking.
 */
import { sum } from '../../common/numbers';
import type { OperationOf, Weight } from '../../models/architectures/operations';
import type { Plan } from '../backend';
import { readFloats, slicesOf, type Load, type Slice } from '../weights/matrices';
import { withAdapter, type AdaptedProduct } from './adapter';
import { matrixIn, readMatrix, stacked, type Matrix, type MatrixValues, type Part } from './matrix';
import type { OnnxGraph } from './onnx';

export class GraphWeights {
  /** The graph lacks its constants until these have run. */
  readonly loads: Load[] = [];
  /** The names of the weights that they read. */
  readonly constants: string[] = [];
  /** The slices that are no constants. `place` takes one's values, and gives the inputs that they make. */
  readonly outside: { slice: Slice; place(values: MatrixValues): Part[] }[] = [];
  readonly adapted: AdaptedProduct[] = [];

  constructor(
    private readonly graph: OnnxGraph,
    private readonly plan: Plan,
    private readonly isDequantized: boolean,
    private readonly isOnGpu: boolean,
  ) {}

  slicesOf(weight: Weight, sliceRows?: number): Slice[] {
    return slicesOf(weight, this.plan.precision, sliceRows).map((slice) => ({
      ...slice,
      isDequantized: this.isDequantized,
    }));
  }

  /** One float32 constant with these weights one after another. */
  constant(parts: Weight[], shape = parts[0]!.shape): string {
    const [name, slices] = [this.graph.newName(), parts.flatMap((part) => this.slicesOf(part))];
    this.addLoad(slices, async () => {
      const values = await Promise.all(slices.map((slice) => readFloats(slice, this.plan.weights)));
      this.graph.constant('float32', shape, stacked(values) as Float32Array, name);
    });
    return name;
  }

  /** One matrix with the rows of all the slices. */
  matrix(slices: Slice[]): Matrix {
    const shape = { ...slices[0]!, rows: sum(slices.map(({ rows }) => rows)) };
    const matrix = matrixIn(this.graph, shape, this.isFed(slices));
    if (this.isFed(slices)) this.outside.push({ slice: shape, place: matrix.partsOf });
    else {
      this.addLoad(slices, async () => {
        const values = stacked(await Promise.all(slices.map((slice) => readMatrix(slice, this.plan.weights))));
        for (const part of matrix.partsOf(values)) this.graph.constant(part.type, part.dims, part.values, part.name);
      });
    }
    return matrix;
  }

  /** Slices whose rows are looked up outside the graph. The list is empty until the weights are read. */
  table(slices: Slice[]): MatrixValues[] {
    const table: MatrixValues[] = [];
    slices.forEach((slice, index) => this.outside.push({ slice, place: (values) => ((table[index] = values), []) }));
    return table;
  }

  /** One product for linear layers that have the same input. Their results lie side by side. */
  product(x: string, linears: OperationOf<'linear'>[]): string {
    const slices = linears.flatMap(({ weight }) => this.slicesOf(weight));
    const biases = linears.flatMap(({ bias }) => bias ?? []);
    const bias = biases.length > 0 ? this.constant(biases, [sum(linears.map(({ width }) => width))]) : undefined;
    const base = this.matrix(slices).times(x, bias);
    const parts = slices.map(({ name, rows }) => ({ outputs: rows, adapter: this.plan.adapters?.get(name) }));
    // A session that holds the base must also serve the run's other stages, so it gets their adapters' inputs.
    if (!parts.some(({ adapter }) => adapter && (adapter.rank > 0 || !this.isFed(slices)))) return base;
    const product = { name: slices[0]!.name, inputs: slices[0]!.columns, parts };
    return withAdapter(this.graph, x, base, product, this.adapted.push(product) - 1);
  }

  private isFed(slices: Slice[]): boolean {
    return !this.isOnGpu && slices.length === 1 && (this.isDequantized || slices[0]!.bits !== 4);
  }

  private addLoad(slices: Slice[], load: Load): void {
    this.constants.push(...slices.map(({ name }) => name));
    this.loads.push(load);
  }
}
