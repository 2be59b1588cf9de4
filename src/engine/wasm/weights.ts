/** Reads a model's weights into the kernels' memory. */
import { weightsIn, type Weight } from '../../models/architectures/operations';
import { notFinite, type Weights } from '../../models/weights/weights';
import type { Plan } from '../backend';
import { loadAll, readFloats, slicesOf, type Slice } from '../weights/matrices';
import type { Machine } from './machine';
import { Matrix } from './matrix';

interface LoadedWeights {
  /** One matrix for each of the weight's slices. */
  matricesOf(weight: Weight): Matrix[];
  free(): void;
}

/** The matrices of closed models are cached, because a stage with an adapter shares many with its base. */
const caches = new WeakMap<Machine, Map<string | undefined, Matrix>>();

export async function readMatrix(machine: Machine, slice: Slice, weights: Weights): Promise<Matrix> {
  const { name, firstRow, rows, isTransposed } = slice;
  const stored = isTransposed ? undefined : weights.stored?.(name);
  if (!stored) {
    const values = await readFloats(slice, weights);
    return new Matrix(machine, slice).fill(values);
  }
  const bytes = await stored.read(firstRow, firstRow + rows);
  const matrix = new Matrix(machine, slice);
  if (matrix.fillStored(stored.dtype, bytes)) return matrix;
  matrix.free();
  throw notFinite(stored.name);
}

export async function loadWeights(
  machine: Machine,
  { operations, weights, precision }: Plan,
  onShare?: (share: number) => void,
): Promise<LoadedWeights> {
  const slices = new Map(weightsIn(operations).map((weight) => [weight.name, slicesOf(weight, precision)]));
  const all = [...slices.values()].flat();
  const loaded = new Map<Slice, Matrix>();
  const cache = caches.get(machine) ?? new Map<string | undefined, Matrix>();
  caches.set(machine, cache);

  /** Equal keys mean equal matrices. A matrix that an adapter or a merge changed has no key. */
  function keyOf(slice: Slice): string | undefined {
    const key = weights.stored?.(slice.name)?.key;
    return key && JSON.stringify([key, slice]);
  }

  function free(): void {
    for (const [slice, matrix] of loaded) {
      const key = keyOf(slice);
      if (key && !cache.has(key)) cache.set(key, matrix);
      else matrix.free();
    }
    loaded.clear();
  }

  // The cache is emptied before anything is read, so that two models are never held at once.
  for (const slice of all) {
    const matrix = cache.get(keyOf(slice));
    if (matrix) loaded.set(slice, matrix);
    cache.delete(keyOf(slice));
  }
  for (const matrix of cache.values()) matrix.free();
  cache.clear();

  const loads = all.map((slice) => async () => {
    if (!loaded.has(slice)) loaded.set(slice, await readMatrix(machine, slice, weights));
  });
  await loadAll(loads, onShare).catch((error: unknown) => {
    free();
    throw error;
  });
  return { matricesOf: ({ name }) => slices.get(name)!.map((slice) => loaded.get(slice)!), free };
}
