/** Likelihood and document requests as sequences for the graph, and its log-probabilities as their responses. */
import type { Step } from '../requests/engine';
import type { Response } from '../requests/requests';
import type { ModelSession } from './session';
import { compareTokens, type Sequence } from './packing';
import { scoredTokens, type EncodedRequest } from './text/encoding';
import { offsetsOf } from '../models/tokenizer/offsets';
import type { Tokenizer } from '../models/tokenizer/tokenizer';

interface Slot {
  index: number;
  sequence: Sequence;
}

const byTokens = (a: Slot, b: Slot): number => compareTokens(a.sequence.tokens, b.sequence.tokens);

/** Sorted, so that prefixes are shared; but a request's sequences stay together, so that it is finished early. */
function arrange(encoded: readonly EncodedRequest[]): Slot[] {
  const groups = encoded.map(({ texts }, index) => {
    const slots = texts.flatMap(({ sequences }) => sequences.map((sequence) => ({ index, sequence })));
    return texts.length > 1 ? slots.sort(byTokens) : slots;
  });
  return groups.sort((a, b) => byTokens(a[0]!, b[0]!)).flat();
}

/** Float32 holds no more digits than these. */
const trimmed = (logProb: number): number => Math.min(0, Math.round(logProb * 1e6) / 1e6) || 0;

export function likelihoodResponse(
  tokenizer: Tokenizer,
  { texts, truncated }: EncodedRequest,
  scored: Map<Sequence, number[]>,
): Response {
  return {
    kind: 'likelihood',
    texts: texts.map((text) => ({
      logProbs: text.sequences.flatMap((sequence) => scored.get(sequence)!).map(trimmed),
      offsets: offsetsOf(tokenizer, scoredTokens(text), text.text),
    })),
    ...(truncated > 0 && { truncated }),
  };
}

export async function* scoreRequests(
  session: ModelSession,
  tokenizer: Tokenizer,
  encoded: readonly EncodedRequest[],
): AsyncGenerator<Step> {
  const slots = arrange(encoded);
  const waiting = encoded.map(({ texts }) => texts.flatMap(({ sequences }) => sequences).length);
  const scored = new Map<Sequence, number[]>();

  for await (const { completed, share } of session.score(slots.map(({ sequence }) => sequence))) {
    const finished: Step['finished'] = [];
    for (const [slot, logProbs] of completed) {
      const { index, sequence } = slots[slot]!;
      scored.set(sequence, logProbs);
      if (--waiting[index]! === 0)
        finished.push({ index, response: likelihoodResponse(tokenizer, encoded[index]!, scored) });
    }
    yield { finished, share };
  }
}
