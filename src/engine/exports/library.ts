/** transformers.js, loaded on demand. It is handed a ready session, so it reads no file and fetches nothing. */
import type * as Transformers from '@huggingface/transformers';
import { InputError } from '../../common/errors';
import type { OrtModule } from '../runtime/runtime';

export type Library = typeof Transformers;

/**
 * It takes an onnxruntime that it finds under this symbol in place of its own, once. Given no `env`, it cannot point
 * ours at a CDN. `Tensor` is how it knows a session's outputs, and changes when one device replaces another.
 */
const lent: { Tensor?: OrtModule['Tensor'] } = {};

export async function loadLibrary(ort?: OrtModule): Promise<Library> {
  if (ort) lent.Tensor = ort.Tensor;
  Object.assign(globalThis, { [Symbol.for('onnxruntime')]: lent });
  const library = await import('@huggingface/transformers');
  // It would print every input of a pass that failed.
  library.env.logLevel = library.LogLevel.NONE;
  return library;
}

export function modelClassOf(
  library: Library,
  modelType: unknown,
  hasTower = false,
): typeof Transformers.PreTrainedModel {
  const family = hasTower ? library.AutoModelForImageTextToText : library.AutoModelForCausalLM;
  const name = family.MODEL_CLASS_MAPPINGS[0]!.get(modelType as string);
  if (name) return library[name as 'PreTrainedModel'];
  throw new InputError(
    `transformers.js ${library.env.version} knows no ${hasTower ? 'vision-language' : 'causal language'} model of the type ` +
      `${JSON.stringify(modelType ?? null)}. Use an export of a text-generation model, or its safetensors checkpoint.`,
  );
}
