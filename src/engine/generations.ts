/** Prompts as generations for the graph, and its tokens as their responses. */
import type { Step } from '../requests/engine';
import type { Generation } from './batching';
import type { ModelSession } from './session';
import { generationResponse, isFinished, type GenerationRequest, type Prompt } from './text/generation';
import type { Tokenizer } from '../models/tokenizer/tokenizer';

export interface Question {
  request: GenerationRequest;
  prompt: Prompt;
}

/** `vectors` are those of the prompts' images. */
export async function* generateAnswers(
  session: ModelSession,
  tokenizer: Tokenizer,
  questions: readonly Question[],
  vectors?: readonly Float32Array[],
): AsyncGenerator<Step> {
  const generations = questions.map(({ request, prompt }): Generation => ({
    prompt: prompt.tokens,
    maxTokens: request.maxTokens,
    isFinished: (generated) => isFinished(tokenizer, request, generated),
  }));
  for await (const { completed, share } of session.generate(generations, vectors)) {
    const finished = [...completed].map(([index, generated]) => {
      const { request, prompt } = questions[index]!;
      return { index, response: generationResponse(tokenizer, request, prompt, generated) };
    });
    yield { finished, share };
  }
}
