/** Adapters as mlx-lm saves them. Its config lists every argument of the training, of which only these matter. */
import * as v from 'valibot';
import { parseConfig, Size } from '../architectures/config';
import type { AdapterFormat, Role } from './adapter-format';

const Config = v.object({
  fine_tune_type: v.optional(v.picklist(['lora', 'dora', 'full']), 'lora'),
  lora_parameters: v.object({ rank: Size, scale: v.number() }),
});

const ROLES = new Map<string | undefined, Role>([
  ['lora_a', 'left'],
  ['lora_b', 'right'],
  ['m', 'lengths'],
]);

export function mlxFormat(json: Record<string, unknown>): AdapterFormat {
  const config = parseConfig(Config, json);
  return {
    weightsFile: 'adapters.safetensors',
    isDora: config.fine_tune_type === 'dora',
    updatesTiedHead: true,
    meaningOf(key) {
      const role = ROLES.get(key.split('.').at(-1));
      return role ? { module: key.replace(/\.\w+$/, ''), role } : { tensor: key, isCopy: false };
    },
    settingsOf: () => config.lora_parameters,
    layoutOf: (kind) => ({ isTransposed: kind === 'linear', axis: kind === 'conv1d' ? 'columns' : 'rows' }),
  };
}
