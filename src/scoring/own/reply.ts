/** Reads a reply beside its question: which of its words are new, which it denies, and which it only asks about. */
import { groupBy } from '../../common/groups';
import { CONTRASTS, COPULAS, HEDGES, NEGATIONS, ONLY, WRONG } from './lexicon';
import type { Token } from './tokens';

/** A run of a reply's tokens, from `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

const STEM_LETTERS = 5;
/** How many words back a denial or a hedge may stand. */
const REACH = 12;

/** A crude stem, which is enough to find "floats" in "float" and "painting" in "painted". */
export const stemOf = ({ text, kind }: Token): string =>
  kind === 'word' ? text.replace(/(?<=...)s$/, '').slice(0, STEM_LETTERS) : text;

/** A reply that repeats its question has said nothing yet. */
function withoutEcho(tokens: readonly Token[], question: readonly Token[]): readonly Token[] {
  let start = 0;
  while (question.length > 1 && question.every(({ text }, index) => tokens[start + index]?.text === text))
    start += question.length;
  return start === 0 ? tokens : tokens.slice(start).map((token, position) => ({ ...token, position }));
}

export class Reply {
  readonly tokens: readonly Token[];
  /** The stems of the question's content words. */
  readonly topic: ReadonlySet<string>;
  /** The first word that is neither grammar nor the question's. */
  readonly firstNew: Token | undefined;
  private readonly overlaps = new WeakMap<readonly Token[], number>();
  private readonly clauses: Map<number, Token[]>;
  private readonly sentences: Map<number, Token[]>;

  constructor(
    tokens: readonly Token[],
    readonly question: readonly Token[],
  ) {
    this.tokens = withoutEcho(tokens, question);
    this.topic = new Set(this.question.filter(({ isContent }) => isContent).map(stemOf));
    this.firstNew = this.tokens.find((token) => this.isNew(token));
    this.clauses = groupBy(this.tokens, ({ clause }) => clause);
    this.sentences = groupBy(this.tokens, ({ sentence }) => sentence);
  }

  clauseOf({ clause }: Token): Token[] {
    return this.clauses.get(clause)!;
  }

  sentenceOf({ sentence }: Token): Token[] {
    return this.sentences.get(sentence)!;
  }

  isNew(token: Token): boolean {
    return token.isContent && !this.topic.has(stemOf(token));
  }

  /** The share of the question's content words that these tokens repeat. */
  overlap(tokens: readonly Token[]): number {
    const repeated = (): number => new Set(tokens.map(stemOf).filter((stem) => this.topic.has(stem))).size;
    if (!this.overlaps.has(tokens)) this.overlaps.set(tokens, repeated() / Math.max(1, this.topic.size));
    return this.overlaps.get(tokens)!;
  }

  isAsked({ start, end }: Span): boolean {
    const isQuestion = /[?？]/.test(this.sentenceOf(this.tokens[end - 1]!).at(-1)!.after);
    return isQuestion || this.leadUpTo(start).some(({ text }) => HEDGES.has(text));
  }

  /** A negation comes before it, as in "not Paris" and "rather than Paris". */
  isNegated({ start }: Span): boolean {
    const before = [...this.leadUpTo(start), this.tokens[start]!];
    return before.slice(0, -1).some((token, index) => this.denies(token, before[index + 1]));
  }

  /** A negation comes before it, or after it as in "Paris is not" and "Paris is wrong". */
  isDenied(span: Span): boolean {
    const last = this.tokens[span.end - 1]!;
    const after = this.tokens.slice(span.end, span.end + 5).filter(({ clause }) => clause === last.clause);
    const verb = after.findIndex(({ text }) => NEGATIONS.has(text) || WRONG.has(text));
    const between = after.slice(0, Math.max(0, verb));
    const isPredicate = between.length > 0 && between.every(({ isContent }) => !isContent);
    const isBulgarian = verb === 0 && COPULAS.has(after[1]?.text ?? '');
    // "Which is not a fruit?" is answered by "The carrot is not".
    const isAskedSo = this.question.some(({ text }) => NEGATIONS.has(text) || WRONG.has(text));
    const isFollowed = (isPredicate || isBulgarian) && !isAskedSo && !ONLY.has(after[verb + 1]?.text ?? '');
    return isFollowed || this.isNegated(span);
  }

  /** The words before a token in its clause. */
  leadUpTo(position: number): Token[] {
    const { clause } = this.tokens[position]!;
    return this.tokens.slice(Math.max(0, position - REACH), position).filter((token) => token.clause === clause);
  }

  /** A word that the reply only takes over from the question denies nothing. */
  private denies({ text }: Token, next: Token | undefined): boolean {
    if (!(NEGATIONS.has(text) || CONTRASTS.has(text)) || ONLY.has(next?.text ?? '')) return false;
    return !this.question.some((token, index) => token.text === text && this.question[index + 1]?.text === next?.text);
  }
}
