/** Reverse-mode differentiation. It records the gradients as further tensors, so no backend knows of derivatives. */
import { add, constant, divide, frozen, map, multiply, pad, product, reshape } from './tensors';
import { stepsTo, subtract, sumAlong, transpose, type Tensor } from './tensors';

/** A sum's gradient is the same for all its terms, so it keeps a length of one there until the whole shape is needed. */
const stretched = (gradient: Tensor, to: Tensor): Tensor =>
  gradient.shape.join() === to.shape.join() ? gradient : add(gradient, multiply(to, 0));

/** Sums the gradient over these first `axes` of a result, where they were broadcast from `input`. */
function unbroadcast(gradient: Tensor, result: Tensor, input: Tensor, axes = result.shape.length): Tensor {
  const summed = [...result.shape.keys()].filter(
    (axis) => axis < axes && input.shape[axis] === 1 && result.shape[axis] !== 1,
  );
  const whole = summed.some((axis) => gradient.shape[axis] === 1) ? stretched(gradient, result) : gradient;
  return summed.reduce((total, axis) => sumAlong(total, axis), whole);
}

/** The gradient of the input at `place`, given that of the result `y`. */
function inputGradient(y: Tensor, gradient: Tensor, place: number): Tensor {
  const [x, other] = [y.inputs[place]!, y.inputs[1 - place]!];
  const whole = (): Tensor => stretched(gradient, y);
  const times = (factor: Tensor): Tensor => unbroadcast(multiply(gradient, factor), y, x);
  switch (y.kind) {
    case 'exp':
      return times(y);
    case 'log':
      return divide(gradient, x);
    case 'sqrt':
      return times(divide(0.5, y));
    case 'sigmoid':
      return times(multiply(y, subtract(1, y)));
    case 'tanh':
      return times(subtract(1, multiply(y, y)));
    case 'erf':
      return times(multiply(map('exp', multiply(multiply(x, x), -1)), 2 / Math.sqrt(Math.PI)));
    case 'add':
      return unbroadcast(gradient, y, x);
    case 'subtract':
      return place === 0 ? unbroadcast(gradient, y, x) : multiply(unbroadcast(gradient, y, x), -1);
    case 'multiply':
      return times(other);
    case 'divide':
      return place === 0 ? unbroadcast(divide(gradient, other), y, x) : divide(times(y), multiply(x, -1));
    case 'max':
      return times(map('step', subtract(x, other)));
    case 'softmax': {
      const weighted = times(y);
      return subtract(weighted, multiply(y, sumAlong(weighted)));
    }
    case 'product': {
      const [isFlipped, isOtherFlipped] = [y.flips[place]!, y.flips[1 - place]!];
      const own =
        (place === 0) === isFlipped
          ? product(other, whole(), [isOtherFlipped === isFlipped, isFlipped])
          : product(whole(), other, [isFlipped, isOtherFlipped === isFlipped]);
      return unbroadcast(own, y, x, y.shape.length - 2);
    }
    case 'frozen':
      return frozen(whole(), y.slice, !y.isBackward);
    case 'fused':
      return y.gradientOf!(whole(), place);
    case 'reshape':
      return reshape(whole(), ...x.shape);
    case 'transpose':
      return transpose(whole(), ...y.axes.map((_, axis) => y.axes.indexOf(axis)));
    case 'slice':
      return pad(whole(), y.start, x.shape.at(-1) as number);
    case 'sum':
      return gradient;
    default:
      throw new Error(`${y.kind} has no gradient`);
  }
}

/** `loss` is one number. A leaf that it does not depend on gets zeros. */
export function gradientsOf(loss: Tensor, leaves: readonly Tensor[]): Tensor[] {
  const gradients = new Map([[loss, constant([1], ...loss.shape.map(() => 1))]]);
  for (const step of stepsTo([loss]).reverse()) {
    const gradient = gradients.get(step);
    if (!gradient) continue;
    step.inputs.forEach((input, place) => {
      if (!input.isTrained) return;
      const [earlier, own] = [gradients.get(input), inputGradient(step, gradient, place)];
      gradients.set(input, earlier ? add(earlier, own) : own);
    });
  }
  return leaves.map((leaf) => stretched(gradients.get(leaf) ?? constant([0]), leaf));
}
