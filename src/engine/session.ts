/** A decoder on a device, driven pass by pass. It knows tokens, and no text. */
import { range } from '../common/numbers';
import { generateAll, type Generation, type Progress } from './batching';
import { loadDecoder } from './devices';
import type { DecoderPlan, LoadedDecoder, Outcome, Series } from './loaded';
import { inFlight, oneAhead } from './overlap';
import { Pace } from './pace';
import { cutsOf, type Cut, type Pass, type Sequence } from './packing';
import type { Runtime } from './runtime/runtime';

export class ModelSession {
  private readonly pace: Pace;

  private constructor(
    private readonly runtime: Runtime,
    private readonly decoder: LoadedDecoder,
  ) {
    this.pace = new Pace(runtime);
  }

  static async open(runtime: Runtime, plan: DecoderPlan, onShare?: (share: number) => void): Promise<ModelSession> {
    return new ModelSession(runtime, await loadDecoder(runtime, plan, onShare));
  }

  /** Completes each sequence with the log-probability of each scored token, of which it must have one. */
  async *score(sequences: readonly Sequence[]): AsyncGenerator<Progress> {
    const logProbs = sequences.map((): number[] => []);
    for await (const { pass, share, outcome } of this.runPacked(sequences)) {
      const completed = new Map<number, number[]>();
      outcome.logProbs.forEach((logProb, prediction) => {
        const { sequence } = pass.predictions[prediction]!;
        const { tokens, firstScored } = sequences[sequence]!;
        const soFar = logProbs[sequence]!;
        if (soFar.push(logProb) === tokens.length - firstScored) completed.set(sequence, soFar);
      });
      yield { completed, share };
    }
  }

  /** Completes each list of tokens, which must not be empty, with the mean of their last hidden states. */
  async *meanStates(lists: readonly (readonly number[])[]): AsyncGenerator<Progress> {
    const { width } = this.decoder;
    // With one more token to predict, each token's row is that of a prediction.
    const sequences = lists.map((tokens) => ({ tokens: [...tokens, 0], firstScored: 1 }));
    const means = lists.map(() => ({ vector: range(width).fill(0), added: 0 }));
    for await (const { pass, share, outcome } of this.runPacked(sequences, { predictions: [], wantsStates: true })) {
      const completed = new Map<number, number[]>();
      for (const { row, sequence } of pass.predictions) {
        const [mean, { length }] = [means[sequence]!, lists[sequence]!];
        for (let channel = 0; channel < width; channel++) {
          mean.vector[channel]! += outcome.states[row * width + channel]! / length;
        }
        if (++mean.added === length) completed.set(sequence, mean.vector);
      }
      yield { completed, share };
    }
  }

  /** Completes each generation with its tokens. In a prompt, `FIRST_VECTOR + n` stands for the nth of `vectors`. */
  async *generate(generations: readonly Generation[], vectors: readonly Float32Array[] = []): AsyncGenerator<Progress> {
    const { passTokens, answersAtOnce, extraCacheBytes } = this.runtime;
    const extraSlots = extraCacheBytes / this.decoder.slotBytes;
    const limits = { passTokens, pace: () => this.pace.tokens(), answersAtOnce, extraSlots };
    const series = this.decoder.begin(vectors);
    try {
      const steps = generateAll(generations, limits, async (pass) => (await this.run(series, pass)).chosen);
      yield* this.decoder.overlaps ? oneAhead(steps) : steps;
    } finally {
      series.end();
    }
  }

  close(): Promise<void> {
    return this.decoder.close();
  }

  /** `wanted` amends what each pass is asked for. */
  private async *runPacked(
    sequences: readonly Sequence[],
    wanted: Partial<Pass> = {},
  ): AsyncGenerator<Cut & { outcome: Outcome }> {
    const cuts = cutsOf(sequences, () => this.pace.tokens());
    const series = this.decoder.begin();
    try {
      yield* inFlight(cuts, this.decoder.overlaps ? 2 : 1, async (cut) => ({
        ...cut,
        outcome: await this.run(series, { ...cut.pass, ...wanted }),
      }));
    } finally {
      series.end();
    }
  }

  private run(series: Series, pass: Pass): Promise<Outcome> {
    return this.pace.time(pass.tokens.length, () => series.run(pass));
  }
}
