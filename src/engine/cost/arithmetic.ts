/** How much a model computes, counted from its architecture. A product is one multiplication and its addition. */
import { sum } from '../../common/numbers';
import { modelOf } from '../../models/architectures/architectures';
import { recordDecoder, type Model } from '../../models/architectures/net';
import { ofKind, type Operation } from '../../models/architectures/operations';
import { bytesOfExport, type Checkpoint } from '../../models/checkpoint';
import type { Processor } from '../../models/processors/processor';
import type { Formula } from '../../models/weights/formula';
import { valuesIn } from '../../models/weights/safetensors';
import { mixersIn } from '../cache-layout';
import { basisOf } from '../weights/basis';
import { imageCostsOf, sameForBothForms, type ImageCosts } from './images';

/** The `per` fields count products. */
export interface Arithmetic {
  layers: number;
  perToken: number;
  /** For each pair of a token and one that it attends to. */
  perPair: number;
  /** For each row that goes through the head. */
  perPrediction: number;
  images: ImageCosts;
}

/** Where an export's architecture is unknown, its size is estimated from its files. */
const EXPORT_BYTES_A_WEIGHT = { f32: 4, q8: 1, q4: 0.6 };
/** A CLIP tower has this many at 336 pixels. */
const USUAL_PATCHES = 576;

/** Each pair of tokens is multiplied once for its score, and once for its value. The delta rule does so for its key too. */
function pairProductsOf(operation: Operation): number {
  if (operation.kind === 'attend') return 2 * operation.width;
  if (operation.kind !== 'recur') return 0;
  const { heads, keyHeads, keyWidth, isDelta } = operation.recurrence;
  return isDelta ? 2 * (heads * keyWidth + operation.width) : keyHeads * keyWidth + operation.width;
}

function countIn(operations: Operation[]): Omit<Arithmetic, 'images'> {
  const productsOf = (kind: 'linear' | 'convolve' | 'logits'): number =>
    sum(ofKind(operations, kind).map(({ weight }) => valuesIn(weight.shape)));
  const perPair = sum(operations.map(pairProductsOf));
  const perToken = productsOf('linear') + productsOf('convolve');
  return { layers: mixersIn(operations).length, perToken, perPair, perPrediction: productsOf('logits') };
}

export function arithmeticOfModel(model: Model, processor?: Processor): Arithmetic {
  const images = model.vision && processor ? imageCostsOf(model.vision, processor) : sameForBothForms(0, 0);
  return { ...countIn(recordDecoder(model)), images };
}

export function arithmeticOf(blueprint: Checkpoint['blueprint']): Arithmetic {
  if (blueprint.kind === 'weights') return arithmeticOfModel(modelOf(blueprint.config), blueprint.processor);
  const [{ bytes, vision }, bytesAWeight] = [blueprint, EXPORT_BYTES_A_WEIGHT[blueprint.precision]];
  const tokens = vision ? USUAL_PATCHES : 0;
  const images = sameForBothForms(((vision?.tower.bytes ?? 0) / bytesAWeight) * tokens, tokens);
  try {
    return { ...arithmeticOfModel(modelOf(blueprint.config)), images };
  } catch {
    return { layers: 0, perToken: bytes / bytesAWeight, perPair: 0, perPrediction: 0, images };
  }
}

/** Counts the values that are read or computed to get these tensors. Each adapter or merge computes them once more. */
export function valuesBehind(formulas: Iterable<Formula<unknown>>, seen = new Set<Formula<unknown>>()): number {
  let values = 0;
  for (const formula of formulas) {
    if (seen.has(formula)) continue;
    seen.add(formula);
    values += valuesIn(formula.shape) + (formula.kind === 'stored' ? 0 : valuesBehind(formula.of, seen));
  }
  return values;
}

/** `isBaseKept` says that the stage before it had the same basis. */
export function valuesToLoad(blueprint: Checkpoint['blueprint'], isBaseKept: boolean): number {
  if (blueprint.kind === 'export') return bytesOfExport(blueprint) / EXPORT_BYTES_A_WEIGHT[blueprint.precision];
  const { tensors, adapterValues } = basisOf(blueprint);
  return adapterValues + (isBaseKept ? 0 : valuesBehind(tensors));
}
