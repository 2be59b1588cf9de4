import { FRACTION_BITS } from './protocol';

/**
 * Computes one row of a resized image as a weighted sum of others, in PIL's fixed point. Rows are padded to 16 bytes.
 * Each row has `entryBytes` in `table`: the first row that it draws on, their number, and their weights.
 */
export function blendRows(row: u32, pixels: u32, stride: u32, table: u32, entryBytes: u32, out: u32): void {
  const entry = table + row * entryBytes;
  const first = pixels + load<u32>(entry) * stride;
  const end = entry + 8 + load<u32>(entry, 4) * 4;
  for (let at: u32 = 0; at < stride; at += 16) {
    // prettier-ignore
    let a = i32x4.splat(1 << (FRACTION_BITS - 1)), b = a, c = a, d = a;
    for (let tap = entry + 8, from = first + at; tap < end; tap += 4, from += stride) {
      const weight = v128.load32_splat(tap);
      const low = v128.load8x8_u(from);
      const high = v128.load8x8_u(from, 8);
      a = i32x4.add(a, i32x4.mul(i32x4.extend_low_i16x8_u(low), weight));
      b = i32x4.add(b, i32x4.mul(i32x4.extend_high_i16x8_u(low), weight));
      c = i32x4.add(c, i32x4.mul(i32x4.extend_low_i16x8_u(high), weight));
      d = i32x4.add(d, i32x4.mul(i32x4.extend_high_i16x8_u(high), weight));
    }
    const left = i16x8.narrow_i32x4_s(i32x4.shr_s(a, FRACTION_BITS), i32x4.shr_s(b, FRACTION_BITS));
    const right = i16x8.narrow_i32x4_s(i32x4.shr_s(c, FRACTION_BITS), i32x4.shr_s(d, FRACTION_BITS));
    v128.store(out + row * stride + at, i8x16.narrow_i16x8_u(left, right));
  }
}
