/** transformers.js supplies an export's model and processor classes. It gets ready sessions, so it fetches nothing. */
import type * as Transformers from '@huggingface/transformers';
import type { Tensor } from 'onnxruntime-web';
import { InputError } from '../../common/errors';
import { RESAMPLING } from '../processors/processor';

export type Library = typeof Transformers;

/**
 * When it is first imported, transformers.js takes the onnxruntime under a global symbol instead of its own. It needs
 * only `Tensor`, which changes with the device. We give it no `env`, so it cannot point our runtime at a CDN.
 */
const runtime: { Tensor?: typeof Tensor } = {};

export async function loadLibrary(ort?: typeof runtime): Promise<Library> {
  if (ort) runtime.Tensor = ort.Tensor;
  Object.assign(globalThis, { [Symbol.for('onnxruntime')]: runtime });
  const library = await import('@huggingface/transformers');
  // Otherwise it prints every input of a forward pass that fails.
  library.env.logLevel = library.LogLevel.NONE;
  return library;
}

export function modelClassOf(library: Library, modelType: unknown, hasTower: boolean): Library['PreTrainedModel'] {
  const family = hasTower ? library.AutoModelForImageTextToText : library.AutoModelForCausalLM;
  const name = family.MODEL_CLASS_MAPPINGS[0]!.get(modelType as string);
  if (name) return library[name as 'PreTrainedModel'];
  throw new InputError(
    `transformers.js ${library.env.version} knows no ${hasTower ? 'vision-language' : 'causal language'} model of the type ` +
      `${JSON.stringify(modelType ?? null)}. Use an export of a text-generation model, or its safetensors checkpoint.`,
  );
}

/** `sessions` are keyed by the names that transformers.js gives a model's graphs. */
export function libraryModel(
  library: Library,
  config: Record<string, unknown>,
  sessions: object,
): Transformers.PreTrainedModel {
  const Model = modelClassOf(library, config.model_type, 'vision_encoder' in sessions);
  return new Model(new library.PretrainedConfig(config), sessions, {});
}

/** The processor classes that an export may have, and whether each takes the image before the text. */
const TAKES_IMAGE_FIRST: Record<string, boolean> = {
  LlavaProcessor: true,
  PaliGemmaProcessor: true,
  Gemma3Processor: false,
  Qwen2VLProcessor: false,
  Qwen2_5_VLProcessor: false,
  Qwen3VLProcessor: false,
};

type Json = Record<string, unknown>;

export interface ProcessorSettings {
  name: string;
  imageProcessor: string;
  own: Json;
  image: Json;
}

/** `own` is processor_config.json. Before transformers 5, the image's settings were in a `separate` file. */
export function processorSettings(own: Json = {}, separate?: Json): ProcessorSettings {
  const image: Json | undefined = own.image_processor ? { ...own.image_processor } : separate;
  if (!image) throw new InputError('there is no preprocessor_config.json. Copy it from the model that was exported.');
  const name = String(own.processor_class ?? image.processor_class);
  if (!Object.hasOwn(TAKES_IMAGE_FIRST, name)) {
    throw new InputError(
      `its processor is ${name}, and an export needs one of ${Object.keys(TAKES_IMAGE_FIRST).join(', ')}. ` +
        'Idefics3 and SmolVLM run from their safetensors checkpoint.',
    );
  }
  // The default is bicubic in transformers, but bilinear in transformers.js.
  const resample = image.resample ?? RESAMPLING.bicubic;
  if (!Object.values<unknown>(RESAMPLING).includes(resample)) {
    throw new InputError(`its processor resamples with PIL's filter ${String(resample)}. Only 0 to 3 are computed.`);
  }
  const imageProcessor = String(image.image_processor_type).replace(/(Fast|Pil)$/, '');
  // LLaVA's tower drops its class token under this strategy, which transformers.js does not count.
  const extra = Number(own.num_additional_image_tokens ?? 0) - Number(own.vision_feature_select_strategy === 'default');
  return { name, imageProcessor, own: { ...own, num_additional_image_tokens: extra }, image: { ...image, resample } };
}

/** Returns a function that makes the model's inputs from a prompt and its image. */
export function libraryProcessor(
  library: Library,
  { name, imageProcessor, own, image }: ProcessorSettings,
  tokenizer: Transformers.PreTrainedTokenizer,
): (text: string, image?: Transformers.RawImage) => Promise<{ input_ids: Transformers.Tensor }> {
  const ImageProcessor = library[imageProcessor as 'ImageProcessor'] as Library['ImageProcessor'] | undefined;
  if (!ImageProcessor) throw new InputError(`transformers.js has no ${imageProcessor}, so this export cannot run.`);
  const parts = { tokenizer, image_processor: new ImageProcessor(image) };
  const processor = new library[name as 'Processor'](own, parts, '');
  return async (text, given) => {
    // A chat template may have written the BOS token already.
    const hasBos = name === 'PaliGemmaProcessor' || text.startsWith(tokenizer.bos_token || '\0');
    const options = { add_special_tokens: !hasBos };
    if (!given) return tokenizer(text, options);
    return TAKES_IMAGE_FIRST[name] ? processor(given, text, options) : processor(text, given, options);
  };
}
