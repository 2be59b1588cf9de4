/** Puts requests to a session as tokens, and turns what comes back into responses. */
import { offsetsOf } from '../models/tokenizer/offsets';
import type { Tokenizer } from '../models/tokenizer/tokenizer';
import type { OnStep } from '../requests/engine';
import { longestReply, type Response } from '../requests/requests';
import type { Pass } from './backend';
import type { Progress } from './batching';
import { compareTokens, type Sequence } from './packing';
import type { ModelSession } from './session';
import { scoredTokens, type EncodedRequest } from './text/encoding';
import { encodeDraft, generationResponse, isFinished, type GenerationRequest, type Prompt } from './text/generation';

export interface Question {
  request: GenerationRequest;
  prompt: Prompt;
}

/** `respond` gets each list that the session completes, and returns the request that this finishes, if any. */
async function report(
  passes: AsyncIterable<Progress>,
  onStep: OnStep,
  respond: (place: number, values: number[]) => { index: number; response: Response } | undefined,
): Promise<void> {
  for await (const { completed, share } of passes) {
    await onStep({ finished: [...completed].flatMap((entry) => respond(...entry) ?? []), share });
  }
}

export function likelihoodResponse(
  tokenizer: Tokenizer,
  { texts, truncated }: EncodedRequest,
  scored: Map<Sequence, number[]>,
): Response {
  // Float32 holds no more digits than these.
  const trimmed = (logProb: number): number => Math.min(0, Math.round(logProb * 1e6) / 1e6) || 0;
  return {
    kind: 'likelihood',
    texts: texts.map((text) => ({
      logProbs: text.sequences.flatMap((sequence) => scored.get(sequence)!).map(trimmed),
      offsets: offsetsOf(tokenizer, scoredTokens(text), text.text),
    })),
    ...(truncated > 0 && { truncated }),
  };
}

export function embeddingResponse(vector: readonly number[]): Response {
  return { kind: 'embedding', vector: vector.map((value) => Number(value.toPrecision(7))) };
}

/** Sequences are sorted so that they share prefixes, but those of one request stay together so that it finishes early. */
export function scoreAll(
  session: ModelSession,
  tokenizer: Tokenizer,
  encoded: EncodedRequest[],
  onStep: OnStep,
): Promise<void> {
  const byTokens = (a: Sequence, b: Sequence): number => compareTokens(a.tokens, b.tokens);
  const groups = encoded.map(({ texts }) => {
    const sequences = texts.flatMap((text) => text.sequences);
    return texts.length > 1 ? sequences.sort(byTokens) : sequences;
  });
  const order = [...groups.keys()].sort((a, b) => byTokens(groups[a]![0]!, groups[b]![0]!));
  const sequences = order.flatMap((index) => groups[index]!);
  const owners = order.flatMap((index) => groups[index]!.map(() => index));
  const waiting = groups.map(({ length }) => length);
  const scored = new Map<Sequence, number[]>();
  return report(session.score(sequences), onStep, (place, logProbs) => {
    const index = owners[place]!;
    scored.set(sequences[place]!, logProbs);
    if (--waiting[index]! === 0) return { index, response: likelihoodResponse(tokenizer, encoded[index]!, scored) };
  });
}

/** `vectors` are those of the prompts' images. */
export function answerAll(
  session: ModelSession,
  tokenizer: Tokenizer,
  questions: Question[],
  onStep: OnStep,
  vectors?: Float32Array[],
  detailed?: (pass: Pass) => Pass,
): Promise<void> {
  const generations = questions.map(({ request, prompt }) => ({
    prompt: prompt.tokens,
    maxTokens: longestReply(request),
    isFinished: (generated: readonly number[]) => isFinished(tokenizer, request, generated),
    draft: encodeDraft(tokenizer, request),
  }));
  return report(session.generate(generations, vectors, detailed), onStep, (index, generated) => {
    const { request, prompt } = questions[index]!;
    return { index, response: generationResponse(tokenizer, request, prompt, generated) };
  });
}

/** A text's vector is the mean of the decoder's last hidden states. */
export function embedAll(session: ModelSession, texts: number[][], onStep: OnStep): Promise<void> {
  const order = [...texts.keys()].sort((a, b) => compareTokens(texts[a]!, texts[b]!));
  const means = session.meanStates(order.map((index) => texts[index]!));
  return report(means, onStep, (place, mean) => ({ index: order[place]!, response: embeddingResponse(mean) }));
}
