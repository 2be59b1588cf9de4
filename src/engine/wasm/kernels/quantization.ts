/** Round-to-nearest in blocks along each row, as weights/quantization.ts describes it. A part is a run of rows. */
import { BLOCK } from './protocol';
import { highestLane, splat } from './vectors';

function zeroByte(zeros: u32, row: u32, block: u32, blocks: u32): u32 {
  return zeros + row * ((blocks + 1) >> 1) + (block >> 1);
}

export function zeroOf(zeros: u32, row: u32, block: u32, blocks: u32): i16 {
  return <i16>(((<u32>load<u8>(zeroByte(zeros, row, block, blocks))) >> ((block & 1) * 4)) & 15);
}

/** Unpacks eight 4-bit codes to 16-bit integers. */
export function eightNibbles(at: u32, zero: v128): v128 {
  const bytes = i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(v128.load32_zero(at)));
  return i16x8.sub(v128.and(v128.or(bytes, i32x4.shl(bytes, 12)), i16x8.splat(15)), zero);
}

/** floor(value * inverse + shift), in double precision, so that a tie falls as it does in PyTorch. */
function twoCodes(values: u32, inverse: v128, shift: v128): v128 {
  const scaled = f64x2.add(f64x2.mul(f64x2.promote_low_f32x4(v128.load64_zero(values)), inverse), shift);
  // This leaves the integer in each lane's low half.
  return f64x2.add(f64x2.floor(scaled), f64x2.splat(6755399441055744));
}

function fourCodes(values: u32, inverse: v128, shift: v128): v128 {
  return v128.shuffle<i32>(twoCodes(values, inverse, shift), twoCodes(values + 8, inverse, shift), 0, 2, 4, 6);
}

/** The codes are clamped to a byte. */
function sixteenCodes(values: u32, inverse: v128, shift: v128, zero: v128): v128 {
  const first = i16x8.narrow_i32x4_s(fourCodes(values, inverse, shift), fourCodes(values + 16, inverse, shift));
  const second = i16x8.narrow_i32x4_s(fourCodes(values + 32, inverse, shift), fourCodes(values + 48, inverse, shift));
  return i8x16.narrow_i16x8_u(i16x8.add(first, zero), i16x8.add(second, zero));
}

/** Packs sixteen codes into eight bytes, each in a lane of sixteen bits. */
function asNibbles(codes: v128): v128 {
  const clamped = i8x16.min_u(codes, i8x16.splat(15));
  return v128.and(v128.or(clamped, i16x8.shr_u(clamped, 4)), i16x8.splat(255));
}

/**
 * At eight bits the value of largest size becomes code 0, so that the whole range is used.
 * At four there are sixteen even steps from the block's lowest value to its highest, one of which is zero.
 */
// prettier-ignore
export function quantize(
  part: u32, partRows: u32, rows: u32, blocks: u32, values: u32, bits: u32, codes: u32, scales: u32, zeros: u32,
): void {
  for (let row = part * partRows; row < min(rows, (part + 1) * partRows); row++) {
    for (let block: u32 = 0, index = row * blocks; block < blocks; block++, index++) {
      const from = values + index * BLOCK * 4;
      let highs = splat(0);
      let lows = splat(0);
      for (let at = from; at < from + BLOCK * 4; at += 16) {
        highs = f32x4.pmax(highs, v128.load(at));
        lows = f32x4.pmin(lows, v128.load(at));
      }
      const high = <f64>highestLane(highs);
      const low = -(<f64>highestLane(f32x4.neg(lows)));
      const scale = <f32>(bits === 8 ? (high > -low ? high : low) / -128 : (high - low) / 15);
      store<f32>(scales + index * 4, scale);

      const inverse = scale === 0 ? 0.0 : 1.0 / scale;
      const zero = bits === 8 ? 0 : <i32>floor(0.5 - low * inverse);
      const shift = f64x2.splat(bits === 8 ? 128.5 : 0.5);
      const first = sixteenCodes(from, f64x2.splat(inverse), shift, i16x8.splat(<i16>zero));
      const second = sixteenCodes(from + 64, f64x2.splat(inverse), shift, i16x8.splat(<i16>zero));
      if (bits === 8) {
        v128.store(codes + index * BLOCK, first);
        v128.store(codes + index * BLOCK, second, 16);
      } else {
        v128.store(codes + index * (BLOCK / 2), i8x16.narrow_i16x8_u(asNibbles(first), asNibbles(second)));
        const at = zeroByte(zeros, row, block, blocks);
        store<u8>(at, block & 1 ? load<u8>(at) | (zero << 4) : zero);
      }
    }
  }
}

/** Writes `rows` rows from `firstRow` on as floats. */
// prettier-ignore
export function dequantize(
  firstRow: u32, rows: u32, blocks: u32, bits: u32, codes: u32, scales: u32, zeros: u32, out: u32,
): void {
  for (let row = firstRow; row < firstRow + rows; row++) {
    for (let block: u32 = 0, index = row * blocks; block < blocks; block++, index++) {
      const scale = v128.load32_splat(scales + index * 4);
      const zero = i16x8.splat(bits === 8 ? 128 : zeroOf(zeros, row, block, blocks));
      for (let at = codes + index * 4 * bits, end = at + 4 * bits; at < end; at += bits, out += 32) {
        const eight = bits === 8 ? i16x8.sub(v128.load8x8_u(at), zero) : eightNibbles(at, zero);
        v128.store(out, f32x4.mul(f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(eight)), scale));
        v128.store(out, f32x4.mul(f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(eight)), scale), 16);
      }
    }
  }
}
