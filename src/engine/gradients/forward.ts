/** The walk that writes a decoder's operations in tensors, from which their gradients follow. */
import type { Activation, Operation, OperationOf, Rope, Weight } from '../../models/architectures/operations';
import { FIRST_VECTOR, type Plan } from '../backend';
import { readMatrix } from '../onnx/matrix';
import { readFloats, slicesOf } from '../weights/matrices';
import type { Batch, Inputs } from './batch';
import * as fused from './fused';
import { attend, capped, convolve, recur } from './mixers';
import { add, constant, divide, frozen, map, max, multiply, product, reshape, slice, subtract } from './tensors';
import { sumAlong, type Tensor } from './tensors';

/** An adapter's factors, laid out as in `Adapter`. */
export type Factors = [down: Tensor, up: Tensor];

export interface Forward {
  /** Those of a batch's `rows`, for each slice of the vocabulary. */
  logits: Tensor[];
  /** What goes into each adapted layer and what comes out, by its weight's name. */
  adapted: Map<string, [x: Tensor, y: Tensor]>;
}

/** The layers in which a token depends on others. */
const MIXERS: Operation['kind'][] = ['attend', 'convolve', 'recur'];

const ACTIVATIONS: Record<Activation, (x: Tensor) => Tensor> = {
  silu: (x) => multiply(x, map('sigmoid', x)),
  gelu: (x) => multiply(x, add(multiply(map('erf', multiply(x, Math.SQRT1_2)), 0.5), 0.5)),
  gelu_tanh(x) {
    const cubic = multiply(x, add(multiply(multiply(x, x), 0.044715), 1));
    return multiply(x, map('sigmoid', multiply(cubic, Math.sqrt(8 / Math.PI))));
  },
  relu: (x) => max(x, 0),
};

/** Lets `work` see the channels as equal runs. */
function inRuns(x: Tensor, runs: number, work: (x: Tensor) => Tensor): Tensor {
  if (runs === 1) return work(x);
  const result = work(reshape(x, x.shape[0]!, runs, (x.shape[1] as number) / runs));
  return reshape(result, x.shape[0]!, runs * (result.shape[2] as number));
}

const mean = (x: Tensor): Tensor => multiply(sumAlong(x), 1 / (x.shape.at(-1) as number));

function normalised(x: Tensor, gains: Tensor | undefined, epsilon: number): Tensor {
  const normal = multiply(x, divide(1, map('sqrt', add(mean(multiply(x, x)), epsilon))));
  return gains ? multiply(normal, gains) : normal;
}

/** The cosine and the sine that turn each channel of a head. */
function wavesOf(inputs: Inputs, { headWidth, frequencies, amplitude }: Rope): Tensor[] {
  return (['cos', 'sin'] as const).map((wave) => {
    const byPosition: Float32Array[] = [];
    function rowAt(position: number): Float32Array {
      const row = new Float32Array(headWidth).fill(Math[wave](0));
      const turned = frequencies.map((rate) => amplitude * Math[wave](Math.fround(position * rate)));
      row.set([...turned, ...turned]);
      return row;
    }
    return inputs.of(
      `${wave} ${headWidth} ${amplitude} ${frequencies}`,
      ['tokens', 1, headWidth],
      (values, { depths }) =>
        depths.forEach((position, row) => values.set((byPosition[position] ??= rowAt(position)), row * headWidth)),
    );
  });
}

/** A product with a fixed matrix swaps the channels of each pair, which takes fewer steps than cutting and joining. */
function rotated(x: Tensor, [cosines, sines]: Tensor[], pairs: number): Tensor {
  const headWidth = cosines!.shape.at(-1) as number;
  const swap = new Float32Array(headWidth ** 2);
  for (let pair = 0; pair < pairs; pair++) {
    swap[pair * headWidth + pair + pairs] = 1;
    swap[(pair + pairs) * headWidth + pair] = -1;
  }
  const heads = reshape(x, 'tokens', (x.shape[1] as number) / headWidth, headWidth);
  const swapped = product(heads, constant(swap, headWidth, headWidth));
  return reshape(add(multiply(heads, cosines!), multiply(swapped, sines!)), ...x.shape);
}

function picked(inputs: Inputs, x: Tensor): Tensor {
  const picks = inputs.of('rows', ['rows', 'tokens'], (values, { rows, tokens }) =>
    rows.forEach((row, place) => (values[place * tokens.length + row] = 1)),
  );
  return product(picks, x);
}

/** `adapters` go by the weights' names. */
export async function forward(
  { operations, weights, precision }: Plan,
  adapters: ReadonlyMap<string, Factors>,
  inputs: Inputs,
  mayFuse = false,
): Promise<Forward> {
  const fuses = (...widths: number[]): boolean => mayFuse && widths.every((width) => width % 4 === 0);
  const adapted: Forward['adapted'] = new Map();
  const matrixOf = (weight: Weight): ReturnType<typeof slicesOf>[0] => slicesOf(weight, precision)[0]!;

  async function valuesOf(weight: Weight): Promise<Tensor> {
    const values = await readFloats(matrixOf(weight), weights);
    return constant(values, values.length);
  }

  /** No gradient reaches a table, so only the rows that are used are ever read. */
  function lookUp(weight: Weight, width: number, rowsOf: (batch: Batch) => number[]): Tensor {
    const rows = new Map<number, Float32Array>();
    return inputs.of(weight, ['tokens', width], async (values, batch) => {
      for (const [place, firstRow] of rowsOf(batch).entries()) {
        const given = firstRow >= FIRST_VECTOR ? batch.vectors![firstRow - FIRST_VECTOR] : undefined;
        if (!given && !rows.has(firstRow)) {
          const row = { ...matrixOf(weight), firstRow, rows: 1, isDequantized: true };
          rows.set(firstRow, (await readMatrix(row, weights)) as Float32Array);
        }
        values.set(given ?? rows.get(firstRow)!, place * width);
      }
    });
  }

  async function write(operation: Operation, given: Tensor[]): Promise<Tensor> {
    const [{ width, bias }, [x, y]] = [operation, given as [Tensor, Tensor]];
    const biases = bias && (await valuesOf(bias));
    const biased = (result: Tensor): Tensor => (biases ? add(result, biases) : result);
    switch (operation.kind) {
      case 'embedTokens':
        return lookUp(operation.weight, width, ({ tokens }) => tokens);
      case 'embedPositions':
        return lookUp(operation.weight, width, ({ depths }) => depths);
      case 'linear': {
        const [base, factors] = [biased(frozen(x, matrixOf(operation.weight))), adapters.get(operation.weight.name)];
        if (!factors) return base;
        const result = add(base, product(product(x, factors[0]), factors[1], [false, true]));
        adapted.set(operation.weight.name, [x, result]);
        return result;
      }
      case 'norm': {
        const { span, epsilon, weight } = operation;
        const gains = weight && (await valuesOf(weight));
        const norm = gains && fuses(span) ? fused.normalised : normalised;
        return inRuns(x, width / span, (runs) =>
          biased(norm(bias ? subtract(runs, mean(runs)) : runs, gains!, epsilon)),
        );
      }
      case 'slice':
        return inRuns(x, operation.groups, (runs) => slice(runs, operation.start, width / operation.groups));
      case 'rope': {
        const [{ rope }, pairs] = [operation, operation.rope.frequencies.length];
        return (fuses(rope.headWidth, pairs) ? fused.rotated : rotated)(x, wavesOf(inputs, rope), pairs);
      }
      case 'attend':
        return (fuses(operation.attention.headWidth) ? fused.attend : attend)(inputs, given, operation.attention);
      case 'convolve':
        return biased(convolve(inputs, x, await valuesOf(operation.weight), operation.taps));
      case 'recur':
        return recur(inputs, [await valuesOf(operation.weight), biases!, ...given], operation.recurrence);
      case 'activate':
        return ACTIVATIONS[operation.activation](x);
      case 'add':
        return add(x, y);
      case 'multiply': {
        const gate = operation.inputs[0]!;
        const isSilu = gate.kind === 'activate' && gate.activation === 'silu';
        const before = isSilu && fuses(width) ? givenTo(gate)[0]! : undefined;
        return before?.shape.join() === y.shape.join() ? fused.siluGated(before, y) : multiply(x, y);
      }
      case 'gate':
        return multiply(x, map('sigmoid', y));
      case 'scale':
        return multiply(x, operation.factor);
      case 'scaleByWeight': {
        const runs = operation.weight.shape[0]!;
        const factors = reshape(await valuesOf(operation.weight), runs, 1);
        return inRuns(x, runs, (own) => multiply(own, factors));
      }
      case 'given':
        // Only an image gives vectors.
        return constant([0]);
      default:
        throw new Error(`a decoder has no ${operation.kind}`);
    }
  }

  const [results, ofRows] = [new Map<Operation, Tensor>(), new Map<Tensor, Tensor>()];
  // After the last mixer, only the tokens that predict something count.
  const tail = new Set(operations.slice(operations.findLastIndex(({ kind }) => MIXERS.includes(kind)) + 1));
  function givenTo(operation: Operation): Tensor[] {
    return operation.inputs.map((input) => {
      const x = results.get(input)!;
      if (!tail.has(operation) || x.shape[0] !== 'tokens') return x;
      if (!ofRows.has(x)) ofRows.set(x, (fuses(input.width) ? fused.picked : picked)(inputs, x));
      return ofRows.get(x)!;
    });
  }
  for (const operation of operations.slice(0, -1)) results.set(operation, await write(operation, givenTo(operation)));

  const head = operations.at(-1) as OperationOf<'logits'>;
  const logits = slicesOf(head.weight, precision).map((part) => capped(frozen(givenTo(head)[0]!, part), head.cap));
  return { logits, adapted };
}
