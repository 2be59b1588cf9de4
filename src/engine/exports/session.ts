/** An export on a device, behind transformers.js's model class. It knows tokens, and no text. */
import type { PreTrainedModel, Tensor } from '@huggingface/transformers';
import { InputError } from '../../common/errors';
import { commonPrefixLength } from '../../common/prefix';
import { count, size } from '../../common/words';
import { notANumber } from '../faults';
import type { Sequence } from '../packing';
import type { OrtRuntime } from '../runtime/runtime';
import type { ExportBlueprint } from '../../models/onnx-export/export';
import { loadLibrary, modelClassOf, type Library } from './library';
import { cacheInputs, presentOf, type LoadedGraph } from './load';

/** The keys and values of a sequence's first `length` tokens. */
interface Cache {
  length: number;
  tensors?: Record<string, Tensor>;
}

const EMPTY: Cache = { length: 0 };
/** WASM holds a pass's logits in its heap of 4 GB, and then we hold a copy. */
const MOST_LOGIT_BYTES = 2 ** 30;

function dispose({ tensors = {} }: Cache): void {
  for (const tensor of Object.values(tensors)) tensor.dispose();
}

function argMax(logits: Float32Array): number {
  let best = 0;
  for (let token = 1; token < logits.length; token++) if (logits[token]! > logits[best]!) best = token;
  return best;
}

/** In double precision: a float32 sum over a vocabulary drifts by 1e-4 nats a token. */
function logSumExp(logits: Float32Array): number {
  const highest = logits[argMax(logits)]!;
  let total = 0;
  for (let token = 0; token < logits.length; token++) total += Math.exp(logits[token]! - highest);
  if (!Number.isFinite(total)) throw notANumber('a likelihood');
  return highest + Math.log(total);
}

export class ExportSession {
  private constructor(
    private readonly runtime: OrtRuntime,
    private readonly blueprint: ExportBlueprint,
    private readonly graph: LoadedGraph,
    private readonly library: Library,
    private readonly model: PreTrainedModel,
  ) {}

  static async open(runtime: OrtRuntime, blueprint: ExportBlueprint, graph: LoadedGraph): Promise<ExportSession> {
    const library = await loadLibrary(runtime.ort);
    const Model = modelClassOf(library, blueprint.config.model_type);
    const model = new Model(new library.PretrainedConfig(blueprint.config), { model: graph.session }, {});
    return new ExportSession(runtime, blueprint, graph, library, model);
  }

  /** Scores the sequences of one request, and yields those that each step completes. */
  async *score(sequences: readonly Sequence[]): AsyncGenerator<Map<Sequence, number[]>> {
    // Choices of one token have the same input, and one pass serves them all.
    const groups = new Map<string, Sequence[]>();
    for (const sequence of sequences) {
      const input = [sequence.firstScored, ...sequence.tokens.slice(0, -1)].join();
      groups.set(input, [...(groups.get(input) ?? []), sequence]);
    }
    const first = sequences[0]!.tokens;
    const shared = sequences.reduce(
      (least, { tokens, firstScored }) => Math.min(least, firstScored - 1, commonPrefixLength(first, tokens)),
      this.graph.roundsActivations || groups.size === 1 ? 0 : Infinity,
    );
    const stem = await this.extend(EMPTY, first.slice(0, shared), shared, () => {});
    try {
      for (const group of groups.values()) {
        const { tokens, firstScored } = group[0]!;
        const scored = new Map(group.map((sequence): [Sequence, number[]] => [sequence, []]));
        const cache = await this.extend(stem, tokens.slice(0, -1), firstScored - 1, (logits, position) => {
          const normaliser = logSumExp(logits);
          for (const [{ tokens }, logProbs] of scored) logProbs.push(logits[tokens[position + 1]!]! - normaliser);
        });
        dispose(cache);
        yield scored;
      }
    } finally {
      dispose(stem);
    }
  }

  /** Greedy. The result ends with the token that finished it. */
  async generate(prompt: readonly number[], isFinished: (generated: readonly number[]) => boolean): Promise<number[]> {
    const generated: number[] = [];
    let cache = EMPTY;
    do {
      const [tokens, past] = [[...prompt, ...generated], cache];
      cache = await this.extend(past, tokens, tokens.length - 1, (logits) => {
        const token = argMax(logits);
        if (!Number.isFinite(logits[token])) throw notANumber('a likelihood');
        generated.push(token);
      });
      dispose(past);
    } while (!isFinished(generated));
    dispose(cache);
    return generated;
  }

  close(): Promise<void> {
    return this.graph.session.release();
  }

  /**
   * Runs the tokens that `past` lacks, and shows `visit` the logits at each position from `firstRow` on. Short passes
   * bound the logits' memory; but a graph that rounds its activations gets one pass, since a cut would change its result.
   */
  private async extend(
    past: Cache,
    tokens: readonly number[],
    firstRow: number,
    visit: (logits: Float32Array, position: number) => void,
  ): Promise<Cache> {
    const passTokens = this.graph.roundsActivations ? Infinity : this.runtime.passTokens;
    let cache = past;
    while (cache.length < tokens.length) {
      const [before, end] = [cache, Math.min(tokens.length, cache.length + passTokens)];
      const from = Math.max(firstRow, before.length);
      const { logits, tensors } = await this.pass(before, tokens.slice(before.length, end), Math.max(1, end - from));
      const width = logits.dims[2]!;
      const values = (await logits.ort_tensor.getData(true)) as Float32Array;
      await this.runtime.checkHealth?.();
      for (let position = from; position < end; position++) {
        const start = values.length - (end - position) * width;
        visit(values.subarray(start, start + width), position);
      }
      if (before !== past) dispose(before);
      cache = { length: end, tensors };
    }
    return cache;
  }

  /** transformers.js makes an empty cache itself, but gives a head the width 0 where the graph leaves that open. */
  private emptyTensors(): Record<string, Tensor> | undefined {
    const { config } = this.blueprint;
    const width = Number(config.head_dim ?? Number(config.hidden_size) / Number(config.num_attention_heads));
    const open = this.graph.session.inputMetadata.flatMap((input) => {
      if (!input.isTensor || typeof input.shape[3] !== 'string') return [];
      return [[input.name, new this.library.Tensor('float32', [], [1, Number(input.shape[1]), 0, width])] as const];
    });
    return open.length > 0 ? Object.fromEntries(open) : undefined;
  }

  /** The logits hold at least the last `rows` tokens'. */
  private async pass(
    past: Cache,
    tokens: readonly number[],
    rows: number,
  ): Promise<{ logits: Tensor; tensors: Record<string, Tensor> }> {
    const { session, roundsActivations } = this.graph;
    const bytes =
      4 * this.blueprint.vocabulary * (session.inputNames.includes('num_logits_to_keep') ? rows : tokens.length);
    if (roundsActivations && bytes > MOST_LOGIT_BYTES) {
      throw new InputError(
        `${this.blueprint.label} must read ${count(tokens.length, 'token')} in one pass, and their logits would take ` +
          `${size(bytes)}. Use fewer shots or a smaller window, or an export of another rounding.`,
      );
    }
    const { Tensor, ones } = this.library;
    const outputs = (await this.model.forward({
      input_ids: new Tensor('int64', BigInt64Array.from(tokens, BigInt), [1, tokens.length]),
      attention_mask: ones([1, past.length + tokens.length]),
      num_logits_to_keep: new Tensor('int64', [BigInt(rows)], []),
      past_key_values: past.tensors ?? this.emptyTensors(),
    })) as Record<string, Tensor>;
    const tensors = Object.fromEntries(cacheInputs(session).map((name) => [name, outputs[presentOf(name)]!]));
    return { logits: outputs.logits!, tensors };
  }
}
