/** Sizes passes by how long the last ones took: short on a weak GPU, whose driver would reset it, and long on a fast one. */
import type { Runtime } from './runtime/runtime';

const FIRST_TOKENS = 64;
/** A shorter pass is hardly quicker, since it reads all the weights too. */
const LEAST_TOKENS = 32;
/** A pass's time says little about a much longer one, so passes grow by this factor at most. */
const MOST_GROWTH = 4;

export class Pace {
  private fitting = FIRST_TOKENS;
  private lastEnd = -Infinity;

  constructor(
    private readonly limits: Pick<Runtime, 'passTokens' | 'passMilliseconds'>,
    private readonly now: () => number = () => performance.now(),
  ) {}

  /** The most tokens that the next pass may have. */
  tokens(): number {
    const { passTokens, passMilliseconds } = this.limits;
    return passMilliseconds ? Math.min(passTokens, this.fitting) : passTokens;
  }

  /** The time that a pass waits behind the one before it does not count. */
  async time<Outcome>(tokens: number, run: () => Promise<Outcome>): Promise<Outcome> {
    const start = this.now();
    const outcome = await run();
    const end = this.now();
    const room = (this.limits.passMilliseconds ?? Infinity) / (end - Math.max(start, this.lastEnd));
    const fitting = Math.floor(tokens * Math.min(room, MOST_GROWTH));
    // A short pass that was quick is no reason to shorten the next.
    this.fitting = room >= 1 ? Math.max(this.fitting, fitting) : Math.max(LEAST_TOKENS, fitting);
    this.lastEnd = end;
    return outcome;
  }
}
