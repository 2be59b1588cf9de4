/** What a model is asked and what it answers. Both are plain data: they cross workers and are stored as they are. */
import * as v from 'valibot';

export const RequestSchema = v.variant('kind', [
  /** How likely is each continuation after the context? */
  v.object({ kind: v.literal('likelihood'), context: v.string(), continuations: v.array(v.string()) }),
  /** How likely is the whole text, read in windows of so many tokens? */
  v.object({ kind: v.literal('document'), text: v.string(), window: v.number() }),
]);

const ScoredTextSchema = v.object({
  /** Natural logarithms, one a token. */
  logProbs: v.array(v.number()),
  /** Where each token starts in the text, in UTF-16 units. Tokens that split one character share its offset. */
  offsets: v.array(v.number()),
});

export const ResponseSchema = v.object({
  kind: v.literal('likelihood'),
  /** One for each continuation, or one for a document. */
  texts: v.array(ScoredTextSchema),
  /** Tokens cut from the start of the context to fit the model. */
  truncated: v.optional(v.number()),
});

export type Request = v.InferOutput<typeof RequestSchema>;
export type Response = v.InferOutput<typeof ResponseSchema>;
export type ScoredText = v.InferOutput<typeof ScoredTextSchema>;
