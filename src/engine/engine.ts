/** The engine for checkpoints as trainers save them: text in, log-probabilities out. */
import { blobFile, readJson } from '../data/files';
import { InputError } from '../errors';
import type { Engine, Precision, Step } from '../requests/engine';
import type { Request, Response } from '../requests/requests';
import { modelOf } from './architectures/architectures';
import type { Blueprint } from './checkpoint/checkpoint';
import { fitsExpanded, ScoringSession } from './graph/session';
import { checkDevice } from './known-answer';
import { compareTokens, type Sequence } from './packing';
import type { Runtime } from './runtime';
import { encodeRequest, scoredTokens, type EncodedRequest } from './text/encoding';
import { offsetsOf } from './text/offsets';
import { loadTokenizer, type Tokenizer } from './text/tokenizer';
import { weightsOf } from './weights/recipe';
import type { ReadFile } from './weights/weights';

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

function respond(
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
  const session = await ScoringSession.open(runtime, plan, onShare);

  function checkVocabulary({ sequence }: Slot): void {
    const stray = sequence.tokens.find((token) => !(token < model.vocabulary));
    if (stray === undefined) return;
    throw new InputError(
      `the tokenizer gives the token ${JSON.stringify(tokenizer.decode([stray]))} (id ${stray}), but the model has ` +
        `only ${model.vocabulary}. Use the tokenizer that the model was trained with.`,
    );
  }

  async function answer(requests: readonly Request[], onStep: (step: Step) => Promise<void>): Promise<void> {
    const encoded = requests.map((request) => encodeRequest(tokenizer, request, model.contextLength));
    const slots = arrange(encoded);
    slots.forEach(checkVocabulary);
    const waiting = encoded.map(({ texts }) => texts.flatMap(({ sequences }) => sequences).length);
    const scored = new Map<Sequence, number[]>();

    for await (const { completed, share } of session.score(slots.map(({ sequence }) => sequence))) {
      const finished: Step['finished'] = [];
      for (const [slot, logProbs] of completed) {
        const { index, sequence } = slots[slot]!;
        scored.set(sequence, logProbs);
        if (--waiting[index]! === 0) finished.push({ index, response: respond(tokenizer, encoded[index]!, scored) });
      }
      await onStep({ finished, share });
    }
  }

  return { device: runtime.device, answer, close: () => session.close() };
}
