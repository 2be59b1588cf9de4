/** Scores and generates tokens with an exported decoder. transformers.js supplies the inputs that each model type needs. */
import type { Tensor } from '@huggingface/transformers';
import type { InferenceSession } from 'onnxruntime-web';
import { InputError } from '../../common/errors';
import { groupBy } from '../../common/groups';
import { commonPrefixLength } from '../../common/prefix';
import { count, quotedList, size } from '../../common/words';
import { libraryModel, loadLibrary } from '../../models/onnx-export/library';
import type { Response } from '../../requests/requests';
import { notANumber } from '../faults';
import { likelihoodResponse } from '../responses';
import type { Sequence } from '../packing';
import { openEncoder } from '../text/encoder';
import type { ScoringRequest } from '../text/encoding';
import { generationResponse, isFinished, type GenerationRequest } from '../text/generation';
import type { GraphLoader, Respond } from './load';

/** The keys and values of a sequence's first `length` tokens. */
interface KvCache {
  length: number;
  tensors?: Record<string, Tensor>;
}

type OnLogits = (logits: Float32Array, position: number) => void;

const EMPTY: KvCache = { length: 0 };
/** WASM holds a pass's logits in its heap of 4 GB, and we hold a copy too. */
const MOST_LOGIT_BYTES = 2 ** 30;
const CACHE_INPUT = /^past_key_values\.\d+\.(key|value)$/;
const OTHER_INPUTS = ['input_ids', 'attention_mask', 'position_ids', 'num_logits_to_keep', 'use_cache_branch'];

const presentOf = (past: string): string => past.replace('past_key_values', 'present');

function signatureFault(
  { inputNames, outputNames, outputMetadata }: InferenceSession,
  cacheInputs: string[],
): string | undefined {
  if (!outputNames.includes('logits')) return 'it has no output "logits"';
  if (outputMetadata.some((output) => output.isTensor && output.type === 'float16')) {
    return 'it computes in float16, which can overflow unnoticed';
  }
  const unknown = inputNames.filter((name) => !cacheInputs.includes(name) && !OTHER_INPUTS.includes(name));
  if (unknown.length > 0) return `it needs ${quotedList(unknown.slice(0, 3))}, which Ebbline does not supply`;
  const hasCache = cacheInputs.length > 0 && cacheInputs.every((name) => outputNames.includes(presentOf(name)));
  return hasCache ? undefined : 'it keeps no key-value cache';
}

function dispose({ tensors = {} }: KvCache): void {
  for (const tensor of Object.values(tensors)) tensor.dispose();
}

function argMax(logits: Float32Array): number {
  let best = 0;
  for (let token = 1; token < logits.length; token++) if (logits[token]! > logits[best]!) best = token;
  return best;
}

/** Sums in double precision, because a float32 sum over a vocabulary drifts by 1e-4 nats a token. */
function logSumExp(logits: Float32Array): number {
  const highest = logits[argMax(logits)]!;
  let total = 0;
  for (let token = 0; token < logits.length; token++) total += Math.exp(logits[token]! - highest);
  if (!Number.isFinite(total)) throw notANumber('a likelihood');
  return highest + Math.log(total);
}

export async function openDecoder(loader: GraphLoader): Promise<Respond> {
  const { runtime, blueprint } = loader;
  const { label, config, vocabulary } = blueprint;
  const encoder = await openEncoder(blueprint.tokenizer, loader.read, blueprint);
  const { session, isDynamic } = await loader.load(blueprint);
  const cacheInputs = session.inputNames.filter((name) => CACHE_INPUT.test(name));
  const fault = signatureFault(session, cacheInputs);
  if (fault) {
    throw new InputError(
      `${label}: ${fault}. Export the model in float32 for the task text-generation-with-past, or use its ` +
        'safetensors checkpoint.',
    );
  }
  const library = await loadLibrary(runtime.ort);
  const model = libraryModel(library, config, { model: session });

  /** transformers.js can make an empty cache itself, but gives a head the width 0 if the graph leaves that open. */
  function emptyTensors(): KvCache['tensors'] {
    const width = Number(config.head_dim ?? Number(config.hidden_size) / Number(config.num_attention_heads));
    const open = session.inputMetadata.flatMap((input) => {
      if (!input.isTensor || typeof input.shape[3] !== 'string') return [];
      return [[input.name, new library.Tensor('float32', [], [1, Number(input.shape[1]), 0, width])] as const];
    });
    return open.length > 0 ? Object.fromEntries(open) : undefined;
  }

  /** The logits cover at least the last `rows` tokens. */
  function forward(past: KvCache, tokens: readonly number[], rows: number): Promise<Record<string, Tensor>> {
    const bytes = 4 * vocabulary * (session.inputNames.includes('num_logits_to_keep') ? rows : tokens.length);
    if (isDynamic && bytes > MOST_LOGIT_BYTES) {
      throw new InputError(
        `${label} must read ${count(tokens.length, 'token')} in one pass, and their logits would take ` +
          `${size(bytes)}. Use fewer shots or a smaller window, or an export of another quantization.`,
      );
    }
    return model.forward({
      input_ids: new library.Tensor('int64', BigInt64Array.from(tokens, BigInt), [1, tokens.length]),
      attention_mask: library.ones([1, past.length + tokens.length]),
      num_logits_to_keep: new library.Tensor('int64', [BigInt(rows)], []),
      past_key_values: past.tensors ?? emptyTensors(),
    });
  }

  /**
   * Runs the tokens that `past` lacks, and reports the logits at each position from `first` on. Short passes limit the
   * logits' memory. A dynamically quantized graph gets a single pass, because splitting it would change the result.
   */
  async function extend(
    past: KvCache,
    tokens: readonly number[],
    first: number,
    onLogits?: OnLogits,
  ): Promise<KvCache> {
    let cache = past;
    while (cache.length < tokens.length) {
      const end = isDynamic ? tokens.length : Math.min(tokens.length, cache.length + runtime.passTokens);
      const from = Math.max(first, cache.length);
      const outputs = await forward(cache, tokens.slice(cache.length, end), Math.max(1, end - from));
      const width = outputs.logits!.dims[2]!;
      const logits = (await outputs.logits!.ort_tensor.getData(true)) as Float32Array;
      await runtime.checkHealth?.();
      for (let position = from; position < end; position++) {
        const start = logits.length - (end - position) * width;
        onLogits?.(logits.subarray(start, start + width), position);
      }
      if (cache !== past) dispose(cache);
      cache = {
        length: end,
        tensors: Object.fromEntries(cacheInputs.map((name) => [name, outputs[presentOf(name)]!])),
      };
    }
    return cache;
  }

  async function score(request: ScoringRequest, onShare: (share: number) => Promise<void>): Promise<Response> {
    const encoded = encoder.request(request);
    const sequences = encoded.texts.flatMap((text) => text.sequences);
    // Choices of one token have the same input, so one pass serves them all.
    const groups = groupBy(sequences, ({ firstScored, tokens }) => [firstScored, ...tokens.slice(0, -1)].join());
    const first = sequences[0]!.tokens;
    const shared = sequences.reduce(
      (least, { tokens, firstScored }) => Math.min(least, firstScored - 1, commonPrefixLength(first, tokens)),
      isDynamic || groups.size === 1 ? 0 : Infinity,
    );
    const prefix = await extend(EMPTY, first.slice(0, shared), shared);
    const scored = new Map<Sequence, number[]>();
    try {
      for (const group of groups.values()) {
        if (scored.size > 0) await onShare(scored.size / sequences.length);
        for (const sequence of group) scored.set(sequence, []);
        const { tokens, firstScored } = group[0]!;
        const cache = await extend(prefix, tokens.slice(0, -1), firstScored - 1, (logits, position) => {
          const normaliser = logSumExp(logits);
          for (const own of group) scored.get(own)!.push(logits[own.tokens[position + 1]!]! - normaliser);
        });
        dispose(cache);
      }
      return likelihoodResponse(encoder.scoringTokenizer, encoded, scored);
    } finally {
      dispose(prefix);
    }
  }

  async function generate(request: GenerationRequest): Promise<Response> {
    const prompt = encoder.prompt(request);
    const generated: number[] = [];
    let cache = EMPTY;
    do {
      const [tokens, past] = [[...prompt.tokens, ...generated], cache];
      cache = await extend(past, tokens, tokens.length - 1, (logits) => {
        const token = argMax(logits);
        if (!Number.isFinite(logits[token])) throw notANumber('a likelihood');
        generated.push(token);
      });
      dispose(past);
    } while (!isFinished(encoder.tokenizer, request, generated));
    dispose(cache);
    return generationResponse(encoder.tokenizer, request, prompt, generated);
  }

  return async (request, _, onShare) => {
    if (request.kind === 'embedding') return { kind: 'failure', reason: 'An ONNX export gives no vectors.' };
    return request.kind === 'generation' ? generate(request) : score(request, onShare);
  };
}
