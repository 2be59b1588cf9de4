/** Answers the requests that have an image. Only a few images' vectors are ever held, however many are asked about. */
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { range } from '../../common/numbers';
import type { Images, OnStep, Step } from '../../requests/engine';
import { isSplit, type Request, type Response } from '../../requests/requests';
import type { Vision } from '../../models/architectures/net';
import { FIRST_VECTOR } from '../backend';
import { answerAll, embeddingResponse, type Question } from '../responses';
import type { ModelSession } from '../session';
import type { Encoder } from '../text/encoder';
import type { GenerationRequest, Prompt } from '../text/generation';
import { ItemFault } from '../faults';
import type { Encoding, ImageEncoder } from './encoder';
import { imagePrompt, tileCount } from './tiles';

export type ImageRequest = Extract<Request, { kind: 'generation' | 'embedding' }> & { image: string };

interface VisionModel {
  vision: Vision;
  imageEncoder: ImageEncoder;
  encoder: Encoder;
  session: ModelSession;
}

/** The decoder runs once this many tiles are waiting, which is enough to fill its batches. */
const TILES_A_TURN = 32;
/** The tower's rough share of a request's work. It is used only to report progress. */
const IMAGE_SHARE = 0.7;

const rowsOf = (values: Float32Array, width: number): Float32Array[] =>
  range(values.length / width).map((row) => values.subarray(row * width, (row + 1) * width));

function meanOf({ values }: Encoding, width: number): number[] {
  const totals = new Float64Array(width);
  for (let at = 0; at < values.length; at++) totals[at % width]! += values[at]!;
  return Array.from(totals, (total) => total / (values.length / width));
}

function failure(error: unknown): Response {
  if (error instanceof ItemFault) return { kind: 'failure', reason: error.message };
  throw error;
}

/** Each image gets tokens of its own, from `first` on, so the prefix tree shares it among its questions and no others. */
function promptFor(
  { vision, encoder }: VisionModel,
  request: GenerationRequest,
  encoding: Encoding,
  first: number,
): Prompt {
  const context = imagePrompt(request.context, encoding, vision.connector.tokens);
  const { tokens, truncated } = encoder.prompt({ ...request, context });
  let placed = 0;
  const prompt = { tokens: tokens.map((token) => (token === vision.imageToken ? first + placed++ : token)), truncated };
  if (placed === tileCount(encoding) * vision.connector.tokens) return prompt;
  if (encoder.tokenizer.encode('<image>').at(-1) !== vision.imageToken) {
    throw new InputError(
      `the tokenizer does not give <image> the model's "image_token_id", ${vision.imageToken}. ` +
        'Use the tokenizer that the model was trained with.',
    );
  }
  throw new ItemFault(
    `its image, prompt and answer take ${tokens.length + truncated + request.maxTokens} tokens, and the model's ` +
      `context holds ${tokens.length + request.maxTokens}. Lower the task's "maxTokens", or turn "splitImages" off.`,
  );
}

export async function answerWithImages(
  model: VisionModel,
  requests: readonly ImageRequest[],
  images: Images,
  onStep: OnStep,
): Promise<void> {
  const { vision, imageEncoder, encoder, session } = model;
  let done = 0;
  const report = (more: number, finished: Step['finished'] = []): Promise<void> =>
    onStep({ finished, share: Math.min(1, (done + more) / requests.length) });

  let waiting: (Question & { index: number })[] = [];
  let vectors: Float32Array[] = [];

  /** Encodes the image that these requests share, and returns the responses that need no decoder. */
  async function encodeImage(places: readonly number[]): Promise<Step['finished']> {
    const first = requests[places[0]!]!;
    const onShare = (share: number): Promise<void> => report(share * IMAGE_SHARE * places.length);
    const order = { image: first.image, isSplit: isSplit(first), images, onShare };
    if (first.kind === 'embedding') {
      const response = embeddingResponse(meanOf(await imageEncoder.features(order), vision.tower.width));
      return places.map((index) => ({ index, response }));
    }
    const encoding = await imageEncoder.tokens(order);
    const firstToken = FIRST_VECTOR + vectors.length;
    vectors = vectors.concat(rowsOf(encoding.values, vision.connector.width));
    return places.flatMap((index) => {
      const request = requests[index] as GenerationRequest;
      try {
        waiting.push({ index, request, prompt: promptFor(model, request, encoding, firstToken) });
        return [];
      } catch (error) {
        return { index, response: failure(error) };
      }
    });
  }

  async function decode(): Promise<void> {
    const work = (1 - IMAGE_SHARE) * waiting.length;
    const onPass: OnStep = ({ finished, share }) => {
      const placed = finished.map(({ index, response }) => ({ index: waiting[index]!.index, response }));
      return report(share * work, placed);
    };
    await answerAll(session, encoder.tokenizer, waiting, onPass, vectors);
    [done, waiting, vectors] = [done + work, [], []];
  }

  const tilesKey = (request: ImageRequest): string => `${request.kind} ${isSplit(request)} ${request.image}`;
  for (const places of groupBy(requests.keys(), (index) => tilesKey(requests[index]!)).values()) {
    const finished = await encodeImage(places).catch((error) =>
      places.map((index) => ({ index, response: failure(error) })),
    );
    done += finished.length + IMAGE_SHARE * (places.length - finished.length);
    if (finished.length > 0) await report(0, finished);
    if (vectors.length >= TILES_A_TURN * vision.connector.tokens) await decode();
  }
  await decode();
}
