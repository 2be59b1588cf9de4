/** What the graphs of decoders and of towers share. Every operator has a WebGPU kernel, so that none falls to the CPU. */
import { sum } from '../../common/numbers';
import type { Activation } from '../../models/architectures/net';
import { layoutOf } from '../weights/layout';
import type { Load } from '../weights/loading';
import { matrixIn, readMatrix, stacked, type HeldLayout } from './matrix';
import { OnnxGraph } from './onnx';
import type { Target } from './signature';
import { Value, type Projection } from './value';

export class OnnxLayers {
  readonly graph = new OnnxGraph();
  readonly loads: Load[] = [];

  constructor(protected readonly target: Target) {}

  linear(x: Value, module: string, width: number, hasBias = false): Value {
    return this.projection(x, this.layout(module, width, x.width), hasBias ? module : undefined);
  }

  layerNorm(x: Value, module: string, epsilon: number): Value {
    const weights = ['weight', 'bias'].map((part) => this.unrounded(`${module}.${part}`, [x.width]));
    return this.normalised(x, 'LayerNormalization', weights, epsilon);
  }

  activate(x: Value, activation: Activation): Value {
    const { graph } = this;
    const nodes: Record<Activation, () => string> = {
      silu: () => graph.node('com.microsoft.QuickGelu', [x.name], { alpha: { float: 1 } }),
      gelu: () => graph.node('Gelu', [x.name]),
      gelu_tanh: () => graph.node('com.microsoft.FastGelu', [x.name]),
      relu: () => graph.node('Relu', [x.name]),
    };
    return x.followedBy(nodes[activation]());
  }

  add(a: Value, b: Value): Value {
    return a.followedBy({ step: { kind: 'sum', of: [a, b] }, write: () => this.graph.node('Add', [a.name, b.name]) });
  }

  /** On a GPU, the norm of a sum does the adding too. */
  protected normalised(x: Value, operator: string, weights: readonly string[], epsilon: number): Value {
    const { graph } = this;
    const [step, attributes] = [x.unwritten, { epsilon: { float: epsilon } }];
    if (!this.target.isOnGpu || step?.kind !== 'sum') {
      return x.followedBy(graph.node(operator, [x.name, ...weights], { ...attributes, axis: -1 }));
    }
    const [normal, total] = [graph.newName(), graph.newName()];
    const inputs = [...step.of.map(({ name }) => name), ...weights];
    graph.write(`com.microsoft.Skip${operator}`, inputs, attributes, [normal, '', '', total]);
    x.writtenAs(total);
    return x.followedBy(normal);
  }

  /** `biased` is the module that holds its bias. */
  protected projection(x: Value, layout: HeldLayout, biased: string | undefined): Value {
    const step: Projection = { kind: 'projection', of: x, layout, bias: biased && `${biased}.bias` };
    return x.followedBy({ step, write: () => this.product([step]) }, layout.rows);
  }

  /** The values side by side, if they are projections of one input and so can be a single product. */
  protected sideBySide(values: readonly Value[]): Value | undefined {
    const steps = values.map(({ unwritten }) => unwritten);
    if (!steps.every((step) => step?.kind === 'projection')) return undefined;
    const first = steps[0]!;
    if (steps.some(({ of, bias }) => of !== first.of || !bias !== !first.bias)) return undefined;
    return first.of.followedBy(this.product(steps), sum(values.map(({ width }) => width)));
  }

  protected unrounded(tensor: string, shape: [number, ...number[]], offset = 0): string {
    const name = this.graph.newName();
    this.loads.push(async (weights) => {
      const values = await weights(tensor, 0, shape[0]);
      this.graph.constant('float32', shape, offset ? values.map((value) => value + offset) : values, name);
    });
    return name;
  }

  protected layout(module: string, rows: number, columns: number): HeldLayout {
    const { precision, isExpanded } = this.target;
    return { ...layoutOf(module, precision, rows, columns), isExpanded };
  }

  private product(steps: readonly Projection[]): string {
    const { graph } = this;
    const { of: x, layout, bias } = steps[0]!;
    const rows = sum(steps.map((step) => step.layout.rows));
    const [matrix, biases] = [matrixIn(graph, { ...layout, rows }), bias && graph.newName()];
    const product = matrix.times(x.name, biases);
    this.loads.push(async (weights) => {
      matrix.fill(stacked(await Promise.all(steps.map((step) => readMatrix(step.layout, weights)))));
      if (!biases) return;
      const parts = await Promise.all(steps.map((step) => weights(step.bias!, 0, step.layout.rows)));
      graph.constant('float32', [rows], stacked(parts) as Float32Array, biases);
    });
    return product;
  }
}
