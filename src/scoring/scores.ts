/** From an item's responses to its score. */
import * as v from 'valibot';
import { sum } from '../numbers';
import { MATCH_RULES, MATCHES } from './match';

/** What an item's responses are scored against. */
export const TargetSchema = v.variant('kind', [
  v.object({
    kind: v.literal('choice'),
    choices: v.array(v.string()),
    gold: v.number(),
    /** Given where the harness defines no acc_norm. */
    metric: v.optional(v.literal('acc')),
  }),
  v.object({ kind: v.literal('document'), bytes: v.number() }),
  v.object({
    kind: v.literal('text'),
    answers: v.array(v.string()),
    rule: v.picklist(MATCH_RULES),
    language: v.string(),
  }),
]);

export type Target = v.InferOutput<typeof TargetSchema>;
export type TextTarget = Extract<Target, { kind: 'text' }>;

export interface ChoiceScore {
  /** The harness's acc_norm where it has one, or else its acc, as 0 or 100. */
  score: number;
  /** The harness's acc, as 0 or 100. */
  accuracy: number;
  logLikelihoods: number[];
}

export interface DocumentScore {
  /** The document's token perplexity. */
  score: number;
  logLikelihoods: number[];
  tokens: number;
  bytes: number;
}

export interface TextScore {
  /** The harness's exact_match, as 0 or 100. */
  score: number;
  /** 100 for the right answer in any form. */
  lenient: number;
  text: string;
}

const points = (isRight: boolean): number => (isRight ? 100 : 0);

/** The first of the highest, as NumPy's argmax takes it. */
function best(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}

/** `logProbs` has a list of token log-probabilities for each choice, or one for a document. */
export function scoreItem(
  target: Exclude<Target, TextTarget>,
  logProbs: readonly (readonly number[])[],
): ChoiceScore | DocumentScore {
  const logLikelihoods = logProbs.map(sum);
  if (target.kind === 'document') {
    const tokens = logProbs[0]!.length;
    return { score: Math.exp(-logLikelihoods[0]! / tokens), logLikelihoods, tokens, bytes: target.bytes };
  }
  // Python counts a string's length in code points.
  const perCharacter = logLikelihoods.map((value, choice) => value / [...target.choices[choice]!].length);
  const accuracy = points(best(logLikelihoods) === target.gold);
  const score = target.metric === 'acc' ? accuracy : points(best(perCharacter) === target.gold);
  return { score, accuracy, logLikelihoods };
}

export function scoreText({ answers, rule, language }: TextTarget, text: string): TextScore {
  const { strict, lenient } = MATCHES[rule];
  return { score: points(strict(text, answers, language)), lenient: points(lenient(text, answers, language)), text };
}
