/** Arithmetic on four floats at a time. */

/** Adding this to a float of less than 2^22 leaves the nearest integer in its low bits. */
export const ROUNDER: f32 = 12582912;

/** Far beyond this, results would be denormal, which some processors take a hundred times as long over. */
export const LARGEST_EXPONENT: f32 = 60;

export function splat(value: f32): v128 {
  return f32x4.splat(value);
}

export function multiplyAdd(a: v128, b: v128, sum: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return f32x4.relaxed_madd(a, b, sum);
  return f32x4.add(f32x4.mul(a, b), sum);
}

/** Stores the first lanes of all four vectors, then their second lanes `step` bytes on, and so forth. */
export function storeTransposed(to: u32, step: u32, a: v128, b: v128, c: v128, d: v128): void {
  const lowAb = v128.shuffle<i32>(a, b, 0, 4, 1, 5);
  const lowCd = v128.shuffle<i32>(c, d, 0, 4, 1, 5);
  const highAb = v128.shuffle<i32>(a, b, 2, 6, 3, 7);
  const highCd = v128.shuffle<i32>(c, d, 2, 6, 3, 7);
  v128.store(to, v128.shuffle<i64>(lowAb, lowCd, 0, 2));
  v128.store(to + step, v128.shuffle<i64>(lowAb, lowCd, 1, 3));
  v128.store(to + 2 * step, v128.shuffle<i64>(highAb, highCd, 0, 2));
  v128.store(to + 3 * step, v128.shuffle<i64>(highAb, highCd, 1, 3));
}

export function highestLane(x: v128): f32 {
  const pairs = f32x4.pmax(x, v128.shuffle<i32>(x, x, 2, 3, 0, 1));
  return max(f32x4.extract_lane(pairs, 0), f32x4.extract_lane(pairs, 1));
}

/** Computed as a power of two times the Taylor series of the remainder. A NaN stays a NaN. */
export function exp(exponent: v128): v128 {
  const x = f32x4.pmin(f32x4.pmax(exponent, splat(-LARGEST_EXPONENT)), splat(LARGEST_EXPONENT));
  const shifted = multiplyAdd(x, splat(Mathf.LOG2E), splat(ROUNDER));
  const power = f32x4.sub(shifted, splat(ROUNDER));
  // ln 2 in two parts, of which the first multiplies exactly.
  const rest = multiplyAdd(power, splat(<f32>(0.6875 - Math.LN2)), multiplyAdd(power, splat(-0.6875), x));
  let series = multiplyAdd(rest, splat(1.0 / 5040), splat(1.0 / 720));
  series = multiplyAdd(rest, series, splat(1.0 / 120));
  series = multiplyAdd(rest, series, splat(1.0 / 24));
  series = multiplyAdd(rest, series, splat(1.0 / 6));
  series = multiplyAdd(rest, series, splat(0.5));
  series = multiplyAdd(rest, series, splat(1));
  series = multiplyAdd(rest, series, splat(1));
  return f32x4.mul(series, i32x4.add(i32x4.shl(shifted, 23), splat(1)));
}

/** x / (1 + exp(-gate)) */
export function gated(x: v128, gate: v128): v128 {
  return f32x4.div(x, f32x4.add(splat(1), exp(f32x4.neg(gate))));
}

/** cap * tanh(x / cap) */
export function capped(x: v128, cap: f32): v128 {
  return f32x4.sub(gated(splat(2 * cap), f32x4.mul(x, splat(2 / cap))), splat(cap));
}

/** The normal distribution's tail beyond |x|, by formula 7.1.26 of Abramowitz and Stegun. It is good to float32's last digit. */
export function normalTail(x: v128): v128 {
  const t = f32x4.div(splat(1), multiplyAdd(f32x4.abs(x), splat(0.3275911 * Mathf.SQRT1_2), splat(1)));
  let series = multiplyAdd(t, splat(1.061405429), splat(-1.453152027));
  series = multiplyAdd(t, series, splat(1.421413741));
  series = multiplyAdd(t, series, splat(-0.284496736));
  series = multiplyAdd(t, series, splat(0.254829592));
  const density = exp(f32x4.mul(f32x4.mul(x, x), splat(-0.5)));
  return f32x4.mul(f32x4.mul(series, t), f32x4.mul(density, splat(0.5)));
}

/** Every lane gets the sum of all. */
export function summed(x: v128): v128 {
  const pairs = f32x4.add(x, v128.shuffle<i32>(x, x, 2, 3, 0, 1));
  return f32x4.add(pairs, v128.shuffle<i32>(pairs, pairs, 1, 0, 3, 2));
}
