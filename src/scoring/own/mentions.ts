/** Where a reply names the answer. */
import { COPULAS, ENDINGS, OPERATORS, QUALIFIERS } from './lexicon';
import { stemOf, type Reply, type Span } from './reply';
import type { Token } from './tokens';

/** Words are joined with nothing, so that a hyphen or a full stop within a name does not count. Numbers stay apart. */
const spelt = ({ text, kind }: Token): string => (kind === 'number' ? `(${text})` : text);

export const spellingOf = (tokens: readonly Token[]): string => tokens.map(spelt).join('');

const SHORTEST_INFLECTED = 4;

export function spansOf(
  tokens: readonly Token[],
  answer: readonly Token[],
  endings: ReadonlySet<string> = new Set(),
): Span[] {
  const wanted = spellingOf(answer);
  return tokens.flatMap((_, start) => {
    let [end, text] = [start, ''];
    while (end < tokens.length && text.length < wanted.length && wanted.startsWith(text)) text += spelt(tokens[end++]!);
    const isFound = text === wanted || (text.startsWith(wanted) && endings.has(text.slice(wanted.length)));
    return isFound && end > start ? { start, end } : [];
  });
}

const isOperator = (token: Token | undefined): boolean =>
  token !== undefined && (/^[-+*/^<>!:÷√]+=?$/.test(token.text) || OPERATORS.has(token.text));

/** The 2 of "1/2" and of "2 + 3 = 5" is not what the reply gives. */
export function isOperand(tokens: readonly Token[], { start, end }: Span): boolean {
  const [before, after] = [tokens[start - 1], tokens[end]].map((token, side) =>
    token?.clause === tokens[side ? end - 1 : start]!.clause ? token : undefined,
  );
  // "Three times a day" has no second operand.
  const isApplied = isOperator(after) && (after!.kind === 'symbol' || tokens[end + 1]?.kind === 'number');
  return (isOperator(before) && (before!.kind === 'symbol' || tokens[start - 2]?.kind === 'number')) || isApplied;
}

/** The reply takes the number over from the question, with a word that stands beside it there. */
export function isGiven({ tokens, question }: Reply, position: number): boolean {
  const token = tokens[position]!;
  const isBeside = (index: number, side: number): boolean => {
    const other = tokens[position + side];
    return other?.clause === token.clause && other.text === question[index + side]?.text && !COPULAS.has(other.text);
  };
  const places = [...question.keys()].filter((index) => question[index]!.text === token.text);
  return token.kind === 'number' && places.some((index) => isBeside(index, -1) || isBeside(index, 1));
}

/** As `top_up` is of `top_up_failed`, and Sudan of South Sudan. */
function isInLongerName(tokens: readonly Token[], { start, end }: Span): boolean {
  const before = tokens[start - 1];
  const isQualified = before?.after === ' ' && QUALIFIERS.has(before.text) && /^\p{Lu}/u.test(before.written);
  return isQualified || before?.after === '_' || (end < tokens.length && tokens[end - 1]!.after === '_');
}

/** Those that the reply states: it does not ask about them, deny them, or use them as a part of something else. */
export function mentionsOf(reply: Reply, answer: readonly Token[], language: string): Span[] {
  const { tokens, question } = reply;
  const last = answer.at(-1)!;
  const takesEnding = last.kind === 'word' && last.text.length >= SHORTEST_INFLECTED;
  const isCode =
    answer.length > 2 && (answer.some(({ text }) => /^[<>=!([{*]/.test(text)) || answer[0]!.written === 'SELECT');
  return spansOf(tokens, answer, takesEnding ? ENDINGS.get(language) : undefined).filter((span) => {
    const [first, final, next] = [tokens[span.start]!, tokens[span.end - 1]!, tokens[span.end]];
    // Where the question asks for another form of a word or a number, the form that it gives is no answer.
    const isOtherForm =
      answer.length === 1 &&
      (final.text !== last.text || /\d/.test(final.written) !== /\d/.test(last.written)) &&
      stemOf(final) === stemOf(last) &&
      question.some(({ written }) => written.toLowerCase() === final.written.toLowerCase());
    // "I" and "in" are answers only where the sentence does not need them.
    const isGrammar =
      answer.length === 1 && !first.isContent && next?.clause === final.clause && !COPULAS.has(next.text);
    const goesOn = isCode && next !== undefined && !/[.;`]|\n\s*\n/.test(final.after);
    const isPart =
      isOperand(tokens, span) || isInLongerName(tokens, span) || (answer.length === 1 && isGiven(reply, span.start));
    return !(isOtherForm || isGrammar || goesOn || isPart || reply.isAsked(span) || reply.isDenied(span));
  });
}
