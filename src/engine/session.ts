/** A decoder on a device, driven pass by pass. It knows tokens, and no text. */
import { range } from '../common/numbers';
import { ofKind, type Operation } from '../models/architectures/operations';
import type { Context, Decoder, Pass, PassOutput, Plan } from './backend';
import { generateAll, type Generation, type Progress } from './batching';
import { cacheBytesPerToken } from './cache-layout';
import { HitRates } from './guessing';
import { inFlight, oneAhead } from './overlap';
import { Pace } from './pace';
import { cutsOf, type Cut, type Sequence } from './packing';
import type { Runtime } from './runtime/runtime';

export class ModelSession {
  private readonly pace: Pace;
  private readonly hitRates = new HitRates();

  private constructor(
    private readonly runtime: Runtime,
    private readonly decoder: Decoder,
    private readonly operations: Operation[],
  ) {
    this.pace = new Pace(runtime);
  }

  static async open(runtime: Runtime, plan: Plan, onShare?: (share: number) => void): Promise<ModelSession> {
    return new ModelSession(runtime, await runtime.loadDecoder(plan, onShare), plan.operations);
  }

  /** Gives the log-probability of each scored token. Every sequence must have at least one. */
  async *score(sequences: readonly Sequence[]): AsyncGenerator<Progress> {
    const logProbs = sequences.map((): number[] => []);
    for await (const { pass, share, output } of this.runPacked(sequences)) {
      const completed = new Map<number, number[]>();
      output.logProbs.forEach((logProb, prediction) => {
        const { sequence } = pass.predictions[prediction]!;
        const { tokens, firstScored } = sequences[sequence]!;
        const soFar = logProbs[sequence]!;
        if (soFar.push(logProb) === tokens.length - firstScored) completed.set(sequence, soFar);
      });
      yield { completed, share };
    }
  }

  /** Gives the mean of the last hidden states for each list of tokens. No list may be empty. */
  async *meanStates(lists: readonly (readonly number[])[]): AsyncGenerator<Progress> {
    const { width } = this.operations[0]!;
    // A dummy token at the end makes every real token predict one, so the predictions name each list's rows.
    const sequences = lists.map((tokens) => ({ tokens: [...tokens, 0], firstScored: 1 }));
    const means = lists.map(() => ({ vector: range(width).fill(0), added: 0 }));
    for await (const { pass, share, output } of this.runPacked(sequences, { predictions: [], wantsStates: true })) {
      const completed = new Map<number, number[]>();
      for (const { row, sequence } of pass.predictions) {
        const [mean, { length }] = [means[sequence]!, lists[sequence]!];
        for (let channel = 0; channel < width; channel++) {
          mean.vector[channel]! += output.states[row * width + channel]! / length;
        }
        if (++mean.added === length) completed.set(sequence, mean.vector);
      }
      yield { completed, share };
    }
  }

  /**
   * Gives each generation's tokens. In a prompt, `FIRST_VECTOR + n` stands for the nth of `vectors`.
   * `detailed` gets every pass in turn, and adds what else the decoder must know about its rows.
   */
  async *generate(
    generations: readonly Generation[],
    vectors: readonly Float32Array[] = [],
    detailed = (pass: Pass): Pass => pass,
  ): AsyncGenerator<Progress> {
    const { passTokens, answersAtOnce, extraCacheBytes } = this.runtime;
    const extraSlots = extraCacheBytes / cacheBytesPerToken(this.operations);
    const limits = { passTokens, pace: () => this.passTokens(), answersAtOnce, extraSlots };
    // A tokenizer may have more tokens than its model, and another model's text may hold one.
    const vocabulary = Math.min(...ofKind(this.operations, 'embedTokens').map(({ weight }) => weight.shape[0]!));
    const all = generations.map((one) => ({ ...one, draft: one.draft?.filter((token) => token < vocabulary) }));
    const context = this.decoder.newContext(vectors);
    try {
      const choose = async (pass: Pass): Promise<number[]> => (await this.run(context, detailed(pass))).chosen;
      const steps = generateAll(all, limits, choose, this.hitRates);
      yield* this.decoder.isPipelined ? oneAhead(steps) : steps;
    } finally {
      context.free();
    }
  }

  close(): Promise<void> {
    return this.decoder.close();
  }

  /** `wanted` overrides fields of each pass, to ask for other outputs than log-probabilities. */
  private async *runPacked(
    sequences: readonly Sequence[],
    wanted: Partial<Pass> = {},
  ): AsyncGenerator<Cut & { output: PassOutput }> {
    const cuts = cutsOf(sequences, () => this.passTokens());
    const context = this.decoder.newContext();
    try {
      yield* inFlight(cuts, this.decoder.isPipelined ? 2 : 1, async (cut) => ({
        ...cut,
        output: await this.run(context, { ...cut.pass, ...wanted }),
      }));
    } finally {
      context.free();
    }
  }

  private passTokens(): number {
    return Math.min(this.pace.tokens(), this.decoder.passTokens ?? Infinity);
  }

  private run(context: Context, pass: Pass): Promise<PassOutput> {
    return this.pace.time(pass.tokens.length, () => context.run(pass));
  }
}
