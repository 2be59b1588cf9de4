/** The door of this folder: it turns a config.json into a model. */
import { InputError } from '../../common/errors';
import { ELSEWHERE, unsupported } from './config';
import { ORIGINAL_LLAVA } from './vision/llava';
import type { Architecture, Model } from './net';
import * as supported from './supported';

const ARCHITECTURES = new Map<string, Architecture>(Object.entries(supported));

/** Phi's checkpoints still name the code that transformers has since taken in, and which it uses in their place. */
const BUILT_IN = /(^|--)modeling_phi3\.Phi3For\w+$/;

function bringsCode({ auto_map: classes }: Record<string, unknown>): boolean {
  return Object.entries(classes ?? {}).some(
    ([kind, name]) => kind.startsWith('AutoModel') && !BUILT_IN.test(String(name)),
  );
}

export function modelOf(config: Record<string, unknown>): Model {
  if (config.mm_vision_tower) throw new InputError(ORIGINAL_LLAVA);
  const architecture = ARCHITECTURES.get(config.model_type as string);
  if (!architecture) throw unsupported('architecture', config.model_type ?? null, [...ARCHITECTURES.keys()].sort());
  if (config.quantization_config ?? config.quantization) {
    throw new InputError(
      'these weights are already quantized ("quantization_config"). Use the unquantized checkpoint, whose name may ' +
        'end in "-BF16". Or serve this one, and give the stage its "endpoint" and "model".',
    );
  }
  if (bringsCode(config)) {
    throw new InputError(`the model brings code of its own ("auto_map"), which Ebbline cannot run. ${ELSEWHERE}`);
  }
  return architecture(config);
}

/** A vision-language model nests its decoder's settings under `text_config`. */
export function withVocabulary(config: Record<string, unknown>, size: number): Record<string, unknown> {
  return config.text_config
    ? { ...config, text_config: { ...(config.text_config as object), vocab_size: size } }
    : { ...config, vocab_size: size };
}
