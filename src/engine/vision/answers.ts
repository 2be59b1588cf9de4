/** Answers the requests that have an image. Only a few images' vectors are ever held, however many are asked about. */
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import type { Images, OnStep, Step } from '../../requests/engine';
import { isSplit, longestReply, type Request, type Response } from '../../requests/requests';
import type { Vision } from '../../models/architectures/net';
import { equalParts } from '../../models/architectures/vision/vision';
import type { Grid } from '../../models/processors/processor';
import { answerAll, embeddingResponse, type Question } from '../responses';
import type { ModelSession } from '../session';
import type { Encoder } from '../text/encoder';
import type { GenerationRequest, Prompt } from '../text/generation';
import { ItemFault } from '../faults';
import type { Encoding, ImageEncoder } from './encoder';
import { ImageTokens } from './image-tokens';
import { imagePrompt } from './tiles';

export type ImageRequest = Extract<Request, { kind: 'generation' | 'embedding' }> & { image: string };

interface VisionModel {
  vision: Vision;
  imageEncoder: ImageEncoder;
  encoder: Encoder;
  session: ModelSession;
}

/** The decoder runs once this many tiles are waiting, which is enough to fill its batches. */
const TILES_A_TURN = 32;
/** It runs sooner if their vectors take this much memory. */
const BYTES_A_TURN = 2 ** 27;
/** The tower's rough share of a request's work. It is used only to report progress. */
const IMAGE_SHARE = 0.7;

/** The mean of the tower's first result. */
function meanOf({ values, ...grid }: Encoding, { tower, processor }: Vision): number[] {
  const [tiles, rows, totals] = [processor.tileCount(grid), tower.rowsOf(grid), new Float64Array(tower.width)];
  for (const tile of equalParts(values, tiles)) {
    for (let at = 0; at < rows * tower.width; at++) totals[at % tower.width]! += tile[at]!;
  }
  return Array.from(totals, (total) => total / (tiles * rows));
}

function failure(error: unknown): Response {
  if (error instanceof ItemFault) return { kind: 'failure', reason: error.message };
  throw error;
}

/** `own` are the image's tokens. */
function promptFor({ vision, encoder }: VisionModel, request: GenerationRequest, grid: Grid, own: number[]): Prompt {
  const { processor, imageToken } = vision;
  if (encoder.tokenizer.encode(processor.mark).at(-1) !== imageToken) {
    throw new InputError(
      `the tokenizer does not give ${processor.mark} the model's "image_token_id", ${imageToken}. ` +
        'Use the tokenizer that the model was trained with.',
    );
  }
  const { tokens, truncated } = encoder.prompt({ ...request, context: imagePrompt(request.context, grid, processor) });
  let placed = 0;
  const prompt = { tokens: tokens.map((token) => (token === imageToken ? own[placed++]! : token)), truncated };
  if (placed === own.length) return prompt;
  throw new ItemFault(
    `its image, prompt and answer take ${tokens.length + truncated + longestReply(request)} tokens, and the model's ` +
      `context holds ${tokens.length + longestReply(request)}. Lower the task's "maxTokens"` +
      (isSplit(request) ? ', or turn "splitImages" off.' : '.'),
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
  let shown = new ImageTokens(vision);

  /** Encodes the image that these requests share, and returns the responses that need no decoder. */
  async function encodeImage(places: readonly number[]): Promise<Step['finished']> {
    const first = requests[places[0]!]!;
    const onShare = (share: number): Promise<void> => report(share * IMAGE_SHARE * places.length);
    const order = { image: first.image, isSplit: isSplit(first), images, onShare };
    if (first.kind === 'embedding') {
      const response = embeddingResponse(meanOf(await imageEncoder.features(order), vision));
      return places.map((index) => ({ index, response }));
    }
    const encoding = await imageEncoder.tokens(order);
    const own = shown.add(encoding);
    return places.flatMap((index) => {
      const request = requests[index] as GenerationRequest;
      try {
        waiting.push({ index, request, prompt: promptFor(model, request, encoding, own) });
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
    await answerAll(session, encoder.tokenizer, waiting, onPass, shown.vectors, shown.detailer());
    [done, waiting, shown] = [done + work, [], new ImageTokens(vision)];
  }

  const tilesKey = (request: ImageRequest): string => `${request.kind} ${isSplit(request)} ${request.image}`;
  for (const places of groupBy(requests.keys(), (index) => tilesKey(requests[index]!)).values()) {
    const finished = await encodeImage(places).catch((error) =>
      places.map((index) => ({ index, response: failure(error) })),
    );
    done += finished.length + IMAGE_SHARE * (places.length - finished.length);
    if (finished.length > 0) await report(0, finished);
    if (shown.tiles >= TILES_A_TURN || shown.bytes >= BYTES_A_TURN) await decode();
  }
  await decode();
}
