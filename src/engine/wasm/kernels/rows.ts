/** The kernels that treat each row by itself. A part is a tile's rows, and rows lie `stride` bytes apart. */
import { Elementwise, TILE_ROWS } from './protocol';
import { capped, exp, gated, highestLane, multiplyAdd, normalTail, splat } from './vectors';

/** Normalises each run of `span` channels. Without a bias it is an RMS norm, which leaves the mean in. `weights` may be 0. */
// prettier-ignore
export function normalise(
  tile: u32, x: u32, stride: u32, width: u32, span: u32, weights: u32, bias: u32, epsilon: f64, out: u32,
): void {
  for (let row = tile * TILE_ROWS; row < (tile + 1) * TILE_ROWS; row++) {
    for (let start = row * stride, end = start + width * 4; start < end; start += span * 4) {
      let total = 0.0;
      let squares = 0.0;
      for (let at: u32 = 0; at < span * 4; at += 4) {
        const value = <f64>load<f32>(x + start + at);
        total += value;
        squares += value * value;
      }
      const mean = bias ? total / span : 0;
      const factor = <f32>(1 / sqrt(max(0, squares / span - mean * mean) + epsilon));
      for (let at: u32 = 0; at < span * 4; at += 4) {
        const scaled = (load<f32>(x + start + at) - <f32>mean) * factor * (weights ? load<f32>(weights + at) : 1);
        store<f32>(out + start + at, bias ? scaled + load<f32>(bias + at) : scaled);
      }
    }
  }
}

/** Multiplies each run of `span` channels by its own factor. */
export function scaleRuns(tile: u32, x: u32, stride: u32, runs: u32, span: u32, factors: u32, out: u32): void {
  for (let row = tile * TILE_ROWS; row < (tile + 1) * TILE_ROWS; row++) {
    for (let run: u32 = 0, at = row * stride; run < runs; run++) {
      const factor = load<f32>(factors + run * 4);
      for (const end = at + span * 4; at < end; at += 4) store<f32>(out + at, factor * load<f32>(x + at));
    }
  }
}

/** RoPE. For each row, `turns` has a cosine and a sine for each pair. */
// prettier-ignore
export function rotate(
  tile: u32, x: u32, stride: u32, width: u32, headWidth: u32, pairs: u32, turns: u32, out: u32,
): void {
  for (let row = tile * TILE_ROWS; row < (tile + 1) * TILE_ROWS; row++) {
    for (let head = row * stride, end = head + width * 4; head < end; head += headWidth * 4) {
      for (let at = head, turn = turns + row * pairs * 8; at < head + pairs * 4; at += 4, turn += 8) {
        const first = load<f32>(x + at);
        const second = load<f32>(x + at + pairs * 4);
        store<f32>(out + at, first * load<f32>(turn) - second * load<f32>(turn, 4));
        store<f32>(out + at + pairs * 4, second * load<f32>(turn) + first * load<f32>(turn, 4));
      }
      for (let at = head + pairs * 8; at < head + headWidth * 4; at += 4) store<f32>(out + at, load<f32>(x + at));
    }
  }
}

function gelu(x: v128): v128 {
  return f32x4.sub(f32x4.pmax(x, splat(0)), f32x4.mul(f32x4.abs(x), normalTail(x)));
}

function geluByTanh(x: v128): v128 {
  const cubic = f32x4.mul(x, multiplyAdd(f32x4.mul(x, x), splat(0.044715), splat(1)));
  return gated(x, f32x4.mul(cubic, splat(<f32>sqrt(8 / Math.PI))));
}

/** Every operation makes zeros of zeros, so the padding stays as it is. */
export function combine(tile: u32, operation: i32, a: u32, b: u32, factor: f32, stride: u32, out: u32): void {
  let at = tile * TILE_ROWS * stride;
  const end = at + TILE_ROWS * stride;
  // prettier-ignore
  switch (operation) {
    case Elementwise.Add: for (; at < end; at += 16) v128.store(out + at, f32x4.add(v128.load(a + at), v128.load(b + at))); break;
    case Elementwise.Multiply: for (; at < end; at += 16) v128.store(out + at, f32x4.mul(v128.load(a + at), v128.load(b + at))); break;
    case Elementwise.Gate: for (; at < end; at += 16) v128.store(out + at, gated(v128.load(a + at), v128.load(b + at))); break;
    case Elementwise.Scale: for (; at < end; at += 16) v128.store(out + at, f32x4.mul(v128.load(a + at), splat(factor))); break;
    case Elementwise.Silu: for (; at < end; at += 16) v128.store(out + at, gated(v128.load(a + at), v128.load(a + at))); break;
    case Elementwise.Gelu: for (; at < end; at += 16) v128.store(out + at, gelu(v128.load(a + at))); break;
    case Elementwise.GeluTanh: for (; at < end; at += 16) v128.store(out + at, geluByTanh(v128.load(a + at))); break;
    case Elementwise.Relu: for (; at < end; at += 16) v128.store(out + at, f32x4.pmax(v128.load(a + at), splat(0))); break;
  }
}

/** Caps a row's logits in place. Gives their highest, and then four parts of the sum of exp(logit - highest). */
export function summarise(row: u32, logits: u32, stride: u32, width: u32, cap: f32, out: u32): void {
  const start = logits + row * stride;
  const end = start + width * 4;
  if (cap) for (let at = start; at < end; at += 16) v128.store(at, capped(v128.load(at), cap));
  for (let at = end; at % 16; at += 4) store<f32>(at, -Infinity);
  let tops = splat(-Infinity);
  for (let at = start; at < end; at += 16) tops = f32x4.pmax(tops, v128.load(at));
  const highest = highestLane(tops);
  let totals = splat(0);
  for (let at = start; at < end; at += 16) totals = f32x4.add(totals, exp(f32x4.sub(v128.load(at), splat(highest))));
  store<f32>(out + row * 20, highest);
  v128.store(out + row * 20, totals, 4);
}
