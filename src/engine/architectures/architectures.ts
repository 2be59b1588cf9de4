import { InputError } from '../../errors';
import { unsupported } from './config';
import { llama } from './llama';
import type { Architecture, Model } from './net';

/** By the config's `model_type`. */
const ARCHITECTURES = new Map<unknown, Architecture>([['llama', llama]]);

export function modelOf(config: Record<string, unknown>): Model {
  const architecture = ARCHITECTURES.get(config.model_type);
  if (!architecture)
    throw unsupported('architecture', config.model_type ?? null, ARCHITECTURES.keys() as Iterable<string>);
  if (config.quantization_config ?? config.quantization) {
    throw new InputError(
      'these weights are already quantized ("quantization_config"). Use the unquantized checkpoint.',
    );
  }
  if (config.auto_map && JSON.stringify(config.auto_map).includes('AutoModel')) {
    throw new InputError(
      'the model brings code of its own ("auto_map"), which Ebbline cannot run. Evaluate it with lm-evaluation-harness.',
    );
  }
  return architecture(config);
}
