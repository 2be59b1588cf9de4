/** Finds where a reply names the answer, or whether it says yes or no. */
import { AND, COPULAS, ENDINGS, NO, OPERATORS, OR, QUALIFIERS, YES } from './lexicon';
import { stemOf, type Reply, type Span } from './reply';
import type { Token } from './tokens';

/** Words are joined with nothing, so that a hyphen or a full stop within a name does not count. Numbers stay apart. */
const spelt = ({ text, kind }: Token): string => (kind === 'number' ? `(${text})` : text);

export const spellingOf = (tokens: readonly Token[]): string => tokens.map(spelt).join('');

/** A word of so many letters may take an ending, such as a plural's, and still be the answer. */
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

/** The span is only a part of a name, as `top_up` is of `top_up_failed`, and Sudan of South Sudan. */
function isInLongerName(tokens: readonly Token[], { start, end }: Span): boolean {
  const before = tokens[start - 1];
  const isQualified = before?.after === ' ' && QUALIFIERS.has(before.text) && /^\p{Lu}/u.test(before.written);
  return isQualified || before?.after === '_' || (end < tokens.length && tokens[end - 1]!.after === '_');
}

/** The mentions that the reply states: it does not ask about them, deny them, or use them as a part of something else. */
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

const polarityOf = ({ text }: Token): boolean | undefined => (YES.has(text) ? true : NO.has(text) ? false : undefined);
const spanOf = ({ position }: Token): Span => ({ start: position, end: position + 1 });

/** A reference such as "Yes" or "No, it is not" has a polarity, which is true for yes. Any other has none. */
export function polarityOfReference([first, second]: readonly Token[]): boolean | undefined {
  return first && first.clause !== second?.clause ? polarityOf(first) : undefined;
}

/** "No" before a noun is no answer, as in "no idea". */
function isSaid(reply: Reply, token: Token): boolean {
  const [polarity, next] = [polarityOf(token), reply.tokens[token.position + 1]];
  if (polarity === undefined || reply.isAsked(spanOf(token))) return false;
  if (next?.clause !== token.clause || OR.has(next.text) || AND.has(next.text) || next.text === '/') return true;
  return token.position === 0 && (polarity || !next.isContent);
}

/** "Ice floats on water" says yes, and "A whale is not a fish" says no. */
function byRestating(reply: Reply): boolean | undefined {
  for (const sentence of new Set(reply.tokens.map((token) => reply.sentenceOf(token)))) {
    // One word of the question is no statement yet.
    const isStatement = reply.topic.size > 1 || sentence.some(({ text }) => COPULAS.has(text));
    if (!isStatement || reply.overlap(sentence) < 1) continue;
    const spans = [...reply.topic].map((stem) => spanOf(sentence.find((token) => stemOf(token) === stem)!));
    if (!spans.some((span) => reply.isAsked(span))) return !spans.some((span) => reply.isNegated(span));
  }
  return undefined;
}

/** The first sentence with a yes or a no decides. With both, it says neither. */
export function polarityOfReply(reply: Reply): boolean | undefined {
  const said = reply.tokens.filter((token) => isSaid(reply, token));
  if (said.length === 0) return byRestating(reply);
  const polarities = said
    .filter(({ sentence }) => sentence === said[0]!.sentence)
    .map((token) => polarityOf(token) !== reply.isNegated(spanOf(token)));
  return new Set(polarities).size === 1 ? polarities[0] : undefined;
}
