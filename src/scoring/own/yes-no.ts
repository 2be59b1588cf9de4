/** Whether a reply says yes or no. */
import { AND, COPULAS, NO, OR, YES } from './lexicon';
import { stemOf, type Reply, type Span } from './reply';
import type { Token } from './tokens';

const polarityOf = ({ text }: Token): boolean | undefined => (YES.has(text) ? true : NO.has(text) ? false : undefined);
const spanOf = ({ position }: Token): Span => ({ start: position, end: position + 1 });

/** Of "Yes", and of "Yes, it is". Undefined for any other reference. */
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
