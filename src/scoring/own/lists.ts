/** Whether a reply names the answer as one of several candidates. */
import { AND, COPULAS, GUESSES, OR } from './lexicon';
import type { Span } from './reply';
import type { Rivals } from './rivals';
import { isListLetter, type Token } from './tokens';

/** The most words that an entry of a list has. */
export const LONGEST_ENTRY = 3;

type Joiner = 'or' | 'and' | 'comma';

function joinerOf(token: Token | undefined): Joiner | undefined {
  return token && (OR.has(token.text) ? 'or' : AND.has(token.text) ? 'and' : undefined);
}

/** What joins each further entry of a list, going from the token at `edge` in one direction. Two are enough to tell. */
function joinersFrom(tokens: readonly Token[], edge: number, step: 1 | -1, rivals: Rivals, most = 2): Joiner[] {
  const word = joinerOf(tokens[edge + step]);
  let start = edge + (word ? 2 : 1) * step;
  // As in "or maybe Lyon".
  while (word === 'or' && tokens[start]?.isContent === false) start += step;
  const first = tokens[start];
  if (!first || most === 0) return [];
  const isOneSentence = first.sentence === tokens[edge]!.sentence;
  if (word ? !isOneSentence : !/[,;.\n、]/.test(tokens[Math.min(edge, start)]!.after)) return [];

  let end = start;
  while (tokens[end + step]?.clause === first.clause && !joinerOf(tokens[end + step])) end += step;
  const entry = tokens.slice(Math.min(start, end), Math.max(start, end) + 1);
  const joiner = word ?? 'comma';
  if (entry.length <= LONGEST_ENTRY && entry.every(({ isContent }) => isContent)) {
    return rivals.others.has(first) ? [joiner, ...joinersFrom(tokens, end, step, rivals, most - 1)] : [];
  }
  // The first entry may end a longer clause, as in "They are Lyon, …", and the last may open one.
  const endsClause = step < 0 && isOneSentence && COPULAS.has(tokens[start - 1]?.text ?? '');
  const isOwnClause =
    step > 0 &&
    word === 'and' &&
    tokens[edge - 1]?.clause === tokens[edge]!.clause &&
    entry.some(({ text }) => COPULAS.has(text));
  return rivals.others.has(first) && (word ? !isOwnClause : endsClause) ? [joiner] : [];
}

/** The entries of a list without commas: each after a bullet, after its letter as in "B)", or after a "maybe". */
function markedEntries(tokens: readonly Token[]): Token[][] {
  const after = (isMark: (token?: Token) => boolean): Token[] => tokens.filter((_, at) => isMark(tokens[at - 1]));
  return [
    tokens.filter(({ opensBullet }) => opensBullet),
    after(isListLetter),
    tokens.filter(isListLetter),
    after((token) => GUESSES.has(token?.text ?? '')),
  ];
}

/** Bare labels side by side, as in "positive negative neutral", where the question offers them. */
function isBesideOption(tokens: readonly Token[], { start, end }: Span, { kind, others }: Rivals): boolean {
  const isBare = tokens.every((token) => (token.position >= start && token.position < end) || others.has(token));
  return kind === 'option' && isBare && others.size > 0;
}

export function isListed(tokens: readonly Token[], { start, end }: Span, rivals: Rivals): boolean {
  const { kind, own } = rivals;
  const isAmongOthers = (entries: Token[]): boolean =>
    entries.some((token) => own.has(token)) && entries.some((token) => !own.has(token));
  if (markedEntries(tokens).some(isAmongOthers) || isBesideOption(tokens, { start, end }, rivals)) return true;
  // The reply was cut short after "and" or "or".
  if (joinerOf(tokens[end]) && !tokens.slice(end).some(({ isContent }) => isContent)) return true;
  const joiners = [...joinersFrom(tokens, start, -1, rivals), ...joinersFrom(tokens, end - 1, 1, rivals)];
  const [only] = joiners;
  if (joiners.length !== 1) return joiners.length > 1;
  // One more word may explain the answer, as in "Paris, France" and "carbon dioxide and water".
  return only === 'or' || kind === 'option' || kind === 'number' || (only === 'and' && kind === 'name');
}
