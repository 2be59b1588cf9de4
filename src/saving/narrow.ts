/** Rounds float32 to a stored type as PyTorch does: to the nearest value, and to the even one at a tie. */

const HALF = { infinity: 0x7c00, leastNormal: 2 ** -14, step: 2 ** -24 };
/** Adding and subtracting this rounds a double to a whole number, with ties to even. */
const WHOLE = 2 ** 52;

function toBfloat16(bits: Uint32Array, to: Uint16Array): boolean {
  let carried = 0;
  for (let i = 0; i < bits.length; i++) {
    const rounded = (bits[i]! + 0x7fff + ((bits[i]! >>> 16) & 1)) >>> 16;
    to[i] = rounded;
    // Adding one to an exponent of all ones carries into the sign bit.
    carried |= (rounded & 0x7f80) + 0x80;
  }
  return carried < 0x8000;
}

function toFloat16(values: Float32Array, bits: Uint32Array, to: Uint16Array): boolean {
  for (let i = 0; i < bits.length; i++) {
    const [size, own] = [Math.abs(values[i]!), bits[i]! & 0x7fffffff];
    const rounded =
      size < HALF.leastNormal
        ? size / HALF.step + WHOLE - WHOLE
        : (own - ((127 - 15) << 23) + 0xfff + ((own >>> 13) & 1)) >>> 13;
    if (rounded >= HALF.infinity) return false;
    to[i] = rounded | ((bits[i]! >>> 16) & 0x8000);
  }
  return true;
}

/** Writes finite values at the start of `to`. Returns whether the type can hold them all. */
export function narrow(dtype: string, values: Float32Array, to: Uint8Array): boolean {
  if (dtype === 'F32') {
    new Float32Array(to.buffer, to.byteOffset, values.length).set(values);
    return true;
  }
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(to.buffer, to.byteOffset, values.length);
  return dtype === 'BF16' ? toBfloat16(bits, halves) : toFloat16(values, bits, halves);
}
