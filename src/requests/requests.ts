/** What a model is asked and what it answers. Both are plain data: they cross workers and are stored as they are. */
import * as v from 'valibot';

export const RequestSchema = v.variant('kind', [
  /** How likely is each continuation after the context? */
  v.object({ kind: v.literal('likelihood'), context: v.string(), continuations: v.array(v.string()) }),
  /** How likely is the whole text, read in windows of so many tokens? */
  v.object({ kind: v.literal('document'), text: v.string(), window: v.number() }),
  /** The greedy continuation, up to the first stop string, the model's EOS or `maxTokens`. */
  v.object({ kind: v.literal('generation'), context: v.string(), stops: v.array(v.string()), maxTokens: v.number() }),
]);

const ScoredTextSchema = v.object({
  /** Natural logarithms, one a token. */
  logProbs: v.array(v.number()),
  /** Where each token starts in the text, in UTF-16 units. Tokens that split one character share its offset. */
  offsets: v.array(v.number()),
});

const LikelihoodSchema = v.object({
  kind: v.literal('likelihood'),
  /** One for each continuation, or one for a document. */
  texts: v.array(ScoredTextSchema),
  /** Tokens cut from the start of the context to fit the model. */
  truncated: v.optional(v.number()),
});

const GenerationSchema = v.object({
  kind: v.literal('generation'),
  /** Without special tokens, and cut before the stop string. */
  text: v.string(),
  truncated: v.optional(v.number()),
});

export const ResponseSchema = v.variant('kind', [LikelihoodSchema, GenerationSchema]);

export type Request = v.InferOutput<typeof RequestSchema>;
export type Response = v.InferOutput<typeof ResponseSchema>;
export type ScoredText = v.InferOutput<typeof ScoredTextSchema>;
