/** Which kind each layer is, in an architecture that has several. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { range } from '../../common/numbers';
import { count } from '../../common/words';
import { unsupported } from './config';

export const LayerTypes = v.nullish(v.array(v.string()));

/** For a config without `layer_types`, the architecture's rule decides. */
export function layerTypesOf<Type extends string>(
  { layer_types: types, num_hidden_layers: layers }: { layer_types?: string[] | null; num_hidden_layers: number },
  known: readonly Type[],
  byRule: (index: number) => Type,
): Type[] {
  if (!types) return range(layers).map(byRule);
  if (types.length !== layers) {
    throw new InputError(
      `"layer_types" lists ${count(types.length, 'layer')}, not ${layers}. Check "num_hidden_layers".`,
    );
  }
  const other = types.find((type) => !known.includes(type as Type));
  if (other !== undefined) throw unsupported('layer type', other, known);
  return types as Type[];
}
