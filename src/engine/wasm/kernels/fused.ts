/** The kernels of gradients/fused.ts, which says what they compute. Each writes one row, of whole vectors. */
import { Fused, FUSED_ROWS } from './protocol';
import { flushedExp } from './tensors';
import { gated, highestLane, multiplyAdd, splat, summed } from './vectors';

/** For each token, `links` has its parent, its depth, and the first token after its descendants. */
const LINK_BYTES: u32 = 12;

function dot(a: u32, b: u32, bytes: u32): v128 {
  let sums = splat(0);
  for (let at: u32 = 0; at < bytes; at += 16) sums = multiplyAdd(v128.load(a + at), v128.load(b + at), sums);
  return summed(sums);
}

function pick(out: u32, bytes: u32, x: u32, place: i32): void {
  for (let at: u32 = 0; at < bytes; at += 16)
    v128.store(out + at, place < 0 ? splat(0) : v128.load(x + place * bytes + at));
}

function rotate(out: u32, bytes: u32, x: u32, cosines: u32, sines: u32, headBytes: u32, half: u32, sign: v128): void {
  for (const end = out + bytes; out < end; out += headBytes, x += headBytes) {
    for (let at: u32 = 0; at < half; at += 16) {
      const first = v128.load(x + at);
      const second = v128.load(x + half + at);
      const cosine = v128.load(cosines + at);
      const sine = f32x4.mul(v128.load(sines + at), sign);
      v128.store(out + at, f32x4.sub(f32x4.mul(first, cosine), f32x4.mul(second, sine)));
      v128.store(out + half + at, f32x4.add(f32x4.mul(second, cosine), f32x4.mul(first, sine)));
    }
    for (let at = half * 2; at < headBytes; at += 16) v128.store(out + at, v128.load(x + at));
  }
}

/** With a `gradient` of the result, it writes that of `x`. */
function norm(out: u32, bytes: u32, x: u32, gains: u32, gradient: u32, epsilon: v128): void {
  const share = splat(<f32>4 / <f32>bytes);
  const factor = f32x4.div(splat(1), f32x4.sqrt(multiplyAdd(dot(x, x, bytes), share, epsilon)));
  const from = gradient ? gradient : x;
  for (let at: u32 = 0; at < bytes; at += 16) {
    v128.store(out + at, f32x4.mul(f32x4.mul(v128.load(from + at), factor), v128.load(gains + at)));
  }
  if (!gradient) return;
  const along = f32x4.neg(f32x4.mul(f32x4.mul(dot(out, x, bytes), share), f32x4.mul(factor, factor)));
  for (let at: u32 = 0; at < bytes; at += 16)
    v128.store(out + at, multiplyAdd(v128.load(x + at), along, v128.load(out + at)));
}

function siluGate(out: u32, bytes: u32, gate: u32, x: u32): void {
  for (let at: u32 = 0; at < bytes; at += 16) {
    v128.store(out + at, gated(f32x4.mul(v128.load(gate + at), v128.load(x + at)), v128.load(gate + at)));
  }
}

function siluGateGradient(out: u32, bytes: u32, gate: u32, x: u32, gradient: u32): void {
  for (let at: u32 = 0; at < bytes; at += 16) {
    const sigmoid = gated(splat(1), v128.load(gate + at));
    const slope = f32x4.mul(sigmoid, multiplyAdd(v128.load(gate + at), f32x4.sub(splat(1), sigmoid), splat(1)));
    v128.store(out + at, f32x4.mul(slope, f32x4.mul(v128.load(x + at), v128.load(gradient + at))));
  }
}

function pathSoftmax(out: u32, bytes: u32, scores: u32, depth: i32, window: i32): void {
  const end = <u32>(depth + 1) * 4;
  let highest = splat(-Infinity);
  let behind = i32x4.sub(i32x4.splat(depth), i32x4(0, 1, 2, 3));
  for (let at: u32 = 0; at < end; at += 16, behind = i32x4.sub(behind, i32x4.splat(4))) {
    const score = v128.bitselect(v128.load(scores + at), splat(-Infinity), i32x4.lt_u(behind, i32x4.splat(window)));
    highest = f32x4.pmax(highest, score);
    v128.store(out + at, score);
  }
  highest = splat(highestLane(highest));
  let totals = splat(0);
  for (let at: u32 = 0; at < end; at += 16) {
    const power = flushedExp(f32x4.sub(v128.load(out + at), highest));
    totals = f32x4.add(totals, power);
    v128.store(out + at, power);
  }
  const share = f32x4.div(splat(1), summed(totals));
  for (let at: u32 = 0; at < bytes; at += 16)
    v128.store(out + at, at < end ? f32x4.mul(v128.load(out + at), share) : splat(0));
}

function softmaxGradient(out: u32, bytes: u32, weights: u32, gradient: u32): void {
  const mean = dot(weights, gradient, bytes);
  for (let at: u32 = 0; at < bytes; at += 16) {
    v128.store(out + at, f32x4.mul(v128.load(weights + at), f32x4.sub(v128.load(gradient + at), mean)));
  }
}

/** A list's entry has the address of a vector, and that of its weight. Here they go by depth. Returns the list's end. */
function listAncestors(list: u32, links: u32, token: i32, x: u32, stride: u32, weights: u32): u32 {
  const count = load<u32>(links + token * LINK_BYTES, 4) + 1;
  // Dot products take four entries at a time.
  for (let depth = count + 2; token >= 0; depth--) {
    store<u32>(list + depth * 8, x + token * stride);
    store<u32>(list + depth * 8, weights + depth * 4, 4);
    if (depth < count) token = load<i32>(links + token * LINK_BYTES);
  }
  return list + count * 8;
}

function laneSums(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = f32x4.add(v128.shuffle<i32>(a, b, 0, 4, 1, 5), v128.shuffle<i32>(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<i32>(c, d, 0, 4, 1, 5), v128.shuffle<i32>(c, d, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<i64>(ab, cd, 0, 2), v128.shuffle<i64>(ab, cd, 1, 3));
}

/** The dot products of two queries with four of a list's vectors, whose addresses get an `offset`. */
// prettier-ignore
function fourDots(out: u32, outStep: u32, query: u32, queryStep: u32, bytes: u32, entries: u32, offset: u32, scale: f32): void {
  let a0 = splat(0), b0 = a0, c0 = a0, d0 = a0, a1 = a0, b1 = a0, c1 = a0, d1 = a0;
  for (const end = query + bytes; query < end; query += 16, offset += 16) {
    const first = v128.load(query);
    const second = v128.load(query + queryStep);
    let key = v128.load(load<u32>(entries) + offset);
    a0 = multiplyAdd(first, key, a0);
    a1 = multiplyAdd(second, key, a1);
    key = v128.load(load<u32>(entries, 8) + offset);
    b0 = multiplyAdd(first, key, b0);
    b1 = multiplyAdd(second, key, b1);
    key = v128.load(load<u32>(entries, 16) + offset);
    c0 = multiplyAdd(first, key, c0);
    c1 = multiplyAdd(second, key, c1);
    key = v128.load(load<u32>(entries, 24) + offset);
    d0 = multiplyAdd(first, key, d0);
    d1 = multiplyAdd(second, key, d1);
  }
  v128.store(out, f32x4.mul(laneSums(a0, b0, c0, d0), splat(scale)));
  v128.store(out + outStep, f32x4.mul(laneSums(a1, b1, c1, d1), splat(scale)));
}

/** What was read beyond the vectors' ends is dropped here. */
function storeUpTo(out: u32, bytes: u32, scale: v128, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(out, f32x4.mul(a, scale));
  if (bytes > 16) v128.store(out, f32x4.mul(b, scale), 16);
  if (bytes > 32) v128.store(out, f32x4.mul(c, scale), 32);
  if (bytes > 48) v128.store(out, f32x4.mul(d, scale), 48);
}

/** Two weighted sums of a list's vectors. The addresses get an `offset`, and each sum has an offset for its weights. */
// prettier-ignore
function weightedSums(
  out: u32, outStep: u32, bytes: u32, list: u32, end: u32, offset: u32, ofFirst: u32, ofSecond: u32, scale: f32,
): void {
  for (let at: u32 = 0; at < bytes; at += 64, offset += 64) {
    let a0 = splat(0), b0 = a0, c0 = a0, d0 = a0, a1 = a0, b1 = a0, c1 = a0, d1 = a0;
    for (let entry = list; entry < end; entry += 8) {
      const from = load<u32>(entry) + offset;
      const first = v128.load32_splat(load<u32>(entry, 4) + ofFirst);
      const second = v128.load32_splat(load<u32>(entry, 4) + ofSecond);
      let values = v128.load(from);
      a0 = multiplyAdd(first, values, a0);
      a1 = multiplyAdd(second, values, a1);
      values = v128.load(from, 16);
      b0 = multiplyAdd(first, values, b0);
      b1 = multiplyAdd(second, values, b1);
      values = v128.load(from, 32);
      c0 = multiplyAdd(first, values, c0);
      c1 = multiplyAdd(second, values, c1);
      values = v128.load(from, 48);
      d0 = multiplyAdd(first, values, d0);
      d1 = multiplyAdd(second, values, d1);
    }
    storeUpTo(out + at, bytes - at, splat(scale), a0, b0, c0, d0);
    storeUpTo(out + outStep + at, bytes - at, splat(scale), a1, b1, c1, d1);
  }
}

/**
 * The three products of attention, where `group` heads share a key head. If `next` is 1, the token's only child is done
 * with it, which halves the reading. That is exact, since a token's weights are zeros beyond its own depth.
 */
// prettier-ignore
function alongPaths(
  kernel: i32, token: u32, next: u32, list: u32, out: u32, outStep: u32, a: u32, b: u32, links: u32,
  heads: u32, group: u32, bytes: u32, pathBytes: u32, scale: f32,
): void {
  if (kernel === Fused.sumDescendants) {
    const depth = load<u32>(links + token * LINK_BYTES, 4);
    let end = list;
    for (let below = token; below < load<u32>(links + token * LINK_BYTES, 8); below++) {
      for (let head = below * heads; head < below * heads + group; head++, end += 8) {
        store<u32>(end, b + head * bytes);
        store<u32>(end, a + head * pathBytes + depth * 4, 4);
      }
    }
    for (let head: u32 = 0; head < heads; head += group, out += bytes) {
      weightedSums(out, outStep, bytes, list, end, head * bytes, head * pathBytes, head * pathBytes + next * 4, scale);
    }
    return;
  }
  const end = listAncestors(list, links, token + next, b, (heads / group) * bytes, a + token * heads * pathBytes);
  for (let head: u32 = 0; head < heads; head++) {
    const offset = (head / group) * bytes;
    if (kernel === Fused.sumAncestors) {
      weightedSums(out + head * bytes, outStep, bytes, list, end, offset, head * pathBytes, (head + next * heads) * pathBytes, scale);
    } else for (let entry = list, to = out + head * pathBytes, last = to + pathBytes; to < last; to += 16, entry += 32) {
      if (entry < end) fourDots(to, outStep, a + (token * heads + head) * bytes, next * heads * bytes, bytes, entry, offset, scale);
      else {
        v128.store(to, splat(0));
        v128.store(to + outStep, splat(0));
      }
    }
  }
}

function hasOneChild(links: u32, token: u32): bool {
  const end = load<u32>(links + token * LINK_BYTES, 8);
  return end > token + 1 && end === load<u32>(links + (token + 1) * LINK_BYTES, 8);
}

/** `a`, `b` and `c` are the inputs. The result has rows of `bytes`, and the parameters after it are the kernel's settings. */
// prettier-ignore
export function fusedRows(
  part: u32, scratch: u32, kernel: i32, a: u32, b: u32, c: u32, rows: u32, bytes: u32, result: u32,
  real: f32, first: u32, second: u32, third: u32, fourth: u32,
): void {
  const end = min(rows, (part + 1) * FUSED_ROWS);
  for (let row = part * FUSED_ROWS; row < end; row++) {
    const at = row * bytes;
    const out = result + at;
    switch (kernel) {
      case Fused.pick: pick(out, bytes, a, load<i32>(b + row * 4)); break;
      case Fused.rotate: rotate(out, bytes, a + at, b + row * first * 4, c + row * first * 4, first * 4, second * 4, splat(real)); break;
      case Fused.norm: for (let run = at; run < at + bytes; run += first * 4) norm(result + run, first * 4, a + run, b, c ? c + run : 0, splat(real)); break;
      case Fused.siluGate: siluGate(out, bytes, a + at, b + at); break;
      case Fused.siluGateGradient: siluGateGradient(out, bytes, a + at, b + at, c + at); break;
      case Fused.pathSoftmax: for (let run = at; run < at + bytes; run += first * 4) pathSoftmax(result + run, first * 4, a + run, load<i32>(b + row * LINK_BYTES, 4), <i32>real); break;
      case Fused.softmaxGradient: for (let run = at; run < at + bytes; run += first * 4) softmaxGradient(result + run, first * 4, a + run, b + run); break;
      default: {
        const next = <u32>(row + 1 < end && hasOneChild(c, row));
        alongPaths(kernel, row, next, scratch, out, next * bytes, a, b, c, first, second, third * 4, fourth * 4, real);
        row += next;
      }
    }
  }
}
