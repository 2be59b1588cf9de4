/** A rival is a word of the reply that could be another answer. This file weighs the right answer against its rivals. */
import { AND, ANSWER, CONCLUSIONS, COPULAS, GUESSES, OR } from './lexicon';
import { isGiven, isOperand } from './mentions';
import { stemOf, type Reply, type Span } from './reply';
import { isListLetter, type Token } from './tokens';

export interface Rivals {
  kind: 'option' | 'number' | 'name' | 'other';
  /** The tokens that spell a right answer. */
  own: ReadonlySet<Token>;
  /** The rivals: tokens of the answer's kind that the reply states. */
  others: ReadonlySet<Token>;
}

const isName = ({ written }: Token): boolean => /^\p{Lu}/u.test(written);
const isYear = ({ written }: Token): boolean => /^[12]\d{3}$/.test(written);

/** The stems of the choices around one "or", as in "Is it red, green or blue?". */
function optionsAt(question: readonly Token[], or: number): string[] {
  let first = or - 1;
  // In "Which is larger, Mars or Venus?" the first comma ends the question itself.
  const endsQuestion = (index: number): boolean =>
    question.slice(0, index).every(({ isContent }) => !isContent) && /^w/.test(question[0]!.text);
  while (question[first - 1]?.after.includes(',') && !endsQuestion(first - 1)) first--;
  const last = question.slice(or).find(({ isContent }) => isContent);
  return [...question.slice(Math.max(0, first), or), ...(last ? [last] : [])].map(stemOf);
}

/** `spans` are where the reply spells any right answer. */
export function rivalsOf(reply: Reply, answer: readonly Token[], spans: readonly Span[]): Rivals {
  const { tokens, question } = reply;
  const first = answer[0]!;
  const stems = new Set(answer.map(stemOf));
  const options = question
    .flatMap(({ text }, index) => (OR.has(text) ? [optionsAt(question, index)] : []))
    .find((offered) => offered.some((stem) => stems.has(stem)));
  const isNamed = isName(first) && spans.every(({ start }) => isName(tokens[start]!));
  const kind = options ? 'option' : first.kind === 'number' ? 'number' : isNamed ? 'name' : 'other';

  function isOfKind(token: Token, span: Span): boolean {
    // The "B)" before an answer only numbers it.
    if (isListLetter(token) && own.has(tokens[span.end]!)) return false;
    if (options) return options.includes(stemOf(token));
    if (kind !== 'number') return reply.isNew(token) && (kind === 'other' || isName(token));
    // The day of a date is no rival to its year.
    const isAlike = token.kind === 'number' && token.written !== 'one' && (isYear(token) || !isYear(first));
    return isAlike && !isOperand(tokens, span) && !isGiven(reply, span.start);
  }

  const own = new Set(spans.flatMap(({ start, end }) => tokens.slice(start, end)));
  const others = tokens.filter((token, start) => {
    const span = { start, end: start + 1 };
    const isOther = !own.has(token) && !stems.has(stemOf(token)) && isOfKind(token, span);
    return isOther && !reply.isAsked(span) && !reply.isDenied(span);
  });
  return { kind, own, others: new Set(others) };
}

/** The most words that an entry of a list has. */
const LONGEST_ENTRY = 3;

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

/** The reply only repeats the labels that the question offers, as in "positive negative neutral". */
function isBesideOption(tokens: readonly Token[], { start, end }: Span, { kind, others }: Rivals): boolean {
  const isBare = tokens.every((token) => (token.position >= start && token.position < end) || others.has(token));
  return kind === 'option' && isBare && others.size > 0;
}

/** Whether the reply names the answer as one of several candidates. */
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

const namesAnswer = (tokens: readonly Token[]): boolean => tokens.some(({ text }) => ANSWER.has(text));
const isResult = ({ tokens }: Reply, { position }: Token): boolean => tokens[position - 1]?.text === '=';
const isSubject = ({ tokens }: Reply, { position }: Token): boolean => COPULAS.has(tokens[position + 1]?.text ?? '');

/** The rival is all that the reply says at first, as in "Sydney." and "It is Sydney". */
function isBare(reply: Reply, rival: Token, { kind, others }: Rivals): boolean {
  if (reply.firstNew?.clause !== rival.clause) return false;
  const clause = reply.clauseOf(rival);
  const news = clause.filter((token) => reply.isNew(token));
  const isShort = news.length <= (kind === 'other' ? 1 : LONGEST_ENTRY);
  const isAlone =
    kind === 'number' || (news.every((token) => others.has(token)) && (kind !== 'other' || clause.at(-1) === rival));
  return isShort && isAlone && !/[!:]/.test(clause.at(-1)!.after);
}

/** The rival's clause repeats most of the question and fills it in, as in "The capital of Australia is Sydney". */
function isFilledIn(reply: Reply, rival: Token, { kind }: Rivals): boolean {
  const clause = reply.clauseOf(rival);
  if (reply.overlap(clause) <= 0.5 && !namesAnswer(clause)) return false;
  if (kind === 'number' || kind === 'option') return true;
  const news = clause.filter((token) => reply.isNew(token));
  const isLast = kind === 'name' ? news.at(-1) === rival : clause.at(-1) === rival && news.length === 1;
  return isLast || (news.length <= LONGEST_ENTRY && isSubject(reply, rival));
}

/** The reply declares the rival, as in "The answer is Sydney". */
function isDeclared(reply: Reply, rival: Token, { own }: Rivals): boolean {
  const clause = reply.clauseOf(rival);
  const lead = reply.leadUpTo(rival.position);
  return namesAnswer(lead) && lead.every(({ isContent }) => !isContent) && !clause.some((token) => own.has(token));
}

/** The number is a step in a calculation that goes on to another result. */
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

/** Whether the reply gives another answer, and names the right one only in passing. */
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
