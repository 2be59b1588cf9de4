/**
 * Guesses how an answer goes on. Its draft may say so, and so may its own text, since small models often repeat themselves.
 *
 * A guess is what follows the longest match of the answer's last tokens in such a source. So a draft is taken up again
 * where the two texts meet. Every generated token shows whether a guess would have been right, fed or not, and those
 * counts decide how many are fed.
 */

/** A draft is `followed` until the answer first differs from it, and can then only be `rejoined`. */
type Kind = 'followed' | 'rejoined' | 'repeated';

interface Match {
  kind: Kind;
  /** How many of the answer's last tokens it has. */
  length: number;
  /** The place of the source's next token. */
  end: number;
}

/** Matches are counted together if their lengths have the same number of bits, up to this many. */
const MOST_BITS = 5;
/** The hit rates that are expected before anything is counted, by those bits. */
const PRIORS: Record<Kind, number[]> = {
  followed: [0.7, 0.8, 0.9, 0.9, 0.95, 0.95],
  rejoined: [0, 0.3, 0.5, 0.7, 0.8, 0.9],
  repeated: [0, 0.2, 0.4, 0.6, 0.8, 0.9],
};
/** A prior counts as much as this many tokens. */
const PRIOR_TOKENS = 4;
const FADING = 0.5;

const bitsOf = (length: number): number => Math.min(MOST_BITS, 32 - Math.clz32(length));

/** How often the token after a match was the one that the model chose. */
export class HitRates {
  private readonly tallies = new Map<string, { hits: number; tries: number }>();

  of(kind: Kind, length: number): number {
    const { hits, tries } = this.tally(kind, length);
    return (hits + PRIOR_TOKENS * PRIORS[kind][bitsOf(length)]!) / (tries + PRIOR_TOKENS);
  }

  count({ kind, length }: Match, isHit: boolean): void {
    const tally = this.tally(kind, length);
    tally.tries++;
    if (isHit) tally.hits++;
  }

  /** Makes what was counted weigh less, since the next batch may be of another task. */
  fade(): void {
    for (const tally of this.tallies.values()) {
      tally.hits *= FADING;
      tally.tries *= FADING;
    }
  }

  private tally(kind: Kind, length: number): { hits: number; tries: number } {
    const key = `${kind} ${bitsOf(length)}`;
    if (!this.tallies.has(key)) this.tallies.set(key, { hits: 0, tries: 0 });
    return this.tallies.get(key)!;
  }
}

/** A text to guess from. */
class Source {
  /** By place, how many of the tokens before it are the answer's last ones. */
  private readonly lengths: number[] = [];

  constructor(readonly tokens: readonly number[]) {}

  /** Takes the answer's next token. */
  advance(token: number): void {
    const { tokens, lengths } = this;
    while (lengths.length < tokens.length) lengths.push(0);
    for (let end = tokens.length - 1; end > 0; end--)
      lengths[end] = tokens[end - 1] === token ? lengths[end - 1]! + 1 : 0;
  }

  /** Of equally long matches it takes the one nearest to `place`. */
  longest(place: number): Omit<Match, 'kind'> {
    let best = { length: 0, end: place };
    this.lengths.forEach((length, end) => {
      const isNearer = length === best.length && Math.abs(end - place) < Math.abs(best.end - place);
      if (length > best.length || isNearer) best = { length, end };
    });
    return best;
  }
}

/** Follows one answer. */
export class Guesser {
  private readonly answer: number[] = [];
  private readonly own = new Source(this.answer);
  private readonly draft: Source;

  constructor(
    draft: readonly number[],
    private readonly rates: HitRates,
  ) {
    this.draft = new Source(draft);
  }

  /** Takes the token that the model chose. */
  advance(token: number): void {
    for (const match of this.matches()) this.rates.count(match, this.tokenAfter(match, 0) === token);
    this.answer.push(token);
    this.own.advance(token);
    this.draft.advance(token);
  }

  /**
   * Guesses at most `most` tokens, for as long as each lowers the expected cost of a generated token. A row costs 1,
   * and `overhead` is what the answer pays for a pass besides its rows.
   */
  guess(most: number, overhead: number): number[] {
    const rateOf = ({ kind, length }: Match, ahead = 0): number => this.rates.of(kind, length + ahead);
    const [match] = this.matches().sort((a, b) => rateOf(b) - rateOf(a));
    const guesses: number[] = [];
    for (let chance = 1, expected = 1; match && guesses.length < most; expected += chance) {
      const token = this.tokenAfter(match, guesses.length);
      chance *= rateOf(match, guesses.length);
      if (token === undefined || chance <= expected / (overhead + 1 + guesses.length)) break;
      guesses.push(token);
    }
    return guesses;
  }

  private matches(): Match[] {
    const place = this.answer.length;
    const inDraft = this.draft.longest(place);
    const matches: Match[] = [
      { kind: inDraft.length === place ? 'followed' : 'rejoined', ...inDraft },
      { kind: 'repeated', ...this.own.longest(place) },
    ];
    return matches.filter((match) => this.tokenAfter(match, 0) !== undefined);
  }

  /** A repetition goes on for ever. */
  private tokenAfter({ kind, end }: Match, ahead: number): number | undefined {
    if (kind !== 'repeated') return this.draft.tokens[end + ahead];
    return end < this.answer.length ? this.answer[end + (ahead % (this.answer.length - end))] : undefined;
  }
}
