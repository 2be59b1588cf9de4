/** What a model is asked and what it answers. Both are plain data: they cross workers and are stored as they are. */
import * as v from 'valibot';

const Messages = v.array(v.looseObject({ role: v.string(), content: v.string() }));

/** A server applies its own chat template, so it gets the messages. The request's `context` then only shows them. */
const ChatSchema = v.object({
  messages: Messages,
  tools: v.optional(v.array(v.unknown())),
  enableThinking: v.optional(v.boolean()),
  /** These whole turns are scored in place of the continuations. */
  replies: v.optional(Messages),
});

export const RequestSchema = v.variant('kind', [
  /** How likely is each continuation after the context? */
  v.object({
    kind: v.literal('likelihood'),
    context: v.string(),
    continuations: v.array(v.string()),
    /** As in training, white space at the end of the context is not scored. */
    isReply: v.optional(v.boolean()),
    /** The model's EOS token is scored after each continuation. */
    addsEos: v.optional(v.boolean()),
    chat: v.optional(ChatSchema),
  }),
  /** How likely is the whole text, read in windows of this many tokens? */
  v.object({ kind: v.literal('document'), text: v.string(), window: v.number() }),
  /** The greedy continuation, up to the first stop string, the model's EOS or `maxTokens`. */
  v.object({
    kind: v.literal('generation'),
    context: v.string(),
    stops: v.array(v.string()),
    maxTokens: v.number(),
    /** The model may first think for this many tokens. The stop strings and `maxTokens` then apply to what follows. */
    thoughtTokens: v.optional(v.number()),
    chat: v.optional(ChatSchema),
    /** The response says whether it ran into `maxTokens`. */
    reportsCut: v.optional(v.boolean()),
    /** A hash of the image. The image goes where the chat template marks it, or else before the context. */
    image: v.optional(v.string()),
    /** Whether the model's processor may show the image in full detail, such as in tiles. */
    splitImage: v.optional(v.boolean()),
  }),
  /** One vector for a text, by the decoder, or for an image, by the vision tower. */
  v.object({ kind: v.literal('embedding'), text: v.string(), image: v.optional(v.string()) }),
]);

const ScoredTextSchema = v.object({
  /** One natural logarithm for each token. */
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
  /** It has no special tokens, and ends before the stop string. */
  text: v.string(),
  isCut: v.optional(v.boolean()),
  /** What the model thought before `text`. */
  thought: v.optional(v.string()),
  /** The thought ran into `thoughtTokens`, so there is no answer to score. */
  isThoughtCut: v.optional(v.boolean()),
  /** It began a thought that the request left no room for. `text` may not show that, if the mark is a special token. */
  opensThought: v.optional(v.boolean()),
  truncated: v.optional(v.number()),
});

const EmbeddingSchema = v.object({ kind: v.literal('embedding'), vector: v.array(v.number()) });

/** The request could not be put to the model, as when its image is broken. It is never cached, and never scored. */
const FailureSchema = v.object({ kind: v.literal('failure'), reason: v.string() });

/** What another tool's log says of an item, on Ebbline's scale. */
const LoggedSchema = v.object({
  kind: v.literal('logged'),
  score: v.number(),
  accuracy: v.optional(v.number()),
  lenient: v.optional(v.number()),
  logLikelihoods: v.optional(v.array(v.number())),
  text: v.optional(v.string()),
});

export const ResponseSchema = v.variant('kind', [
  LikelihoodSchema,
  GenerationSchema,
  EmbeddingSchema,
  FailureSchema,
  LoggedSchema,
]);

export type Chat = v.InferOutput<typeof ChatSchema>;
export type Request = v.InferOutput<typeof RequestSchema>;
export type Response = v.InferOutput<typeof ResponseSchema>;
export type ScoredText = v.InferOutput<typeof ScoredTextSchema>;

export const imageIn = (request: Request): string | undefined => ('image' in request ? request.image : undefined);

export const imagesIn = (requests: readonly Request[]): string[] => [
  ...new Set(requests.flatMap((request) => imageIn(request) || [])),
];

/** How many tokens a generation may take, with its thought. */
export const longestReply = (request: { maxTokens: number; thoughtTokens?: number }): number =>
  request.maxTokens + (request.thoughtTokens ?? 0);

export const isSplit = (request: Request): boolean => request.kind === 'generation' && request.splitImage === true;
