/** Sums and products of long vectors. They run in the kernels, and give the same bits on every device. */
import { range } from '../../common/numbers';
import type { Bytes } from '../../data/files';
import { BYTES_PER_VALUE } from '../../models/weights/safetensors';
import { notFinite } from '../../models/weights/weights';
import { HeapBuffer } from '../wasm/heap';
import { Kernel, Stored } from '../wasm/kernels/protocol';
import { loneMachine } from '../wasm/machine';
import { strideOf, writeRows } from '../wasm/matrix';

/** Stored values stay bytes until they are in the kernels' memory, because JavaScript widens them slowly. */
export type Values = Float32Array | { name: string; dtype: string; bytes: Bytes };

/** A weighted sum, of at least two terms, is computed where it is used, which saves copying it. */
export type Vector = Values | { terms: readonly Values[]; weights: readonly number[] };

/** `products[i][j]`, for j up to i, is the dot product of two vectors. */
export type Products = number[][];

/** This is not the machine's staging, which a matrix overwrites while it takes a view's values. */
let memory: HeapBuffer | undefined;

export function lengthOf(vector: Vector): number {
  if (vector instanceof Float32Array) return vector.length;
  return 'terms' in vector ? lengthOf(vector.terms[0]!) : vector.bytes.length / BYTES_PER_VALUE[vector.dtype]!;
}

/** Returns whether all values are finite. It overwrites the word at `fault`. */
function widen(dtype: string, length: number, from: number, to: number, fault: number): boolean {
  const flag = loneMachine().heap.integers(fault, 1).fill(0);
  loneMachine().run(Kernel.Widen, 1, 1, 1, length, Stored[dtype as keyof typeof Stored], from, to, fault);
  return flag[0] === 0;
}

/** Writes the vectors as floats, `stride` bytes apart from `start` on. After them, `spareBytes` are free at `spare`. */
function staged(vectors: readonly Vector[], spareBytes = 0): Record<'start' | 'stride' | 'spare', number> {
  const [machine, length] = [loneMachine(), lengthOf(vectors[0]!)];
  const stride = strideOf(length);
  memory ??= new HeapBuffer(machine.heap);
  const start = memory.reserve(vectors.length * stride + Math.max(spareBytes, 2 * stride + 4));
  const spare = start + vectors.length * stride;
  const [term, bytes, fault] = [spare, spare + stride, spare + 2 * stride];

  function write(vector: Vector, to: number): void {
    if (vector instanceof Float32Array) return writeRows(machine, vector, length, to);
    if ('bytes' in vector) {
      machine.heap.bytes(bytes).set(vector.bytes);
      if (!widen(vector.dtype, length, bytes, to, fault)) throw notFinite(vector.name);
      return;
    }
    const { terms, weights } = vector;
    write(terms[0]!, to);
    for (let next = 1; next < terms.length; next++) {
      write(terms[next]!, term);
      machine.run(Kernel.AddWeighted, 1, stride, to, next === 1 ? weights[0]! : 1, term, weights[next]!);
    }
  }

  vectors.forEach((vector, index) => write(vector, start + index * stride));
  return { start, stride, spare };
}

export function floatsOf(vector: Vector): Float32Array {
  if (vector instanceof Float32Array) return vector;
  const { start } = staged([vector]);
  return loneMachine().heap.floats(start, lengthOf(vector)).slice();
}

/** The result lasts only until the next call into this file. It is undefined if a value is not finite. */
export function finiteView(vector: Vector): Float32Array | undefined {
  const [length, { start, spare }] = [lengthOf(vector), staged([vector])];
  return widen('F32', length, start, start, spare) ? loneMachine().heap.floats(start, length) : undefined;
}

export function productsOf(vectors: readonly Vector[]): Products {
  const before = (row: number): number => (row * (row + 1)) / 2;
  const [machine, { start, stride, spare }] = [loneMachine(), staged(vectors, 8 * before(vectors.length))];
  machine.run(Kernel.DotProducts, vectors.length, stride, start, spare);
  const triangle = new Float64Array(machine.heap.memory.buffer, spare, before(vectors.length));
  return range(vectors.length).map((row) => [...triangle.subarray(before(row), before(row + 1))]);
}
