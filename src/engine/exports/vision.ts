/** Runs an exported vision-language model. transformers.js joins its three graphs, and it can only generate. */
import type { RawImage, Tensor } from '@huggingface/transformers';
import { InputError, isInputError } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { libraryModel, libraryProcessor, loadLibrary, type Library } from '../../models/onnx-export/library';
import type { Resampling } from '../../models/processors/processor';
import { loadTokenizer, parseTokenizerFile } from '../../models/tokenizer/tokenizer';
import { allFinite } from '../../models/weights/widen';
import { ENGINE_SEMANTICS, type Images } from '../../requests/engine';
import { longestReply, type Response } from '../../requests/requests';
import { notANumber } from '../faults';
import { decodeImage } from '../images/decode';
import { cropped, type Picture } from '../images/picture';
import { resized } from '../images/resample';
import { generationResponse, isFinished, type GenerationRequest } from '../text/generation';
import type { GraphLoader, Respond } from './load';

/** A stored encoding starts with its shape, padded with zeros to this length. */
const SHAPE_VALUES = 4;

/** An image for transformers.js's processors, which is resized and cropped exactly as PIL would. */
function libraryImage(library: Library, picture: Picture): RawImage {
  return Object.assign(new library.RawImage(picture.data, picture.width, picture.height, 3), {
    resize: async (width: number, height: number, { resample }: { resample: Resampling }) =>
      libraryImage(library, resized(picture, width, height, resample)),
    center_crop: async (width: number, height: number) =>
      libraryImage(
        library,
        cropped(picture, (picture.width - width) >> 1, (picture.height - height) >> 1, width, height),
      ),
  });
}

function checkLogits(_: unknown, logits: Tensor): Tensor {
  if (!allFinite(logits.data as Float32Array)) throw notANumber('a likelihood');
  return logits;
}

export async function openVision(loader: GraphLoader): Promise<Respond> {
  const { runtime, blueprint, read } = loader;
  const vision = blueprint.vision!;
  const library = await loadLibrary(runtime.ort);
  const { tokenizer: setup, config, contextLength } = blueprint;
  const json = await parseTokenizerFile(await read(setup.file, 0, setup.size));
  const tokenizer = loadTokenizer(json, setup);
  const prepare = libraryProcessor(library, vision.processor, new library.PreTrainedTokenizer(json, setup.config));

  const tower = await loader.load(vision.tower);
  const sessions = {
    vision_encoder: tower.session,
    embed_tokens: (await loader.load(vision.embedding)).session,
    decoder_model_merged: (await loader.load(blueprint)).session,
  };
  const model = libraryModel(library, config, sessions);
  const encodeImage = model.encode_image.bind(model);

  async function cachedFeatures(inputs: object, key: string, images: Images): Promise<Tensor> {
    const stored = await images.getEncoding(key);
    if (stored) {
      const shape = [...stored.slice(0, SHAPE_VALUES)].filter(Boolean);
      return new library.Tensor('float32', stored.slice(SHAPE_VALUES), shape);
    }
    const features = (await encodeImage(inputs)) as Tensor;
    await runtime.checkHealth?.();
    if (!allFinite(features.data as Float32Array)) throw notANumber('a vector for an image');
    const all = new Float32Array(SHAPE_VALUES + features.size);
    all.set(features.dims);
    all.set(features.data as Float32Array, SHAPE_VALUES);
    await images.putEncoding(key, all).catch(() => undefined);
    return features;
  }

  async function inputsOf({ context, image }: GenerationRequest, images: Images): Promise<{ input_ids: Tensor }> {
    if (image === undefined) return prepare(context);
    const bytes = await images.read(image);
    const key = await sha256(JSON.stringify([ENGINE_SEMANTICS, tower.hash, vision.processor, await sha256(bytes)]));
    model.encode_image = (inputs: object) => cachedFeatures(inputs, key, images);
    const inputs = await prepare(context, libraryImage(library, await decodeImage(bytes)));
    const imageToken = BigInt(Number(config.image_token_index ?? config.image_token_id));
    if ((inputs.input_ids.data as BigInt64Array).includes(imageToken)) return inputs;
    throw new InputError('its prompt has no place for the image. An export needs its chat template, and "chat".');
  }

  const failure = (reason: string): Response => ({ kind: 'failure', reason });

  return async (request, images) => {
    if (request.kind !== 'generation') return failure('An export with a tower only generates.');
    const inputs = await inputsOf(request, images).catch((error: unknown) => {
      if (isInputError(error)) return error.message;
      throw error;
    });
    if (typeof inputs === 'string') return failure(inputs);
    const promptLength = inputs.input_ids.size;
    if (promptLength + longestReply(request) > contextLength) {
      return failure(`its prompt and answer pass the context of ${contextLength} tokens. Lower "maxTokens".`);
    }
    let generated: number[] = [];
    const untilFinished = ([tokens]: bigint[][]): boolean[] => {
      generated = tokens!.slice(promptLength).map(Number);
      return [isFinished(tokenizer, request, generated)];
    };
    const greedy = { do_sample: false, repetition_penalty: 1, max_new_tokens: longestReply(request) };
    await model.generate({
      ...inputs,
      ...greedy,
      stopping_criteria: [untilFinished],
      logits_processor: [checkLogits],
    } as never);
    await runtime.checkHealth?.();
    return generationResponse(tokenizer, request, { truncated: 0 }, generated);
  };
}
