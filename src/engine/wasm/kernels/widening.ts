/** Converts stored weights to float32, in rows that are padded with zeros. */
import { BLOCK, Stored } from './protocol';
import { splat } from './vectors';

const EXPONENT = 0x7f800000;

function fromHalves(halves: v128): v128 {
  const size = i32x4.shl(v128.and(halves, i32x4.splat(0x7fff)), 13);
  // The product corrects the exponent's bias, and makes subnormals normal.
  const finite = f32x4.mul(size, i32x4.splat((127 + 112) << 23));
  const notFinite = v128.and(i32x4.ge_s(size, i32x4.splat(0x7c00 << 13)), i32x4.splat(EXPONENT));
  return v128.or(v128.or(finite, notFinite), i32x4.shl(i32x4.shr_u(halves, 15), 31));
}

/** Sets the word at `fault` if a value is NaN or infinite. It reads up to three values beyond the last row. */
// prettier-ignore
export function widen(
  part: u32, partRows: u32, rows: u32, columns: u32, type: i32, stored: u32, out: u32, fault: u32,
): void {
  const valueBytes: u32 = type === Stored.F32 ? 4 : 2;
  const padded = (columns + BLOCK - 1) / BLOCK * BLOCK;
  let faults = splat(0);
  for (let row = part * partRows; row < min(rows, (part + 1) * partRows); row++) {
    let from = stored + row * columns * valueBytes;
    const to = out + row * padded * 4;
    for (let at = to; at < to + columns * 4; at += 16, from += 4 * valueBytes) {
      if (type === Stored.F32) v128.store(at, v128.load(from));
      else if (type === Stored.BF16) v128.store(at, i32x4.shl(v128.load16x4_u(from), 16));
      else v128.store(at, fromHalves(v128.load16x4_u(from)));
    }
    for (let column = columns; column < padded; column++) store<f32>(to + column * 4, 0);
    for (let at = to; at < to + padded * 4; at += 16) {
      faults = v128.or(faults, i32x4.eq(v128.and(v128.load(at), i32x4.splat(EXPONENT)), i32x4.splat(EXPONENT)));
    }
  }
  if (v128.any_true(faults)) store<u32>(fault, 1);
}
