/**
 * Runs a program of tensors as an ONNX graph. Of a node's inputs, onnxruntime computes the one that was written last
 * first. Two choices here rely on that to save memory, but no result depends on it.
 */
import type { Tensor as OrtTensor } from 'onnxruntime-web';
import { range } from '../../common/numbers';
import type { LoadedProgram, Plan } from '../backend';
import { dimsOf, stepsTo, type Tensor } from '../gradients/tensors';
import { BLOCK } from '../wasm/kernels/protocol';
import type { Slice } from '../weights/matrices';
import { borrowWeights, newSession, releaseKeptSession, type Host } from './load';
import type { Matrix } from './matrix';
import { MOST_JOINED, OnnxGraph } from './onnx';
import { GraphWeights } from './weights';

// prettier-ignore
const OPERATORS = {
  exp: 'Exp', log: 'Log', sqrt: 'Sqrt', sigmoid: 'Sigmoid', tanh: 'Tanh', erf: 'Erf',
  add: 'Add', subtract: 'Sub', multiply: 'Mul', divide: 'Div', softmax: 'Softmax',
};

const nameOf = ({ serial }: Tensor): string => `t${serial}`;

/** The last layers' gradients are joined last, so they are computed first, and their inputs are freed early. */
function joined(graph: OnnxGraph, names: string[]): string {
  if (names.length <= MOST_JOINED) return graph.concat(names);
  const groups = range(Math.ceil(names.length / MOST_JOINED)).map(() => graph.concat(names.splice(0, MOST_JOINED)));
  return joined(graph, groups);
}

function compile(graph: OnnxGraph, steps: Tensor[], matrixOf: (slice: Slice) => Matrix): Map<Tensor, string> {
  const names = new Map<Tensor, string>();
  // These are written first, so that each matrix is expanded just before its product, and not all at the start.
  const expanded = new Map(
    steps.flatMap((step) => (step.kind === 'frozen' && step.isBackward ? [[step, matrixOf(step.slice).floats()]] : [])),
  );

  function write(step: Tensor): string {
    const inputs = step.inputs.map((input) => names.get(input)!);
    const [a, b] = inputs as [string, string];
    const ifGreater = (other: string, ...choices: string[]): string =>
      graph.node('Where', [graph.node('Greater', [a, other]), ...choices]);
    const [rank, length] = [step.shape.length, step.shape.at(-1) as number];
    switch (step.kind) {
      case 'input':
        return graph.input(nameOf(step), 'float32', step.shape);
      case 'constant':
        return rank === 0
          ? graph.scalar(step.values[0]!)
          : graph.constant('float32', step.shape as number[], step.values);
      case 'fused':
        throw new Error(`ONNX has no ${step.kernel}`);
      case 'step':
        return ifGreater(graph.scalar(0), graph.scalar(1), graph.scalar(0));
      case 'max':
        return ifGreater(b, a, b);
      case 'product': {
        const { flips } = step;
        if (rank === 2) return graph.node('Gemm', inputs, { transA: Number(flips[0]), transB: Number(flips[1]) });
        const flipped = inputs.map((name, place) => {
          const axes = range(step.inputs[place]!.shape.length);
          const perm = [...axes.slice(0, -2), ...axes.slice(-2).reverse()];
          return flips[place] ? graph.node('Transpose', [name], { perm }) : name;
        });
        return graph.node('MatMul', flipped);
      }
      case 'frozen':
        return step.isBackward ? graph.node('MatMul', [a, expanded.get(step)!]) : matrixOf(step.slice).times(a);
      case 'reshape':
        if (step.shape.join() === step.inputs[0]!.shape.join()) return a;
        return graph.reshape(a, ...dimsOf(step.shape, { tokens: -1, rows: -1, path: -1 }));
      case 'transpose':
        return graph.node('Transpose', [a], { perm: step.axes });
      case 'slice':
        return graph.node('Slice', [
          a,
          ...[step.start, step.start + length, rank - 1].map((one) => graph.integers(one)),
        ]);
      case 'pad': {
        const [none, after] = [range(rank - 1).fill(0), length - step.start - (step.inputs[0]!.shape.at(-1) as number)];
        return graph.node('Pad', [a, graph.integers(...none, step.start, ...none, after)]);
      }
      case 'sum':
      case 'highest':
        return graph.node(step.kind === 'sum' ? 'ReduceSum' : 'ReduceMax', [a, graph.integers(step.axis)]);
      default:
        return graph.node(OPERATORS[step.kind], inputs);
    }
  }

  for (const step of steps) {
    names.set(step, write(step));
    if (step.kind === 'reshape' && names.get(step) !== names.get(step.inputs[0]!))
      graph.declare(names.get(step)!, step.shape);
  }
  return names;
}

export async function loadProgram(this: Host, outputs: Tensor[][], plan: Plan): Promise<LoadedProgram> {
  const { ort } = this;
  const { isDequantized } = plan.variant ?? this.variantFor(plan.operations);
  const graph = new OnnxGraph();
  const graphWeights = new GraphWeights(graph, plan, isDequantized, this.gpu !== undefined);
  // Only a matrix of whole blocks can be expanded in the graph.
  const matrixOf = (slice: Slice): Matrix =>
    graph.once(`${slice.name} ${slice.firstRow}`, () =>
      graphWeights.matrix([{ ...slice, isDequantized: isDequantized || slice.columns % BLOCK !== 0 }]),
    );
  const names = compile(graph, stepsTo(outputs.flat()), matrixOf);
  outputs.forEach((group, index) => {
    const flat = group.map((one) => graph.reshape(names.get(one)!, -1));
    graph.output(`output${index}`, 'Identity', [joined(graph, flat)]);
  });

  await releaseKeptSession();
  const { weights, giveBack } = await borrowWeights(this, graphWeights, plan);
  // Optimizing thousands of small nodes takes longer than it saves, and folding constants would expand every matrix.
  const session = await newSession(this, graph, { graphOptimizationLevel: 'disabled' }).catch((error: unknown) => {
    giveBack();
    throw error;
  });
  return {
    run: async (feeds, lengths) => {
      const all: Record<string, OrtTensor> = { ...weights };
      feeds.forEach((values, input) => (all[nameOf(input)] = new ort.Tensor(values, dimsOf(input.shape, lengths))));
      const results = await session.run(all);
      await this.checkHealth?.();
      return outputs.map((_, index) => results[`output${index}`]!.data as Float32Array);
    },
    close: () => session.release().finally(giveBack),
  };
}
