/** From log-probabilities to an item's score. */
import * as v from 'valibot';
import { sum } from '../numbers';

/** What an item's responses are scored against. */
export const TargetSchema = v.variant('kind', [
  v.object({ kind: v.literal('choice'), choices: v.array(v.string()), gold: v.number() }),
  v.object({ kind: v.literal('document'), bytes: v.number() }),
]);

export type Target = v.InferOutput<typeof TargetSchema>;

export interface ChoiceScore {
  /** The harness's acc_norm, as 0 or 100. */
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

/** The first of the highest, as NumPy's argmax takes it. */
function best(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}

/** `logProbs` has a list of token log-probabilities for each choice, or one for a document. */
export function scoreItem(target: Target, logProbs: readonly (readonly number[])[]): ChoiceScore | DocumentScore {
  const logLikelihoods = logProbs.map(sum);
  if (target.kind === 'document') {
    const tokens = logProbs[0]!.length;
    return { score: Math.exp(-logLikelihoods[0]! / tokens), logLikelihoods, tokens, bytes: target.bytes };
  }
  // Python counts a string's length in code points.
  const perCharacter = logLikelihoods.map((value, choice) => value / [...target.choices[choice]!].length);
  const points = (values: number[]): number => (best(values) === target.gold ? 100 : 0);
  return { score: points(perCharacter), accuracy: points(logLikelihoods), logLikelihoods };
}
