/** Texts as vectors: the mean of the decoder's last hidden states. */
import type { Step } from '../requests/engine';
import type { Response } from '../requests/requests';
import type { ModelSession } from './session';
import { compareTokens } from './packing';

/** Float32 holds no more digits than these. */
export function embeddingResponse(vector: readonly number[]): Response {
  return { kind: 'embedding', vector: vector.map((value) => Number(value.toPrecision(7))) };
}

export async function* embedTexts(session: ModelSession, texts: readonly number[][]): AsyncGenerator<Step> {
  const order = [...texts.keys()].sort((a, b) => compareTokens(texts[a]!, texts[b]!));
  for await (const { completed, share } of session.meanStates(order.map((index) => texts[index]!))) {
    const finished = [...completed].map(([place, mean]) => ({
      index: order[place]!,
      response: embeddingResponse(mean),
    }));
    yield { finished, share };
  }
}
