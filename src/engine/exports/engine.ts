/** The engine for ready-made ONNX exports. It takes one request at a time, by the same text rules as the other. */
import { blobFile, readJson } from '../../data/files';
import { InputError } from '../../errors';
import type { Engine, Step } from '../../requests/engine';
import type { Request, Response } from '../../requests/requests';
import { checkDevice } from '../known-answer';
import type { Sequence } from '../packing';
import type { Runtime } from '../runtime';
import { encodeRequest, scoredTokens } from '../text/encoding';
import { encodePrompt, generationResponse, isFinished, type GenerationRequest } from '../text/generation';
import { offsetsOf } from '../text/offsets';
import { loadTokenizer } from '../text/tokenizer';
import type { ReadFile } from '../weights/weights';
import type { ExportBlueprint } from './export';
import { loadGraph } from './load';
import { ExportSession } from './session';

/** Float32 holds no more digits than these. */
const trimmed = (logProb: number): number => Math.round(logProb * 1e6) / 1e6 || 0;

export async function openExportEngine(
  runtime: Runtime,
  blueprint: ExportBlueprint,
  read: ReadFile,
  onShare?: (share: number) => void,
): Promise<Engine> {
  const { contextLength, vocabulary } = blueprint;
  await checkDevice(runtime, blueprint.precision, false);

  const { file, size } = blueprint.tokenizer;
  const tokenizerJson = await readJson(blobFile('tokenizer.json', new Blob([await read(file, 0, size)])));
  const tokenizer = loadTokenizer(tokenizerJson, blueprint.tokenizer);
  const session = await ExportSession.open(runtime, blueprint, await loadGraph(runtime, blueprint, read, onShare));

  function checkVocabulary({ tokens }: Pick<Sequence, 'tokens'>): void {
    const stray = tokens.find((token) => !(token < vocabulary));
    if (stray === undefined) return;
    throw new InputError(
      `the tokenizer gives the token ${JSON.stringify(tokenizer.decode([stray]))} (id ${stray}), but the export has ` +
        `only ${vocabulary}. Use the tokenizer that the model was trained with.`,
    );
  }

  async function score(
    request: Exclude<Request, GenerationRequest>,
    onPart: (share: number) => Promise<void>,
  ): Promise<Response> {
    const { texts, truncated } = encodeRequest(tokenizer, request, contextLength);
    const sequences = texts.flatMap((text) => text.sequences);
    sequences.forEach(checkVocabulary);
    const scored = new Map<Sequence, number[]>();
    for await (const completed of session.score(sequences)) {
      completed.forEach((logProbs, sequence) => scored.set(sequence, logProbs));
      if (scored.size < sequences.length) await onPart(scored.size / sequences.length);
    }
    return {
      kind: 'likelihood',
      texts: texts.map((text) => ({
        logProbs: text.sequences.flatMap((sequence) => scored.get(sequence)!).map(trimmed),
        offsets: offsetsOf(tokenizer, scoredTokens(text), text.text),
      })),
      ...(truncated > 0 && { truncated }),
    };
  }

  async function generate(request: GenerationRequest): Promise<Response> {
    const prompt = encodePrompt(tokenizer, request, contextLength);
    checkVocabulary(prompt);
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
