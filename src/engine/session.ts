/** A decoder on a device, driven pass by pass. It knows tokens, and no text. */
import { range } from '../numbers';
import { generateAll, type Generation, type Progress } from './batching';
import { loadDecoder } from './devices';
import type { DecoderPlan, LoadedDecoder } from './loaded';
import { pack, type Sequence } from './packing';
import type { Runtime } from './runtime';

export class ModelSession {
  private constructor(
    private readonly runtime: Runtime,
    private readonly decoder: LoadedDecoder,
  ) {}

  static async open(runtime: Runtime, plan: DecoderPlan, onShare?: (share: number) => void): Promise<ModelSession> {
    return new ModelSession(runtime, await loadDecoder(runtime, plan, onShare));
  }

  /** Completes each sequence with the log-probability of each scored token, of which it must have one. */
  async *score(sequences: readonly Sequence[]): AsyncGenerator<Progress> {
    const passes = pack(sequences, this.runtime.passTokens);
    const logProbs = sequences.map((): number[] => []);
    const series = this.decoder.begin();
    try {
      for (const [index, pass] of passes.entries()) {
        const completed = new Map<number, number[]>();
        (await series.run(pass)).logProbs.forEach((logProb, prediction) => {
          const { sequence } = pass.predictions[prediction]!;
          const { tokens, firstScored } = sequences[sequence]!;
          const soFar = logProbs[sequence]!;
          if (soFar.push(logProb) === tokens.length - firstScored) completed.set(sequence, soFar);
        });
        yield { completed, share: (index + 1) / passes.length };
      }
    } finally {
      series.end();
    }
  }

  /** Completes each list of tokens, which must not be empty, with the mean of their last hidden states. */
  async *meanStates(lists: readonly (readonly number[])[]): AsyncGenerator<Progress> {
    const { width } = this.decoder;
    // With one more token to predict, each token's row is that of a prediction.
    const sequences = lists.map((tokens) => ({ tokens: [...tokens, 0], firstScored: 1 }));
    const passes = pack(sequences, this.runtime.passTokens);
    const means = lists.map(() => ({ vector: range(width).fill(0), added: 0 }));
    const series = this.decoder.begin();
    try {
      for (const [index, pass] of passes.entries()) {
        const completed = new Map<number, number[]>();
        const { states } = await series.run({ ...pass, predictions: [], wantsStates: true });
        for (const { row, sequence } of pass.predictions) {
          const [mean, { length }] = [means[sequence]!, lists[sequence]!];
          for (let channel = 0; channel < width; channel++) {
            mean.vector[channel]! += states[row * width + channel]! / length;
          }
          if (++mean.added === length) completed.set(sequence, mean.vector);
        }
        yield { completed, share: (index + 1) / passes.length };
      }
    } finally {
      series.end();
    }
  }

  /** Completes each generation with its tokens. In a prompt, `FIRST_VECTOR + n` stands for the nth of `vectors`. */
  async *generate(generations: readonly Generation[], vectors: readonly Float32Array[] = []): AsyncGenerator<Progress> {
    const { passTokens, answersAtOnce, extraCacheBytes } = this.runtime;
    const limits = { passTokens, answersAtOnce, extraSlots: extraCacheBytes / this.decoder.slotBytes };
    const series = this.decoder.begin(vectors);
    try {
      yield* generateAll(generations, limits, async (pass) => (await series.run(pass)).chosen);
    } finally {
      series.end();
    }
  }

  close(): Promise<void> {
    return this.decoder.close();
  }
}
