/**
 * The architectures that Ebbline computes. Each has a file that checks a config.json and describes the model with the
 * operations of `Net`. To add one, write such a file and list it here.
 */
import { InputError } from '../../common/errors';
import { unsupported } from './config';
import { gemma2 } from './gemma2';
import { gemma3 } from './gemma3';
import { gptNeox } from './gpt-neox';
import { gpt2 } from './gpt2';
import { idefics3 } from './idefics3';
import { llama } from './llama';
import { mistral } from './mistral';
import type { Architecture, Model } from './net';
import { qwen2 } from './qwen2';
import { qwen3 } from './qwen3';

/** By the config's `model_type`. */
const ARCHITECTURES = new Map<unknown, Architecture>([
  ['llama', llama],
  ['mistral', mistral],
  ['qwen2', qwen2],
  ['qwen3', qwen3],
  ['gemma2', gemma2],
  ['gemma3_text', gemma3],
  ['gpt2', gpt2],
  ['gpt_neox', gptNeox],
  ['idefics3', idefics3],
  ['smolvlm', idefics3],
]);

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

/** A vision-language model nests its decoder's settings under `text_config`. */
export function withVocabulary(config: Record<string, unknown>, size: number): Record<string, unknown> {
  return modelOf(config).vision
    ? { ...config, text_config: { ...(config.text_config as object), vocab_size: size } }
    : { ...config, vocab_size: size };
}
