/** The engine for checkpoints as trainers save them: text in, log-probabilities and text out. */
import type { Engine, Precision, Step } from '../requests/engine';
import type { Request } from '../requests/requests';
import { modelOf } from './architectures/architectures';
import type { Generation } from './batching';
import type { Blueprint } from './checkpoint/checkpoint';
import { fitsExpanded, ModelSession } from './graph/session';
import { checkDevice } from './known-answer';
import { scoreRequests } from './likelihoods';
import type { Runtime } from './runtime';
import { openEncoder } from './text/encoder';
import type { ScoringRequest } from './text/encoding';
import { generationResponse, isFinished, type GenerationRequest } from './text/generation';
import { weightsOf } from './weights/recipe';
import type { ReadFile } from './weights/weights';

export async function openEngine(
  runtime: Runtime,
  blueprint: Blueprint,
  read: ReadFile,
  precision: Precision,
  onShare?: (share: number) => void,
): Promise<Engine> {
  const model = modelOf(blueprint.config);
  const plan = { model, headModule: blueprint.headModule, precision, weights: weightsOf(blueprint, read) };
  await checkDevice(runtime, precision, fitsExpanded(runtime, plan));

  const encoder = await openEncoder(blueprint.tokenizer, read, model);
  const { tokenizer } = encoder;
  const session = await ModelSession.open(runtime, plan, onShare);

  function score(requests: readonly ScoringRequest[]): AsyncGenerator<Step> {
    return scoreRequests(session, tokenizer, requests.map(encoder.request));
  }

  async function* generate(requests: readonly GenerationRequest[]): AsyncGenerator<Step> {
    const prompts = requests.map(encoder.prompt);
    const generations = requests.map((request, index): Generation => ({
      prompt: prompts[index]!.tokens,
      maxTokens: request.maxTokens,
      isFinished: (generated) => isFinished(tokenizer, request, generated),
    }));
    for await (const { completed, share } of session.generate(generations)) {
      const finished = [...completed].map(([index, generated]) => ({
        index,
        response: generationResponse(tokenizer, requests[index]!, prompts[index]!, generated),
      }));
      yield { finished, share };
    }
  }

  async function answer(requests: readonly Request[], onStep: (step: Step) => Promise<void>): Promise<void> {
    let done = 0;
    async function answerSome<Kind extends Request>(
      isOfKind: (request: Request) => request is Kind,
      work: (some: Kind[]) => AsyncGenerator<Step>,
    ): Promise<void> {
      const places = [...requests.keys()].filter((index) => isOfKind(requests[index]!));
      for await (const { finished, share } of work(requests.filter(isOfKind))) {
        await onStep({
          finished: finished.map(({ index, response }) => ({ index: places[index]!, response })),
          share: (done + share * places.length) / requests.length,
        });
      }
      done += places.length;
    }
    await answerSome((request) => request.kind !== 'generation', score);
    await answerSome((request) => request.kind === 'generation', generate);
  }

  return { device: runtime.device, answer, close: () => session.close() };
}
