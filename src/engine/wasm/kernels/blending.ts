/** The arithmetic of merges, on vectors of floats that are padded to whole blocks. It is done in double precision. */

function twoAt(address: u32): v128 {
  return f64x2.promote_low_f32x4(v128.load64_zero(address));
}

/** Replaces `a` with the weighted sum of `a` and `b`. */
export function addWeighted(bytes: u32, a: u32, ofA: f64, b: u32, ofB: f64): void {
  const first = f64x2.splat(ofA);
  const second = f64x2.splat(ofB);
  for (let at: u32 = 0; at < bytes; at += 8) {
    const sum = f64x2.add(f64x2.mul(twoAt(a + at), first), f64x2.mul(twoAt(b + at), second));
    v128.store64_lane(a + at, f32x4.demote_f64x2_zero(sum), 0);
  }
}

/** Writes the dot products of vector `part` with each vector up to it, as a row of a lower triangle. */
export function dotProducts(part: u32, bytes: u32, vectors: u32, out: u32): void {
  const a = vectors + part * bytes;
  for (let other: u32 = 0; other <= part; other++) {
    const b = vectors + other * bytes;
    let first = f64x2.splat(0);
    let second = f64x2.splat(0);
    for (let at: u32 = 0; at < bytes; at += 16) {
      first = f64x2.add(first, f64x2.mul(twoAt(a + at), twoAt(b + at)));
      second = f64x2.add(second, f64x2.mul(twoAt(a + at + 8), twoAt(b + at + 8)));
    }
    const both = f64x2.add(first, second);
    store<f64>(out + ((part * (part + 1)) / 2 + other) * 8, f64x2.extract_lane(both, 0) + f64x2.extract_lane(both, 1));
  }
}
