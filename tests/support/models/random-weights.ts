/** Seeded weights that need no file, and are the same in Node and in a page. */
import { valuesIn } from '../../../src/models/weights/safetensors';
import { scramble } from '../../../src/common/numbers';

export function noise(length: number, seed: number, size: number) {
  const values = new Float32Array(length);
  for (let at = 0; at < length; at++) values[at] = size * (scramble(seed + at) / 2 ** 31 - 1);
  return values;
}

export function randomWeights(shapes: Map<string, number[]>) {
  const names = [...shapes.keys()];
  return async (name: string, firstRow: number, endRow: number) => {
    const columns = valuesIn(shapes.get(name).slice(1));
    const length = (endRow - firstRow) * columns;
    if (columns === 1) return new Float32Array(length).fill(name.endsWith('bias') ? 0 : 1);
    return noise(length, scramble(names.indexOf(name)) + firstRow * columns, 2 / Math.sqrt(columns));
  };
}
