/** The short convolution over a token and its nearest ancestors, and the cache of the inputs that it will read again. */
import type { Tensor } from 'onnxruntime-web';
import { range } from '../../common/numbers';
import type { Pass } from '../backend';
import { tappedLater, tapsOf } from '../cache-layout';
import { named, type CacheUse } from './cache';
import type { OrtModule } from './feeds';
import type { OnnxGraph } from './onnx';
import type { Signature } from './signature';

/** `kernel` has a row for each tap. */
export function convolved(
  graph: OnnxGraph,
  { convolutions }: Signature,
  [x, kernel, bias]: string[],
  shape: { taps: number; width: number },
): string {
  const { taps, width } = shape;
  const index = convolutions.push(shape) - 1;
  const rows = graph.concat([graph.input(`held${index}`, 'float32', ['held', width]), x!]);
  graph.output(`holding${index}`, 'Gather', [rows, graph.indices('holding')]);
  const inputs = graph.node('Gather', [rows, graph.input(`taps${taps}`, 'int32', ['tokens', taps])]);
  const total = graph.node('ReduceSum', [graph.node('Mul', [inputs, kernel!]), graph.integers(1)], { keepdims: 0 });
  return bias ? graph.node('Add', [total, bias]) : total;
}

export const holdingNames = ({ convolutions }: Signature): string[] =>
  range(convolutions.length).map((index) => `holding${index}`);

/** Each pass copies what it holds, since that is only a few rows for each fork. The first row is zeros, for a text's start. */
export class TapCache {
  private tensors: Tensor[];
  private rowOfSlot: number[] = [];
  private rows = 1;

  constructor(
    private readonly ort: OrtModule,
    private readonly signature: Signature,
  ) {
    this.tensors = signature.convolutions.map(
      ({ width }) => new ort.Tensor('float32', new Float32Array(width), [1, width]),
    );
  }

  use(pass: Pass): Omit<CacheUse, 'columns'> {
    const { tokens, parents, kept } = pass;
    const lengths = [...new Set(this.signature.convolutions.map(({ taps }) => taps))];
    const cached = this.rowOfSlot.length;
    const rowOf = (slot: number): number => (slot >= cached ? this.rows + slot - cached : (this.rowOfSlot[slot] ?? 0));
    const rowsOf = (slots: number[], ...shape: number[]): Tensor =>
      new this.ort.Tensor('int32', Int32Array.from(slots, rowOf), shape);
    const taps = lengths.map((length) => {
      const slots = tokens.flatMap((_, row) => tapsOf(parents, cached + row, length));
      return [`taps${length}`, rowsOf(slots, tokens.length, length)];
    });
    const holding = [-1, ...tappedLater(pass, Math.max(0, ...lengths))];
    const names = holdingNames(this.signature);
    const shapes = this.signature.convolutions.map(({ width }) => [holding.length, width]);
    return {
      feeds: { ...named('held', this.tensors), ...Object.fromEntries(taps), holding: rowsOf(holding, holding.length) },
      fetches: named('holding', shapes),
      update: (outputs) => {
        this.free();
        this.tensors = names.map((name) => outputs[name]!);
        const rows = new Map(holding.map((slot, row) => [slot, row]));
        [this.rowOfSlot, this.rows] = [kept.map((slot) => rows.get(slot) ?? 0), holding.length];
      },
    };
  }

  free(): void {
    for (const tensor of this.tensors) tensor.dispose();
  }
}
