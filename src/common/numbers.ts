export function sum(values: Iterable<number>): number {
  let total = 0;
  // An iterator costs more than the adding, and a large result has millions of short arrays.
  if (Array.isArray(values)) for (let index = 0; index < values.length; index++) total += values[index];
  else for (const value of values) total += value;
  return total;
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function euclideanLength(values: Float32Array): number {
  let squares = 0;
  for (let at = 0; at < values.length; at++) squares += values[at]! * values[at]!;
  return Math.sqrt(squares);
}

/** One array of this `Kind`, with the values of all `parts` in turn. */
export function joined<Values extends Uint8Array | Float32Array>(
  Kind: new (length: number) => Values,
  parts: readonly ArrayLike<number>[],
): Values {
  const all = new Kind(sum(parts.map(({ length }) => length)));
  parts.reduce((start, part) => (all.set(part, start), start + part.length), 0);
  return all;
}

export function range(length: number): number[] {
  const numbers: number[] = [];
  for (let index = 0; index + 1 <= length; index++) numbers.push(index);
  return numbers;
}

/** Spreads a 32-bit integer over all 32 bits. It is a bijection, so distinct inputs never tie. */
export function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Returns the seconds since it was last called. */
export function stopwatch(): () => number {
  let last = performance.now();
  return () => {
    const before = last;
    last = performance.now();
    return (last - before) / 1000;
  };
}
