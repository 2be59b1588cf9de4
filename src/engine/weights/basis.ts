/** What a checkpoint's decoder is without the adapters that run beside it. Stages with one basis need only one load. */
import { groupBy } from '../../common/groups';
import { sum } from '../../common/numbers';
import { modelOf } from '../../models/architectures/architectures';
import { recordDecoder } from '../../models/architectures/net';
import { weightsIn } from '../../models/architectures/operations';
import type { Blueprint } from '../../models/checkpoint';
import { formulaKeys, type Formula } from '../../models/weights/formula';
import { adaptedIn } from './adapters';

export interface Basis {
  /** Keys can be compared only within the thread that made them. */
  key: string;
  tensors: Formula<number>[];
  /** The names of the tensors that have an adapter. */
  adapted: string[];
  adapterValues: number;
}

/** The page plans after every edit, with the same tensors. */
const known = new WeakMap<Blueprint['tensors'], Basis>();

export function basisOf({ config, headModule, tensors, fileIds }: Blueprint): Basis {
  if (known.has(tensors)) return known.get(tensors)!;
  const operations = recordDecoder(modelOf(config), headModule);
  const adapted = new Map(adaptedIn(operations, tensors).map((one) => [one.weight.name, one]));
  const bases = weightsIn(operations).map(({ name }) => adapted.get(name)?.base ?? tensors.get(name)!);
  const basis = {
    key: bases.map(formulaKeys(fileIds)).join(),
    tensors: bases,
    adapted: [...adapted.keys()],
    adapterValues: sum(Array.from(adapted.values(), ({ values }) => values)),
  };
  known.set(tensors, basis);
  return basis;
}

/** For each of a run's blueprints, the tensors that any one with the same basis adapts. */
export function adaptedInRun(blueprints: readonly Blueprint[]): Map<Blueprint, string[]> {
  const groups = [...groupBy(blueprints, (blueprint) => basisOf(blueprint).key).values()];
  return new Map(
    groups.flatMap((group) => {
      const names = [...new Set(group.flatMap((blueprint) => basisOf(blueprint).adapted))];
      return group.map((blueprint) => [blueprint, names] as const);
    }),
  );
}
