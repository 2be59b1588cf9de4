/** From an item's responses to its score. */
import * as v from 'valibot';
import { sum } from '../common/numbers';
import { CHECK_NAMES } from './checks';
import { match, MATCH_RULES } from './match';
import { judge } from './own/judge';
import { VQA_SCORERS } from './vqa';

/** What an item's responses are scored against. */
export const TargetSchema = v.variant('kind', [
  v.object({
    kind: v.literal('choice'),
    choices: v.array(v.string()),
    gold: v.number(),
    /** This is set where the harness defines no acc_norm. */
    metric: v.optional(v.literal('acc')),
  }),
  v.object({ kind: v.literal('document'), bytes: v.number() }),
  v.object({
    kind: v.literal('text'),
    answers: v.array(v.string()),
    rule: v.picklist(MATCH_RULES),
    language: v.string(),
  }),
  /** The reply must pass a check, which looks for `answers` if it looks for anything. */
  v.object({ kind: v.literal('check'), check: v.picklist(CHECK_NAMES), answers: v.array(v.string()) }),
  /** The score is the loss on given replies. `answers` holds the last of them, to show it. */
  v.object({ kind: v.literal('reply'), answers: v.array(v.string()) }),
  /** The answers of ten people. */
  v.object({ kind: v.literal('vqa'), answers: v.array(v.string()), scorer: v.picklist(VQA_SCORERS) }),
  v.object({ kind: v.literal('caption'), captions: v.array(v.string()) }),
  /** Another tool has scored the item. These fields only serve to show it. */
  v.object({
    kind: v.literal('logged'),
    answers: v.array(v.string()),
    choices: v.optional(v.array(v.string())),
    gold: v.optional(v.number()),
  }),
]);

export type Target = v.InferOutput<typeof TargetSchema>;
type TextTarget = Extract<Target, { kind: 'text' }>;

export interface ChoiceScore {
  /** The harness's acc_norm where it has one, or else its acc, as 0 or 100. */
  score: number;
  /** The harness's acc, as 0 or 100. */
  accuracy: number;
  logLikelihoods: number[];
  /** The log-likelihood of the right choice. */
  right: number;
}

export interface DocumentScore {
  /** The document's token perplexity. */
  score: number;
  logLikelihoods: number[];
  /** The log-probability of its first token. */
  firstToken?: number;
  tokens: number;
  bytes: number;
}

export interface TextScore {
  /** The harness's exact_match, or for a user's own row what a person would say, as 0 or 100. */
  score: number;
  /** This is 100 for the right answer in any form, and never below `score`. */
  lenient: number;
  text: string;
}

export const points = (isRight: boolean): number => (isRight ? 100 : 0);

const codePoints = (text: string): number => (/[\uD800-\uDBFF]/.test(text) ? [...text].length : text.length);

/** A tie goes to the first value, as in NumPy. */
export const argmax = (values: readonly number[]): number => values.indexOf(Math.max(...values));

/** Python counts a string's length in code points. */
export const perCharacter = (logLikelihoods: readonly number[], choices: readonly string[]): number[] =>
  logLikelihoods.map((value, choice) => value / codePoints(choices[choice]!));

/** `logProbs` has a list of token log-probabilities for each choice, or one for a document. */
export function scoreItem(
  target: Extract<Target, { kind: 'choice' | 'document' }>,
  logProbs: readonly (readonly number[])[],
): ChoiceScore | DocumentScore {
  const logLikelihoods = logProbs.map(sum);
  if (target.kind === 'document') {
    const [tokens, firstToken] = [logProbs[0]!.length, logProbs[0]![0]];
    return { score: Math.exp(-logLikelihoods[0]! / tokens), logLikelihoods, firstToken, tokens, bytes: target.bytes };
  }
  const accuracy = points(argmax(logLikelihoods) === target.gold);
  const score =
    target.metric === 'acc' ? accuracy : points(argmax(perCharacter(logLikelihoods, target.choices)) === target.gold);
  return { score, accuracy, logLikelihoods, right: logLikelihoods[target.gold]! };
}

/** The score is the loss in nats a token. */
export function scoreReply(logProbs: readonly number[]): Omit<DocumentScore, 'bytes'> {
  return { score: -sum(logProbs) / logProbs.length, logLikelihoods: [sum(logProbs)], tokens: logProbs.length };
}

/** For a user's own row, `question` tells an answer from an echo. */
export function scoreText({ answers, rule, language }: TextTarget, text: string, question?: string): TextScore {
  const { isRight, isKnown } =
    rule === 'words' ? judge(text, answers, language, question) : match(rule, text, answers, language);
  return { score: points(isRight), lenient: points(isKnown), text };
}
