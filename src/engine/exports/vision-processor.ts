/** transformers.js's processors, on images that are resized and cropped as PIL does it. */
import type { Processor, RawImage } from '@huggingface/transformers';
import { InputError } from '../../common/errors';
import { cropped, type Picture } from '../images/picture';
import { resized, RESAMPLING, type Resampling } from '../images/resample';
import type { Library } from './library';

/** By the processor's class: whether it takes the image before the text. Only these are known to fit the engine. */
const TAKES_IMAGE_FIRST: Record<string, boolean> = {
  LlavaProcessor: true,
  PaliGemmaProcessor: true,
  Gemma3Processor: false,
  Qwen2VLProcessor: false,
  Qwen2_5_VLProcessor: false,
  Qwen3VLProcessor: false,
};

export interface ProcessorSettings {
  name: string;
  imageProcessor: string;
  own: Record<string, unknown>;
  image: Record<string, unknown>;
}

/** `own` is processor_config.json, which holds the image's settings too since transformers 5. */
export function processorSettings(
  own: Record<string, unknown> = {},
  separate: Record<string, unknown> | undefined,
): ProcessorSettings {
  const image: Record<string, unknown> | undefined = own.image_processor ? { ...own.image_processor } : separate;
  if (!image) throw new InputError('there is no preprocessor_config.json. Copy it from the model that was exported.');
  const name = String(own.processor_class ?? image.processor_class);
  if (!Object.hasOwn(TAKES_IMAGE_FIRST, name)) {
    throw new InputError(
      `its processor is ${name}, and an export needs one of ${Object.keys(TAKES_IMAGE_FIRST).join(', ')}. ` +
        'Idefics3 and SmolVLM run from their safetensors checkpoint.',
    );
  }
  // transformers.js would take bilinear where transformers takes bicubic.
  const resample = image.resample ?? RESAMPLING.bicubic;
  if (!Object.values<unknown>(RESAMPLING).includes(resample)) {
    throw new InputError(`its processor resamples with PIL's filter ${String(resample)}. Only 0 to 3 are computed.`);
  }
  const imageProcessor = String(image.image_processor_type).replace(/(Fast|Pil)$/, '');
  // LLaVA's tower drops its class token under this strategy, which transformers.js does not count.
  const extra = Number(own.num_additional_image_tokens ?? 0) - Number(own.vision_feature_select_strategy === 'default');
  return { name, imageProcessor, own: { ...own, num_additional_image_tokens: extra }, image: { ...image, resample } };
}

function libraryImage({ RawImage }: Library, picture: Picture): RawImage {
  const wrap = (next: Picture): RawImage =>
    Object.assign(new RawImage(next.data, next.width, next.height, 3), {
      resize: async (width: number, height: number, { resample }: { resample: Resampling }) =>
        wrap(resized(next, width, height, resample)),
      center_crop: async (width: number, height: number) =>
        wrap(cropped(next, (next.width - width) >> 1, (next.height - height) >> 1, width, height)),
    });
  return wrap(picture);
}

export type Prepare = (text: string, picture?: Picture) => Promise<Record<string, unknown>>;

export function openProcessor(
  library: Library,
  { name, imageProcessor, own, image }: ProcessorSettings,
  tokenizer: InstanceType<Library['PreTrainedTokenizer']>,
): Prepare {
  const ImageProcessor = library[imageProcessor as 'ImageProcessor'] as Library['ImageProcessor'] | undefined;
  if (!ImageProcessor) throw new InputError(`transformers.js has no ${imageProcessor}, so this export cannot run.`);
  const parts = { tokenizer, image_processor: new ImageProcessor(image) };
  const processor: Processor = new library[name as 'Processor'](own, parts, '');
  return async (text, picture) => {
    // A chat template may have written the BOS token already.
    const options = {
      add_special_tokens: name !== 'PaliGemmaProcessor' && !text.startsWith(tokenizer.bos_token || '\0'),
    };
    if (!picture) return { ...tokenizer(text, options) };
    const given = libraryImage(library, picture);
    return TAKES_IMAGE_FIRST[name] ? processor(given, text, options) : processor(text, given, options);
  };
}
