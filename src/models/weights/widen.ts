import type { Bytes } from '../../data/files';

let halfValues: Float32Array | undefined;

function halfValue(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return NaN;
  return (bits >> 15 ? -1 : 1) * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

/** Converts stored values to float32. `bytes` must be aligned to their type. */
export function widen(dtype: string, bytes: Bytes): Float32Array<ArrayBuffer> {
  if (dtype === 'F32') return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  const narrow = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  const values = new Float32Array(narrow.length);
  if (dtype === 'BF16') {
    const bits = new Uint32Array(values.buffer);
    for (let i = 0; i < narrow.length; i++) bits[i] = narrow[i]! << 16;
  } else {
    const table = (halfValues ??= Float32Array.from({ length: 2 ** 16 }, (_, bits) => halfValue(bits)));
    for (let i = 0; i < narrow.length; i++) values[i] = table[narrow[i]!]!;
  }
  return values;
}

export function allFinite(values: Float32Array): boolean {
  const bits = new Int32Array(values.buffer, values.byteOffset, values.length);
  // Adding one to an exponent of all ones carries into the sign bit.
  let carried = 0;
  for (let i = 0; i < bits.length; i++) carried |= (bits[i]! & 0x7f800000) + 0x00800000;
  return carried >= 0;
}
