/** Adapters in the graph. Their factors are inputs of any rank, so one session serves all the stages of a base. */
import { sum } from '../../common/numbers';
import type { Adapter } from '../backend';
import type { OnnxGraph } from './onnx';

/** A product of one or more linear layers, whose results lie side by side. */
export interface AdaptedProduct {
  /** The name of the first one's weight. */
  name: string;
  inputs: number;
  parts: { outputs: number; adapter?: Adapter }[];
}

const outputsOf = ({ parts }: AdaptedProduct): number => sum(parts.map(({ outputs }) => outputs));

export function withAdapter(graph: OnnxGraph, x: string, base: string, product: AdaptedProduct, index: number): string {
  const down = graph.input(`down${index}`, 'float32', [product.inputs, `rank${index}`]);
  const up = graph.input(`up${index}`, 'float32', [outputsOf(product), `rank${index}`]);
  return graph.node('Gemm', [graph.node('MatMul', [x, down]), up, base], { transB: 1 });
}

/** The parts' factors as one pair, in which each part's `up` is a block on the diagonal. */
function joined(product: AdaptedProduct): Adapter {
  const { inputs, parts } = product;
  if (parts.length === 1 && parts[0]!.adapter?.rank) return parts[0]!.adapter;
  // Some operators fail on an empty tensor, so a stage without an adapter gets one of zeros.
  const rank = Math.max(1, sum(parts.map(({ adapter }) => adapter?.rank ?? 0)));
  const all = { rank, down: new Float32Array(inputs * rank), up: new Float32Array(outputsOf(product) * rank) };
  const copy = (from: Float32Array, columns: number, to: Float32Array, start: number): void => {
    for (let at = 0, place = start; at < from.length; at += columns, place += rank) {
      to.set(from.subarray(at, at + columns), place);
    }
  };
  let [row, column] = [0, 0];
  for (const { outputs, adapter } of parts) {
    if (adapter) {
      copy(adapter.down, adapter.rank, all.down, column);
      copy(adapter.up, adapter.rank, all.up, row * rank + column);
      column += adapter.rank;
    }
    row += outputs;
  }
  return all;
}

export function factorsOf(
  products: readonly AdaptedProduct[],
): { name: string; values: Float32Array; dims: number[] }[] {
  return products.map(joined).flatMap((adapter, index) =>
    (['down', 'up'] as const).map((factor) => {
      const values = adapter[factor];
      return { name: `${factor}${index}`, values, dims: [values.length / adapter.rank, adapter.rank] };
    }),
  );
}
