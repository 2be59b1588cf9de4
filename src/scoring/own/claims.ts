/** Whether a reply gives the answer as its answer, or gives another and names the right one in passing. */
import { ANSWER, CONCLUSIONS, COPULAS } from './lexicon';
import { LONGEST_ENTRY } from './lists';
import type { Reply, Span } from './reply';
import type { Rivals } from './rivals';
import type { Token } from './tokens';

const namesAnswer = (tokens: readonly Token[]): boolean => tokens.some(({ text }) => ANSWER.has(text));
const isResult = ({ tokens }: Reply, { position }: Token): boolean => tokens[position - 1]?.text === '=';
const isSubject = ({ tokens }: Reply, { position }: Token): boolean => COPULAS.has(tokens[position + 1]?.text ?? '');

/** It is all that the reply says at first, as in "Sydney." and "It is Sydney". */
function isBare(reply: Reply, rival: Token, { kind, others }: Rivals): boolean {
  if (reply.firstNew?.clause !== rival.clause) return false;
  const clause = reply.clauseOf(rival);
  const news = clause.filter((token) => reply.isNew(token));
  const isShort = news.length <= (kind === 'other' ? 1 : LONGEST_ENTRY);
  const isAlone =
    kind === 'number' || (news.every((token) => others.has(token)) && (kind !== 'other' || clause.at(-1) === rival));
  return isShort && isAlone && !/[!:]/.test(clause.at(-1)!.after);
}

/** Its clause repeats most of the question and fills it in, as in "The capital of Australia is Sydney". */
function isFilledIn(reply: Reply, rival: Token, { kind }: Rivals): boolean {
  const clause = reply.clauseOf(rival);
  if (reply.overlap(clause) <= 0.5 && !namesAnswer(clause)) return false;
  if (kind === 'number' || kind === 'option') return true;
  const news = clause.filter((token) => reply.isNew(token));
  const isLast = kind === 'name' ? news.at(-1) === rival : clause.at(-1) === rival && news.length === 1;
  return isLast || (news.length <= LONGEST_ENTRY && isSubject(reply, rival));
}

/** As in "The answer is Sydney". */
function isDeclared(reply: Reply, rival: Token, { own }: Rivals): boolean {
  const clause = reply.clauseOf(rival);
  const lead = reply.leadUpTo(rival.position);
  return namesAnswer(lead) && lead.every(({ isContent }) => !isContent) && !clause.some((token) => own.has(token));
}

/** A number on the way of a calculation that goes on to another result. */
function isStep(reply: Reply, token: Token, { own, others }: Rivals): boolean {
  if (token.sentence === reply.tokens[0]!.sentence && !isResult(reply, token)) return false;
  const last = reply.tokens.findLast(
    (one) =>
      (own.has(one) || (others.has(one) && reply.isNew(one))) &&
      (isResult(reply, one) || CONCLUSIONS.has(reply.sentenceOf(one)[0]!.text)),
  );
  return last !== undefined && last.position > token.position && others.has(last);
}

/** Whether one rival takes the place of the answer at `token`. */
function overrules(reply: Reply, rival: Token, token: Token, rivals: Rivals): boolean {
  const isOption = rivals.kind === 'option' && rival.sentence === token.sentence;
  // Of "Mars is larger than Venus", the first is the answer.
  if (rival.clause === token.clause) return isOption && rival.position < token.position;
  const [theirs, ours] = [rival, token].map((one) => reply.overlap(reply.clauseOf(one))) as [number, number];
  if (rival.position > token.position) return isDeclared(reply, rival, rivals) || (isOption && theirs > ours);
  if (namesAnswer(reply.clauseOf(token)) || isResult(reply, rival)) return false;
  if (isOption || isFilledIn(reply, rival, rivals)) return theirs >= ours || isBare(reply, rival, rivals);
  // "In Europe, the largest is…" only opens its sentence.
  return isBare(reply, rival, rivals) && (rival.sentence !== token.sentence || ours === 0);
}

export function isOverruled(reply: Reply, { start }: Span, rivals: Rivals): boolean {
  const token = reply.tokens[start]!;
  if (rivals.kind === 'number' && !namesAnswer(reply.clauseOf(token)) && isStep(reply, token, rivals)) return true;
  return [...rivals.others].some((rival) => overrules(reply, rival, token, rivals));
}

/** The mention has to do with the question: it opens the reply, repeats some of the question, or says nothing else. */
export function isRelevant(reply: Reply, { start, end }: Span, { kind, own, others }: Rivals): boolean {
  const token = reply.tokens[start]!;
  const saysNoMore = !reply.clauseOf(token).some((one) => !own.has(one) && reply.isNew(one));
  const isPointed = (tokens: readonly Token[]): boolean =>
    saysNoMore || namesAnswer(tokens) || reply.overlap(tokens.filter((one) => !own.has(one) && !others.has(one))) > 0;
  // Any reply describes the things that the question offers, as in "Venus is a planet".
  if (kind === 'option' && isSubject(reply, reply.tokens[end - 1]!)) return isPointed(reply.clauseOf(token));
  // Loose words such as "a small blue star" may hold any common word, and answer nothing.
  const isCommon = kind !== 'name' && token.kind === 'word' && end === start + 1;
  if (isCommon && !reply.clauseOf(token).some(({ text }) => COPULAS.has(text)))
    return isPointed(reply.sentenceOf(token));
  const isOpening = token.sentence <= (reply.firstNew?.sentence ?? Infinity);
  return isOpening || isResult(reply, token) || isPointed(reply.sentenceOf(token));
}
