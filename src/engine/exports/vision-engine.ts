/** The engine for exports of vision-language models. transformers.js joins their three graphs, and they only generate. */
import type { Tensor } from '@huggingface/transformers';
import type { InferenceSession } from 'onnxruntime-web';
import { InputError, isInputError } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { ENGINE_SEMANTICS, type Engine, type Images } from '../../requests/engine';
import type { Request, Response } from '../../requests/requests';
import { decodeImage } from '../images/decode';
import { checkDevice } from '../known-answer';
import { notANumber } from '../faults';
import type { OrtRuntime } from '../runtime/runtime';
import { generationResponse, isFinished, type GenerationRequest } from '../text/generation';
import { loadTokenizer, parseTokenizerFile } from '../../models/tokenizer/tokenizer';
import type { ReadFile } from '../../models/weights/weights';
import { allFinite } from '../../models/weights/widen';
import type { ExportBlueprint, ExportVision } from '../../models/onnx-export/export';
import { loadLibrary, modelClassOf } from './library';
import { loadSession } from './load';
import { openProcessor } from './vision-processor';

/** A stored encoding opens with its shape, filled up with zeros. */
const SHAPE_VALUES = 4;

export async function openVisionExportEngine(
  runtime: OrtRuntime,
  blueprint: ExportBlueprint,
  vision: ExportVision,
  read: ReadFile,
  onShare?: (share: number) => void,
): Promise<Engine> {
  await checkDevice(runtime, blueprint.precision, false);
  const library = await loadLibrary(runtime.ort);
  const { tokenizer: setup, config, contextLength } = blueprint;
  const json = await parseTokenizerFile(await read(setup.file, 0, setup.size));
  const tokenizer = loadTokenizer(json, setup);
  const prepare = openProcessor(library, vision.processor, new library.PreTrainedTokenizer(json, setup.config));

  const tower = await loadSession(runtime, vision.tower, read, { isHashed: true });
  const sessions: Record<string, InferenceSession> = {
    vision_encoder: tower.session,
    embed_tokens: (await loadSession(runtime, vision.embedding, read)).session,
    decoder_model_merged: (await loadSession(runtime, blueprint, read, { onShare })).session,
  };
  const Model = modelClassOf(library, config.model_type, true);
  const model = new Model(new library.PretrainedConfig(config), sessions, {});
  const encodeImage = model.encode_image.bind(model);

  async function storedFeatures(inputs: object, key: string, images: Images): Promise<Tensor> {
    const stored = await images.getEncoding(key);
    if (stored)
      return new library.Tensor(
        'float32',
        stored.slice(SHAPE_VALUES),
        [...stored.slice(0, SHAPE_VALUES)].filter(Boolean),
      );
    const features = (await encodeImage(inputs)) as Tensor;
    await runtime.checkHealth?.();
    if (!allFinite(features.data as Float32Array)) throw notANumber('a vector for an image');
    const all = new Float32Array(SHAPE_VALUES + features.size);
    all.set(features.dims);
    all.set(features.data as Float32Array, SHAPE_VALUES);
    await images.putEncoding(key, all).catch(() => undefined);
    return features;
  }

  async function inputsOf({ context, image }: GenerationRequest, images: Images): Promise<Record<string, unknown>> {
    if (image === undefined) return prepare(context);
    const bytes = await images.read(image);
    const key = await sha256(JSON.stringify([ENGINE_SEMANTICS, tower.hash, vision.processor, await sha256(bytes)]));
    model.encode_image = (inputs: object) => storedFeatures(inputs, key, images);
    const inputs = await prepare(context, await decodeImage(bytes));
    const imageToken = BigInt(Number(config.image_token_index ?? config.image_token_id));
    if (((inputs.input_ids as Tensor).data as BigInt64Array).includes(imageToken)) return inputs;
    throw new InputError('its prompt has no place for the image. An export needs its chat template, and "chat".');
  }

  async function respond(request: Request, images: Images): Promise<Response> {
    if (request.kind !== 'generation') return { kind: 'failure', reason: 'An export with a tower only generates.' };
    const inputs = await inputsOf(request, images).catch((error: unknown) => {
      if (isInputError(error)) return error.message;
      throw error;
    });
    if (typeof inputs === 'string') return { kind: 'failure', reason: inputs };
    const { size: promptLength } = inputs.input_ids as Tensor;
    if (promptLength + request.maxTokens > contextLength) {
      return {
        kind: 'failure',
        reason: `its prompt and answer pass the context of ${contextLength} tokens. Lower "maxTokens".`,
      };
    }
    let generated: number[] = [];
    const untilFinished = ([tokens]: bigint[][]): boolean[] => {
      generated = tokens!.slice(promptLength).map(Number);
      return [isFinished(tokenizer, request, generated)];
    };
    const checked = (_: unknown, logits: Tensor): Tensor => {
      if (!allFinite(logits.data as Float32Array)) throw notANumber('a likelihood');
      return logits;
    };
    const settings = { do_sample: false, repetition_penalty: 1, max_new_tokens: request.maxTokens };
    await model.generate({
      ...inputs,
      ...settings,
      stopping_criteria: [untilFinished],
      logits_processor: [checked],
    } as never);
    await runtime.checkHealth?.();
    return generationResponse(tokenizer, request, { tokens: [], truncated: 0 }, generated);
  }

  return {
    device: runtime.device,
    async answer(requests, onStep, images) {
      for (const [index, request] of requests.entries()) {
        const finished = [{ index, response: await respond(request, images!) }];
        await onStep({ finished, share: (index + 1) / requests.length });
      }
    },
    async close() {
      for (const session of Object.values(sessions)) await session.release();
    },
  };
}
