/** How much a model computes, counted from its architecture. A product is one multiplication and its addition. */
import { sum } from '../../common/numbers';
import { modelOf } from '../../models/architectures/architectures';
import { record, recordDecoder, type Model, type VisionPart } from '../../models/architectures/net';
import { ofKind, type Operation } from '../../models/architectures/operations';
import type { Checkpoint, ExportBlueprint, ExportGraph } from '../../models/checkpoint';
import type { Formula } from '../../models/weights/formula';
import { valuesIn } from '../../models/weights/safetensors';

/** The `per` fields count products. */
export interface Arithmetic {
  layers: number;
  perToken: number;
  /** For each pair of a token and one that it attends to. */
  perPair: number;
  /** For each row that goes through the head. */
  perPrediction: number;
  /** For each tile of an image, in the tower and the connector. */
  perTile: number;
  /** How many tokens a tile becomes in the prompt. */
  tileTokens: number;
}

/** Where an export's architecture is unknown, its size is estimated from its files. */
const EXPORT_BYTES_A_WEIGHT = { f32: 4, q8: 1, q4: 0.6 };
/** A CLIP tower has this many at 336 pixels. */
const USUAL_PATCHES = 576;

function countIn(operations: Operation[]): Omit<Arithmetic, 'perTile' | 'tileTokens'> {
  const productsOf = (kind: 'linear' | 'logits'): number =>
    sum(ofKind(operations, kind).map(({ weight }) => valuesIn(weight.shape)));
  const layers = ofKind(operations, 'attend');
  // Each pair of tokens is multiplied once for its score, and once for its value.
  const perPair = 2 * sum(layers.map(({ width }) => width));
  return { layers: layers.length, perToken: productsOf('linear'), perPair, perPrediction: productsOf('logits') };
}

function productsIn({ describe, tokens }: VisionPart): number {
  const { perToken, perPair } = countIn(record(describe));
  return tokens * (perToken + tokens * perPair);
}

export function arithmeticOfModel(model: Model): Arithmetic {
  const { vision } = model;
  return {
    ...countIn(recordDecoder(model)),
    perTile: vision ? productsIn(vision.tower) + productsIn(vision.connector) : 0,
    tileTokens: vision?.connector.tokens ?? 0,
  };
}

function weightCount({ precision }: ExportBlueprint, part?: ExportGraph): number {
  return part ? sum([part.graph, ...part.data].map(({ size }) => size)) / EXPORT_BYTES_A_WEIGHT[precision] : 0;
}

export function arithmeticOf(blueprint: Checkpoint['blueprint']): Arithmetic {
  if (blueprint.kind === 'weights') return arithmeticOfModel(modelOf(blueprint.config));
  try {
    return arithmeticOfModel(modelOf(blueprint.config));
  } catch {
    return {
      layers: 0,
      perToken: weightCount(blueprint, blueprint),
      perPair: 0,
      perPrediction: 0,
      perTile: weightCount(blueprint, blueprint.vision?.tower) * USUAL_PATCHES,
      tileTokens: blueprint.vision ? USUAL_PATCHES : 0,
    };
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

export function valuesToLoad(blueprint: Checkpoint['blueprint']): number {
  if (blueprint.kind === 'weights') return valuesBehind(blueprint.tensors.values());
  const { vision } = blueprint;
  return sum([blueprint, vision?.tower, vision?.embedding].map((part) => weightCount(blueprint, part)));
}
