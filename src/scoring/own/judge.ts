/** Whether a person would call a reply to a user's own question right. docs/numbers.md gives the rule in words. */
import { jsonText } from '../../common/exact-json';
import type { Judgement } from '../match';
import { canonicalJson, isRecordText, jsonWithin, parseWithoutNulls, withoutCallTags } from './json-answer';
import { COPULAS } from './lexicon';
import { mentionsOf, polarityOfReference, polarityOfReply, spansOf, spellingOf } from './mentions';
import { Reply } from './reply';
import { isListed, isOverruled, isRelevant, rivalsOf } from './rivals';
import { tokensOf, type Token } from './tokens';
import { callsIn, callsWithin } from './tool-calls';

/** A reply that loops names the answer hundreds of times. These first mentions and the last are enough. */
const JUDGED_MENTIONS = 4;

/** A reference of fewer words than this may be a choice that the question offers, and not a rewrite of it. */
const SHORTEST_REWRITE = 4;

const plainly = (isRight: boolean): Judgement => ({ isRight, isKnown: isRight });

export const withoutThoughts = (text: string): string => text.replace(/^\s*<think>.*?(<\/think>|$)/s, '').trim();

/** What a reference such as "The capital of Peru is Lima." adds to its question. */
function gistOf(answer: readonly Token[], reply: Reply): Token[][] {
  const isNew = answer.map((token) => reply.isNew(token));
  const gist = answer.slice(isNew.indexOf(true), isNew.lastIndexOf(true) + 1);
  const rest = answer.filter((token) => !gist.includes(token));
  const isSentence = /[.!]/.test(answer.at(-1)!.after) || rest.some(({ text }) => COPULAS.has(text));
  const isPlain =
    answer.every(({ kind }) => kind !== 'symbol') && !rest.some((token) => /^(not|nicht|не)$/.test(token.text));
  return gist.length > 0 && isSentence && isPlain && reply.overlap(rest) > 0.5 ? [gist] : [];
}

/** A reference such as "?" has no tokens, and is found between quotes or brackets. */
function isQuoted(text: string, mark: string): boolean {
  return ['""', "''", '``', '()', '“”', '„“'].some(([open, close]) => text.includes(open + mark + close));
}

function judgeWords(text: string, references: readonly string[], language: string, question: string): Judgement {
  if (references.includes(text)) return plainly(true);
  const hasBrackets = references.some((reference) => /\w[([]|[{}]|^[([].*[)\]]$/.test(reference));
  const read = (source: string): Token[] => tokensOf(source, language, hasBrackets);
  const [tokens, given] = [read(text), references.map(read)];
  if (references.some((reference, index) => given[index]!.length === 0 && isQuoted(text, reference)))
    return plainly(true);
  const reply = new Reply(tokens, read(question));
  const answers = given.filter(({ length }) => length > 0).flatMap((answer) => [answer, ...gistOf(answer, reply)]);
  // If the question holds the answer apart from case, articles or punctuation, it asks to correct just those.
  const isRewrite = (answer: readonly Token[], index: number): boolean =>
    answer.length >= SHORTEST_REWRITE &&
    spansOf(reply.question, answer).length > 0 &&
    !question.includes(references[index]!);
  if (given.every(isRewrite)) return plainly(references.some((reference) => text.includes(reference)));
  const isRecord = isRecordText(text) && !references.some(isRecordText);
  // A reference of several words may itself ask, deny or list.
  if (!isRecord && answers.some((answer) => answer.length > 1 && spellingOf(answer) === spellingOf(tokens)))
    return plainly(true);

  const polarities = answers.map(polarityOfReference).filter((polarity) => polarity !== undefined);
  if (polarities.length > 0 && polarities.length === answers.length) {
    const isKnown = polarities.includes(polarityOfReply(reply)!);
    return { isRight: isKnown && !isRecord, isKnown };
  }

  const stated = answers.map((answer) => mentionsOf(reply, answer, language));
  const spans = [...stated.flat(), ...answers.flatMap((answer) => spansOf(reply.tokens, answer))];
  const judgements = answers.map((answer, index): Judgement => {
    const mentions = stated[index]!.filter((_, at, { length }) => at < JUDGED_MENTIONS || at === length - 1);
    if (mentions.length === 0) return plainly(false);
    const rivals = rivalsOf(reply, answer, spans);
    const sole = mentions.filter((span) => !isListed(reply.tokens, span, rivals));
    if (isRecord) return { isRight: false, isKnown: sole.length > 0 };
    const meant = sole.filter((span) => !isOverruled(reply, span, rivals));
    return { isRight: meant.some((span) => isRelevant(reply, span, rivals)), isKnown: meant.length > 0 };
  });
  return { isRight: judgements.some(({ isRight }) => isRight), isKnown: judgements.some(({ isKnown }) => isKnown) };
}

const recordOf = (text: string): string | undefined => canonicalJson(text, parseWithoutNulls);

function makesCalls(text: string, reference: string, read: typeof callsIn): boolean {
  const wanted = callsIn(reference);
  return wanted.length > 0 && recordOf(jsonText(read(text, wanted))) === recordOf(jsonText(wanted));
}

/** Any of the references is right. */
export function judge(reply: string, references: readonly string[], language: string, question = ''): Judgement {
  const text = withoutThoughts(reply);
  const answers = references.map(withoutThoughts);
  const records = answers.map(recordOf);
  const prose = answers.filter((_, index) => records[index] === undefined);
  const words = prose.length > 0 ? judgeWords(text, prose, language, question) : plainly(false);
  const wanted = records.filter((record) => record !== undefined);
  if (wanted.length === 0) return words;
  const isCalled = (read: typeof callsIn): boolean =>
    answers.some((answer, index) => records[index] && makesCalls(text, answer, read));
  const isEqual = wanted.includes(recordOf(withoutCallTags(text)) ?? '') || isCalled(callsIn);
  const isHeld = jsonWithin(text).some((json) => wanted.includes(recordOf(json) ?? '')) || isCalled(callsWithin);
  return { isRight: words.isRight || isEqual, isKnown: words.isKnown || isEqual || isHeld };
}
