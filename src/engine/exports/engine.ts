/** The engine for ready-made ONNX exports. It takes one request at a time, by the same text rules as the other. */
import type { Engine, Step } from '../../requests/engine';
import type { Request, Response } from '../../requests/requests';
import { checkDevice } from '../known-answer';
import { likelihoodResponse } from '../likelihoods';
import type { Sequence } from '../packing';
import type { OrtRuntime } from '../runtime/runtime';
import { openEncoder } from '../text/encoder';
import { generationResponse, isFinished, type GenerationRequest } from '../text/generation';
import type { ReadFile } from '../../models/weights/weights';
import type { ExportBlueprint } from '../../models/onnx-export/export';
import { loadGraph } from './load';
import { ExportSession } from './session';

export async function openExportEngine(
  runtime: OrtRuntime,
  blueprint: ExportBlueprint,
  read: ReadFile,
  onShare?: (share: number) => void,
): Promise<Engine> {
  await checkDevice(runtime, blueprint.precision, false);

  const encoder = await openEncoder(blueprint.tokenizer, read, blueprint);
  const { tokenizer } = encoder;
  const session = await ExportSession.open(runtime, blueprint, await loadGraph(runtime, blueprint, read, onShare));

  async function score(
    request: Exclude<Request, GenerationRequest>,
    onPart: (share: number) => Promise<void>,
  ): Promise<Response> {
    if (request.kind === 'embedding') return { kind: 'failure', reason: 'An ONNX export gives no vectors.' };
    const encoded = encoder.request(request);
    const sequences = encoded.texts.flatMap((text) => text.sequences);
    const scored = new Map<Sequence, number[]>();
    for await (const completed of session.score(sequences)) {
      completed.forEach((logProbs, sequence) => scored.set(sequence, logProbs));
      if (scored.size < sequences.length) await onPart(scored.size / sequences.length);
    }
    return likelihoodResponse(encoder.scoringTokenizer, encoded, scored);
  }

  async function generate(request: GenerationRequest): Promise<Response> {
    const prompt = encoder.prompt(request);
    const generated = await session.generate(prompt.tokens, (soFar) => isFinished(tokenizer, request, soFar));
    return generationResponse(tokenizer, request, prompt, generated);
  }

  async function answer(requests: readonly Request[], onStep: (step: Step) => Promise<void>): Promise<void> {
    for (const [index, request] of requests.entries()) {
      const step = (share: number, finished: Step['finished'] = []): Promise<void> =>
        onStep({ finished, share: (index + share) / requests.length });
      const response = request.kind === 'generation' ? await generate(request) : await score(request, step);
      await step(1, [{ index, response }]);
    }
  }

  return { device: runtime.device, answer, close: () => session.close() };
}
