/** The walk that writes a decoder's operations in tensors, from which their gradients follow. */
import type { Activation, Operation, OperationOf, Rope, Weight } from '../../models/architectures/operations';
import { FIRST_VECTOR, type Plan } from '../backend';
import { readMatrix } from '../onnx/matrix';
import { readFloats, slicesOf } from '../weights/matrices';
import type { Batch, Inputs } from './batch';
import { attend, capped, convolve, recur } from './mixers';
import { add, constant, divide, frozen, map, max, multiply, product, reshape, slice, subtract } from './tensors';
import { sumAlong, type Tensor } from './tensors';

/** An adapter's factors, laid out as in `Adapter`. `whole` is added to the weight itself, and so has its gradient. */
export type Factors = [down: Tensor, up: Tensor, whole?: Tensor];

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
  const result = work(reshape(x, 'tokens', runs, (x.shape[1] as number) / runs));
  return reshape(result, 'tokens', runs * (result.shape[2] as number));
}

function normalised(x: Tensor, { span, epsilon, bias }: OperationOf<'norm'>): Tensor {
  const mean = (values: Tensor): Tensor => multiply(sumAlong(values), 1 / span);
  const centred = bias ? subtract(x, mean(x)) : x;
  return multiply(centred, divide(1, map('sqrt', add(mean(multiply(centred, centred)), epsilon))));
}

/** A product with a fixed matrix swaps the channels of each pair, which takes fewer steps than cutting and joining. */
function rotated(inputs: Inputs, x: Tensor, { headWidth, frequencies, amplitude }: Rope): Tensor {
  const pairs = frequencies.length;
  const [cosines, sines] = (['cos', 'sin'] as const).map((wave) =>
    inputs.of(`${wave} ${headWidth} ${amplitude} ${frequencies}`, ['tokens', 1, headWidth], (values, { depths }) => {
      values.fill(Math[wave](0));
      depths.forEach((position, row) =>
        frequencies.forEach((rate, pair) => {
          const at = row * headWidth + pair;
          values[at] = values[at + pairs] = amplitude * Math[wave](Math.fround(position * rate));
        }),
      );
    }),
  );
  const swap = new Float32Array(headWidth ** 2);
  for (let pair = 0; pair < pairs; pair++) {
    swap[pair * headWidth + pair + pairs] = 1;
    swap[(pair + pairs) * headWidth + pair] = -1;
  }
  const heads = reshape(x, 'tokens', (x.shape[1] as number) / headWidth, headWidth);
  const swapped = product(heads, constant(swap, headWidth, headWidth));
  return reshape(add(multiply(heads, cosines!), multiply(swapped, sines!)), ...x.shape);
}

/** Gives the logits of a batch's `rows`, for each slice of the vocabulary. `adapters` go by the weights' names. */
export async function logitsOf(
  { operations, weights, precision }: Plan,
  adapters: ReadonlyMap<string, Factors>,
  inputs: Inputs,
): Promise<Tensor[]> {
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
        const row = { ...matrixOf(weight), firstRow, rows: 1, isDequantized: true };
        const given = firstRow >= FIRST_VECTOR ? batch.vectors![firstRow - FIRST_VECTOR] : undefined;
        if (!given && !rows.has(firstRow)) rows.set(firstRow, (await readMatrix(row, weights)) as Float32Array);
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
        const adapted = add(base, product(product(x, factors[0]), factors[1], [false, true]));
        return factors[2] ? add(adapted, product(x, factors[2], [false, true])) : adapted;
      }
      case 'norm': {
        const gains = operation.weight && (await valuesOf(operation.weight));
        return inRuns(x, width / operation.span, (runs) => {
          const normal = normalised(runs, operation);
          return biased(gains ? multiply(normal, gains) : normal);
        });
      }
      case 'slice':
        return inRuns(x, operation.groups, (runs) => slice(runs, operation.start, width / operation.groups));
      case 'rope':
        return rotated(inputs, x, operation.rope);
      case 'attend':
        return attend(inputs, given, operation.attention);
      case 'convolve':
        return biased(convolve(inputs, x, await valuesOf(operation.weight), operation.taps));
      case 'recur':
        return recur(inputs, [await valuesOf(operation.weight), biases!, ...given], operation.recurrence);
      case 'activate':
        return ACTIVATIONS[operation.activation](x);
      case 'add':
        return add(x, y);
      case 'multiply':
        return multiply(x, y);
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

  const results = new Map<Operation, Tensor>();
  const given = ({ inputs }: Operation): Tensor[] => inputs.map((one) => results.get(one)!);
  for (const operation of operations.slice(0, -1)) results.set(operation, await write(operation, given(operation)));

  const head = operations.at(-1) as OperationOf<'logits'>;
  const picks = inputs.of('rows', ['rows', 'tokens'], (values, { rows, tokens }) =>
    rows.forEach((row, place) => (values[place * tokens.length + row] = 1)),
  );
  const states = product(picks, given(head)[0]!);
  return slicesOf(head.weight, precision).map((part) => capped(frozen(states, part), head.cap));
}
