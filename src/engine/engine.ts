/** The engine for checkpoints as trainers save them: text in, log-probabilities and text out. */
import { blobFile, readJson } from '../data/files';
import { InputError } from '../errors';
import type { Engine, Precision, Step } from '../requests/engine';
import type { Request } from '../requests/requests';
import { modelOf } from './architectures/architectures';
import type { Generation } from './batching';
import type { Blueprint } from './checkpoint/checkpoint';
import { fitsExpanded, ModelSession } from './graph/session';
import { checkDevice } from './known-answer';
import { scoreRequests } from './likelihoods';
import type { Runtime } from './runtime';
import { encodeRequest, type ScoringRequest } from './text/encoding';
import { encodePrompt, generationResponse, isFinished, type GenerationRequest } from './text/generation';
import { loadTokenizer } from './text/tokenizer';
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

  const { file, size } = blueprint.tokenizer;
  const tokenizerJson = await readJson(blobFile('tokenizer.json', new Blob([await read(file, 0, size)])));
  const tokenizer = loadTokenizer(tokenizerJson, blueprint.tokenizer);
  const session = await ModelSession.open(runtime, plan, onShare);

  function checkVocabulary(tokens: readonly number[]): void {
    const stray = tokens.find((token) => !(token < model.vocabulary));
    if (stray === undefined) return;
    throw new InputError(
      `the tokenizer gives the token ${JSON.stringify(tokenizer.decode([stray]))} (id ${stray}), but the model has ` +
        `only ${model.vocabulary}. Use the tokenizer that the model was trained with.`,
    );
  }

  function score(requests: readonly ScoringRequest[]): AsyncGenerator<Step> {
    const encoded = requests.map((request) => encodeRequest(tokenizer, request, model.contextLength));
    for (const { sequences } of encoded.flatMap(({ texts }) => texts)) {
      sequences.forEach(({ tokens }) => checkVocabulary(tokens));
    }
    return scoreRequests(session, tokenizer, encoded);
  }

  async function* generate(requests: readonly GenerationRequest[]): AsyncGenerator<Step> {
    const prompts = requests.map((request) => encodePrompt(tokenizer, request, model.contextLength));
    prompts.forEach(({ tokens }) => checkVocabulary(tokens));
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
