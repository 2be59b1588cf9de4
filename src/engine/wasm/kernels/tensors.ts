/** The kernels of training, on tensors of floats without padding. A step between two values counts bytes. */
import { Binary, Unary, VALUES_A_PART } from './protocol';
import { capped, exp, gated, highestLane, LARGEST_EXPONENT, multiplyAdd, normalTail, splat, summed } from './vectors';

/** A masked score must give exactly zero, or the gradients behind it become denormal. */
export function flushedExp(x: v128): v128 {
  return v128.andnot(exp(x), f32x4.lt(x, splat(-LARGEST_EXPONENT)));
}

function erf(x: v128): v128 {
  const size = multiplyAdd(normalTail(f32x4.mul(x, splat(Mathf.SQRT2))), splat(-2), splat(1));
  return v128.bitselect(x, size, i32x4.splat(1 << 31));
}

/** Both tensors must have room for whole vectors. */
export function mapValues(part: u32, operation: i32, x: u32, count: u32, out: u32): void {
  let at = part * VALUES_A_PART * 4;
  const end = min<u32>(count, (part + 1) * VALUES_A_PART) * 4;
  // prettier-ignore
  switch (operation) {
    case Unary.exp: for (; at < end; at += 16) v128.store(out + at, flushedExp(v128.load(x + at))); break;
    case Unary.log: for (; at < end; at += 4) store<f32>(out + at, Mathf.log(load<f32>(x + at))); break;
    case Unary.sqrt: for (; at < end; at += 16) v128.store(out + at, f32x4.sqrt(v128.load(x + at))); break;
    case Unary.sigmoid: for (; at < end; at += 16) v128.store(out + at, gated(splat(1), v128.load(x + at))); break;
    case Unary.tanh: for (; at < end; at += 16) v128.store(out + at, capped(v128.load(x + at), 1)); break;
    case Unary.erf: for (; at < end; at += 16) v128.store(out + at, erf(v128.load(x + at))); break;
    case Unary.step: for (; at < end; at += 16) v128.store(out + at, v128.and(f32x4.gt(v128.load(x + at), splat(0)), splat(1))); break;
  }
}

function combined(operation: i32, a: v128, b: v128): v128 {
  if (operation === Binary.multiply) return f32x4.mul(a, b);
  if (operation === Binary.add) return f32x4.add(a, b);
  if (operation === Binary.copy) return a;
  if (operation === Binary.subtract) return f32x4.sub(a, b);
  return operation === Binary.divide ? f32x4.div(a, b) : f32x4.max(a, b);
}

// prettier-ignore
function zipRun(operation: i32, count: u32, a: u32, aStep: u32, b: u32, bStep: u32, out: u32, outStep: u32): void {
  if (outStep === 4 && aStep <= 4 && bStep <= 4) {
    for (; count >= 4; count -= 4, out += 16, a += 4 * aStep, b += 4 * bStep) {
      const left = aStep ? v128.load(a) : v128.load32_splat(a);
      v128.store(out, combined(operation, left, bStep ? v128.load(b) : v128.load32_splat(b)));
    }
  }
  for (; count > 0; count--, out += outStep, a += aStep, b += bStep) {
    v128.store32_lane(out, combined(operation, v128.load32_splat(a), v128.load32_splat(b)), 0);
  }
}

/** `layout` has rows of four numbers: the lengths of the axes, and then each tensor's steps along them. */
function placeOf(layout: u32, tensor: u32, run: u32): u32 {
  const steps = layout + 16 * tensor;
  const outer = run / load<u32>(layout, 8);
  const first = outer / load<u32>(layout, 4);
  const second = outer - first * load<u32>(layout, 4);
  const third = run - outer * load<u32>(layout, 8);
  return first * load<u32>(steps) + second * load<u32>(steps, 4) + third * load<u32>(steps, 8);
}

/** Combines two tensors value by value. With the right steps, it also broadcasts, transposes, slices and pads. */
export function zipValues(part: u32, operation: i32, layout: u32, a: u32, b: u32, out: u32): void {
  const length = load<u32>(layout, 12);
  const count = load<u32>(layout) * load<u32>(layout, 4) * load<u32>(layout, 8) * length;
  const aStep = load<u32>(layout, 28);
  const bStep = load<u32>(layout, 44);
  const outStep = load<u32>(layout, 60);
  for (let at = part * VALUES_A_PART, end = min<u32>(count, at + VALUES_A_PART); at < end;) {
    const run = at / length;
    const within = at - run * length;
    const taken = min(length - within, end - at);
    // prettier-ignore
    zipRun(
      operation, taken,
      a + placeOf(layout, 1, run) + within * aStep, aStep,
      b + placeOf(layout, 2, run) + within * bStep, bStep,
      out + placeOf(layout, 3, run) + within * outStep, outStep,
    );
    at += taken;
  }
}

function reducedRun(isSum: bool, at: u32, count: u32): f32 {
  const end = at + count * 4;
  let lanes = splat(isSum ? 0 : -Infinity);
  for (; at + 16 <= end; at += 16) lanes = isSum ? f32x4.add(lanes, v128.load(at)) : f32x4.pmax(lanes, v128.load(at));
  let result = isSum ? f32x4.extract_lane(summed(lanes), 0) : highestLane(lanes);
  for (; at < end; at += 4) result = isSum ? result + load<f32>(at) : max(result, load<f32>(at));
  return result;
}

/** Sums the middle one of three axes, or takes its highest. A part is `runs` places along the first. */
// prettier-ignore
export function reduceValues(
  part: u32, operation: i32, runs: u32, outer: u32, count: u32, inner: u32, x: u32, out: u32,
): void {
  for (let run = part * runs; run < min(outer, (part + 1) * runs); run++) {
    const from = x + run * count * inner * 4;
    const to = out + run * inner * 4;
    if (inner === 1) store<f32>(to, reducedRun(operation === Binary.add, from, count));
    else for (let term: u32 = 0; term < count; term++) {
      zipRun(term ? operation : Binary.copy, inner, from + term * inner * 4, 4, to, 4, to, 4);
    }
  }
}
