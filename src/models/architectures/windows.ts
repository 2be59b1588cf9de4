/** Which layers attend only to a sliding window. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { range } from '../../common/numbers';
import { count } from '../../common/words';
import { Size, unsupported } from './config';

const LAYER_TYPES = ['full_attention', 'sliding_attention'];

export const WINDOW_FIELDS = {
  sliding_window: v.optional(v.nullable(Size), 4096),
  layer_types: v.nullish(v.array(v.string())),
};

type WindowConfig = v.InferOutput<v.ObjectSchema<typeof WINDOW_FIELDS, undefined>> & { num_hidden_layers: number };

/** By layer. Older configs have no `layer_types`, and each architecture has its own rule for them. */
export function windowsOf(config: WindowConfig, slidesByRule: (index: number) => boolean): (number | undefined)[] {
  const { layer_types: types, num_hidden_layers: layers, sliding_window: window } = config;
  if (!types) return range(layers).map((index) => (window && slidesByRule(index) ? window : undefined));
  if (types.length !== layers) {
    throw new InputError(
      `"layer_types" lists ${count(types.length, 'layer')}, not ${layers}. Check "num_hidden_layers".`,
    );
  }
  return types.map((type) => {
    if (!LAYER_TYPES.includes(type)) throw unsupported('layer type', type, LAYER_TYPES);
    if (type === 'full_attention') return undefined;
    if (window) return window;
    throw new InputError('"layer_types" has sliding layers, but no window is in use. Check "sliding_window".');
  });
}
