/** A small vision-language model that is trained and questioned in turns. It keeps every picture that it was shown. */
import { Memo } from '../../common/memo';
import { sum } from '../../common/numbers';
import { modelOf } from '../../models/architectures/architectures';
import { recordDecoder } from '../../models/architectures/net';
import { ofKind, type Operation } from '../../models/architectures/operations';
import type { Checkpoint } from '../../models/checkpoint';
import type { ReadFile } from '../../models/weights/weights';
import type { Device, DraftedRequest, Images, OnStep } from '../../requests/engine';
import { imageIn, type Response } from '../../requests/requests';
import { byLayer, type AdapterLayer, type Gradient } from '../../requests/trainer';
import type { Plan } from '../backend';
import type { Picture } from '../images/picture';
import { checkDevice } from '../known-answer';
import { embedAll } from '../responses';
import type { Runtime } from '../runtime/runtime';
import { ModelSession } from '../session';
import { openEncoder } from '../text/encoder';
import { answerWithImages, type ImageRequest } from '../vision/answers';
import { imageEncoderOf, type Encoding } from '../vision/encoder';
import { ImageTokens } from '../vision/image-tokens';
import { imagePrompt } from '../vision/tiles';
import { planOf, stacked } from '../weights/adapters';
import { TrainingSession, type TrainedSequence } from './session';

export const LEARNER_PRECISION = 'f32';
export const LEARNER_RANK = 4;

/** The model learns to go on from `context` with `reply`, and then to stop. */
export interface Example {
  image: string;
  context: string;
  reply: string;
}

/** Its factors are those of a LoRA on every linear layer of the decoder, on top of the checkpoint's own adapters. */
export interface Learner {
  readonly device: Device;
  readonly layers: AdapterLayer[];
  /** Examples and requests may then name these pictures by their keys. */
  show(pictures: ReadonlyMap<string, Picture>): Promise<void>;
  /** The loss is the mean over the tokens of all replies. */
  gradient(factors: Float32Array, examples: readonly Example[]): Promise<Gradient>;
  /** For each weight of the `layers`, the sum over the groups of its squared gradient: the empirical Fisher's diagonal. */
  importance(factors: Float32Array, groups: readonly (readonly Example[])[]): Promise<Float32Array>;
  /** Takes requests with an image, or embeddings of text, and responds as an engine with this adapter would. */
  answer(factors: Float32Array, requests: readonly DraftedRequest[]): Promise<Response[]>;
}

export async function openLearner(
  runtime: Runtime,
  blueprint: Checkpoint['blueprint'],
  read: ReadFile,
): Promise<Learner> {
  if (blueprint.kind === 'export') throw new Error('a learner needs safetensors');
  const model = modelOf(blueprint.config);
  const [vision, operations] = [model.vision!, recordDecoder(model, blueprint.headModule)];
  const planFor = (own: Operation[], areBeside = true): Promise<Plan> =>
    planOf(own, blueprint, read, LEARNER_PRECISION, areBeside);
  const [plan, merged] = [await planFor(operations), await planFor(operations, false)];
  await checkDevice(runtime, LEARNER_PRECISION, plan);
  const encoder = await openEncoder(blueprint.tokenizer, read, model);
  const tower = imageEncoderOf(runtime, planFor, LEARNER_PRECISION, vision, blueprint.processor!);
  const layers = ofKind(operations, 'linear').map(({ weight: { name }, width: outputs, inputs: [x] }) => {
    return { name, rank: LEARNER_RANK, inputs: x!.width, outputs };
  });
  const training = new TrainingSession(runtime, merged, layers);

  const [encodings, seen] = [new Map<string, Float32Array<ArrayBuffer>>(), new Map<string, Encoding>()];
  const images: Images = {
    read: (image) => Promise.reject(new Error(`${image} was not shown`)),
    sha256: async (image) => image,
    getEncoding: async (key) => encodings.get(key),
    putEncoding: async (key, encoding) => void encodings.set(key, encoding),
  };
  const imageEncoder = { ...tower, tokens: async ({ image }: { image: string }) => seen.get(image)! };

  // A task has few phrasings, and splitting them anew would take a tenth of a step.
  const prompts = new Memo<number[]>(10_000);

  async function sequencesOf(examples: readonly Example[]): Promise<[TrainedSequence[], Float32Array[]]> {
    const [shown, { tokenizer }] = [new ImageTokens(vision), encoder];
    const ofImages = new Map(
      [...new Set(examples.map(({ image }) => image))].map((id) => [id, shown.add(seen.get(id)!)]),
    );
    const all = [];
    for (const { image, context, reply } of examples) {
      const text = imagePrompt(context, seen.get(image)!, vision.processor);
      const request = { kind: 'generation' as const, context: text, stops: [], maxTokens: 1 };
      const [prompt, own] = [
        await prompts.get(text, async () => encoder.prompt(request).tokens),
        [...ofImages.get(image)!],
      ];
      const placed = prompt.map((token) => (token === vision.imageToken ? own.shift()! : token));
      all.push({ tokens: [...placed, ...tokenizer.encode(reply), tokenizer.eosIds[0]!], firstScored: placed.length });
    }
    const weight = 1 / sum(all.map(({ tokens, firstScored }) => tokens.length - firstScored));
    return [all.map((sequence) => ({ ...sequence, weight })), shown.vectors];
  }

  return {
    device: runtime.device,
    layers,
    async show(pictures) {
      for (const [image, picture] of pictures)
        seen.set(image, await tower.tokens({ image, picture, images, isSplit: false, onShare: async () => {} }));
    },
    gradient: async (factors, examples) => training.gradient(factors, ...(await sequencesOf(examples))),
    importance: async (factors, groups) => training.importance(factors, await Promise.all(groups.map(sequencesOf))),
    async answer(factors, requests) {
      const adapters = [...byLayer(layers, factors)].map(
        ([name, own]) => [name, stacked(plan.adapters!.get(name), own)] as const,
      );
      const session = await ModelSession.open(runtime, { ...plan, adapters: new Map(adapters) });
      const responses: Response[] = [];
      const keep: OnStep = async ({ finished }) =>
        finished.forEach(({ index, response }) => (responses[index] = response));
      const texts = requests.flatMap((one) =>
        one.kind === 'embedding' && !imageIn(one) ? [encoder.opening(one.text)] : [],
      );
      const work =
        texts.length > 0
          ? embedAll(session, texts, keep)
          : answerWithImages({ vision, imageEncoder, encoder, session }, requests as ImageRequest[], images, keep);
      await work.finally(() => session.close());
      return responses;
    },
  };
}
