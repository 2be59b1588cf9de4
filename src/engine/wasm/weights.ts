/** Reads a model's weights into the kernels' memory. */
import { weightsIn, type Weight } from '../../models/architectures/operations';
import { notFinite, type Weights } from '../../models/weights/weights';
import type { Plan } from '../backend';
import { KeptMatrices } from '../weights/kept';
import { readFloats, slicesOf, type Slice } from '../weights/matrices';
import { AdapterPanels } from './adapter';
import type { Machine } from './machine';
import { Matrix } from './matrix';

export interface LoadedWeights {
  /** One matrix for each of the weight's slices. */
  matricesOf(weight: Pick<Weight, 'name'>): Matrix[];
  adapterOf(weight: Weight): AdapterPanels | undefined;
  free(): void;
}

const kept = new WeakMap<Machine, KeptMatrices<Matrix>>();

export async function readMatrix(machine: Machine, slice: Slice, weights: Weights): Promise<Matrix> {
  const { name, firstRow, rows, isTransposed, offset } = slice;
  const matrix = new Matrix(machine, slice);
  try {
    const stored = weights.stored?.(name);
    if (isTransposed || offset || !weights.stream) matrix.fill(await readFloats(slice, weights));
    else if (!stored) await weights.stream(name, firstRow, firstRow + rows, (values, row) => matrix.fill(values, row));
    else if (!matrix.fillStored(stored.dtype, await stored.read(firstRow, firstRow + rows)))
      throw notFinite(stored.name);
    return matrix;
  } catch (error) {
    matrix.free();
    throw error;
  }
}

export async function loadWeights(
  machine: Machine,
  { operations, weights, adapters, precision }: Plan,
  onShare?: (share: number) => void,
): Promise<LoadedWeights> {
  const slices = new Map(weightsIn(operations).map((weight) => [weight.name, slicesOf(weight, precision)]));
  if (!kept.has(machine)) kept.set(machine, new KeptMatrices((matrix) => matrix.free()));
  const read = (slice: Slice): Promise<Matrix> => readMatrix(machine, slice, weights);
  const loan = await kept.get(machine)!.borrow([...slices.values()].flat(), weights, read, onShare);
  const panels = new Map<string, AdapterPanels>();

  function free(): void {
    panels.forEach((own) => own.free());
    panels.clear();
    loan.giveBack();
  }

  try {
    for (const [name, adapter] of adapters ?? []) {
      if (adapter.rank > 0) panels.set(name, new AdapterPanels(machine, adapter));
    }
  } catch (error) {
    free();
    throw error;
  }
  return {
    matricesOf: ({ name }) => slices.get(name)!.map(loan.valuesOf),
    adapterOf: ({ name }) => panels.get(name),
    free,
  };
}
