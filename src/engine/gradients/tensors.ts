/**
 * The few tensor operations that training is written in. Like `Net`, these functions compute nothing: they record a
 * program, which derivatives.ts extends with its gradients and which each backend runs.
 */
import type { Fused } from '../wasm/kernels/protocol';
import type { Slice } from '../weights/matrices';

/** The lengths that change from pass to pass: its tokens, those of them that predict something, and its longest path. */
export type Lengths = Record<'tokens' | 'rows' | 'path', number>;
export type Shape = readonly (number | keyof Lengths)[];

/** `step` is 1 for a positive value, and otherwise 0. */
export type Unary = 'exp' | 'log' | 'sqrt' | 'sigmoid' | 'tanh' | 'erf' | 'step';
export type Binary = 'add' | 'subtract' | 'multiply' | 'divide' | 'max';

type Recipe =
  | { kind: Unary | Binary | 'input' | 'softmax' | 'reshape' }
  | { kind: 'constant'; values: Float32Array }
  | { kind: 'product'; flips: Flips }
  | { kind: 'frozen'; slice: Slice; isBackward: boolean }
  | { kind: 'fused'; kernel: keyof typeof Fused; settings: Shape; gradientOf?: GradientOf }
  | { kind: 'transpose'; axes: number[] }
  | { kind: 'slice' | 'pad'; start: number }
  | { kind: 'sum' | 'highest'; axis: number };

/** The gradient of the input at `place`, given that of the result. */
type GradientOf = (gradient: Tensor, place: number) => Tensor;

/** Whether each factor of a product is transposed first. */
export type Flips = readonly [boolean, boolean];

/** A tensor has at most four axes. */
export type Tensor = Recipe & {
  shape: Shape;
  inputs: Tensor[];
  /** It depends on values that are trained, so it has a gradient. */
  isTrained: boolean;
  /** It rises with every tensor that is recorded. */
  serial: number;
};

let recorded = 0;

function tensor(recipe: Recipe, shape: Shape, ...inputs: Tensor[]): Tensor {
  return { ...recipe, shape, inputs, isTrained: inputs.some(({ isTrained }) => isTrained), serial: recorded++ };
}

export const input = (...shape: Shape): Tensor => tensor({ kind: 'input' }, shape);

export const constant = (values: ArrayLike<number>, ...shape: number[]): Tensor =>
  tensor({ kind: 'constant', values: Float32Array.from(values) }, shape);

/** It must not be in use yet. */
export const trained = (x: Tensor): Tensor => ({ ...x, isTrained: true });

/** The same values, through which no gradient flows. */
export const detached = (x: Tensor): Tensor => ({ ...reshape(x, ...x.shape), isTrained: false });

export const map = (kind: Unary, x: Tensor): Tensor => tensor({ kind }, x.shape, x);

/** Shapes are aligned at their ends, and a length of one stretches to any other, as in NumPy. */
function broadcast(a: Shape, b: Shape): Shape {
  const [longer, shorter] = a.length < b.length ? [b, a] : [a, b];
  return longer.map((length, axis) => (length === 1 ? (shorter[axis + shorter.length - longer.length] ?? 1) : length));
}

const binary =
  (kind: Binary) =>
  (...operands: [Tensor | number, Tensor | number]): Tensor => {
    const [a, b] = operands.map((one) => (typeof one === 'number' ? constant([one]) : one)) as [Tensor, Tensor];
    return tensor({ kind }, broadcast(a.shape, b.shape), a, b);
  };

export const add = binary('add');
export const subtract = binary('subtract');
export const multiply = binary('multiply');
export const divide = binary('divide');
export const max = binary('max');

/** Multiplies the matrices in the last two axes. The axes before them are broadcast. */
export function product(a: Tensor, b: Tensor, flips: Flips = [false, false]): Tensor {
  const [rows, columns] = [a.shape.at(flips[0] ? -1 : -2)!, b.shape.at(flips[1] ? -2 : -1)!];
  const batch = broadcast(a.shape.slice(0, -2), b.shape.slice(0, -2));
  return tensor({ kind: 'product', flips }, [...batch, rows, columns], a, b);
}

/** Multiplies rows by the transpose of one of the model's matrices, or going backward by the matrix itself. */
export const frozen = (x: Tensor, slice: Slice, isBackward = false): Tensor =>
  tensor({ kind: 'frozen', slice, isBackward }, [x.shape[0]!, isBackward ? slice.columns : slice.rows], x);

/** One of the steps of fused.ts. Its first setting is a real number, and the others are whole. */
export const fused = (
  kernel: keyof typeof Fused,
  shape: Shape,
  inputs: Tensor[],
  settings: Shape = [],
  gradientOf?: GradientOf,
): Tensor => tensor({ kind: 'fused', kernel, settings, gradientOf }, shape, ...inputs);

/** The shape may have only one length that changes. */
export const reshape = (x: Tensor, ...shape: Shape): Tensor => tensor({ kind: 'reshape' }, shape, x);

export function transpose(x: Tensor, ...axes: number[]): Tensor {
  const shape = axes.map((axis) => x.shape[axis]!);
  return tensor({ kind: 'transpose', axes }, shape, x);
}

/** These three work along the last axis. `pad` puts `x` at `start` among so many zeros. */
export const softmax = (x: Tensor): Tensor => tensor({ kind: 'softmax' }, x.shape, x);
export const slice = (x: Tensor, start: number, length: number): Tensor =>
  tensor({ kind: 'slice', start }, x.shape.with(-1, length), x);
export const pad = (x: Tensor, start: number, length: number): Tensor =>
  tensor({ kind: 'pad', start }, x.shape.with(-1, length), x);

/** The axis stays, with a length of one. */
export const sumAlong = (x: Tensor, axis = x.shape.length - 1): Tensor =>
  tensor({ kind: 'sum', axis }, x.shape.with(axis, 1), x);

/** It only keeps exponentials from overflowing, so it has no gradient. */
export const highest = (x: Tensor): Tensor => ({
  ...tensor({ kind: 'highest', axis: x.shape.length - 1 }, x.shape.with(-1, 1), x),
  isTrained: false,
});

/** All that these tensors are computed from, and they themselves, in the order of their recording. */
export function stepsTo(results: readonly Tensor[]): Tensor[] {
  const steps = new Set(results);
  for (const { inputs } of steps) for (const one of inputs) steps.add(one);
  return [...steps].sort((a, b) => a.serial - b.serial);
}

export const dimsOf = (shape: Shape, lengths: Lengths): number[] =>
  shape.map((length) => (typeof length === 'number' ? length : lengths[length]));
