/** A tokenizer.json is a vocabulary, and the steps that split a text into it. Saving it again can change the steps. */

/** All of a tokenizer.json that decides a text's tokens, but its vocabulary and merges. */
export type Splitting = Pick<TokenizerJson, 'normalizer' | 'pre_tokenizer' | 'post_processor' | 'added_tokens'> & {
  model: Record<string, unknown>;
};

export interface TokenizerJson {
  normalizer?: unknown;
  pre_tokenizer?: unknown;
  post_processor?: unknown;
  added_tokens?: { id: number; content: string }[];
  /** Unigram lists its tokens with their scores. A merge is a pair, or in older files two tokens and a space. */
  model?: { vocab?: Record<string, number> | [string, number][]; merges?: (string | string[])[] };
}

function tokenIds({ model: { vocab = {} } = {}, added_tokens: added = [] }: TokenizerJson): Map<string, number> {
  const listed = Array.isArray(vocab) ? vocab.map(([token], id) => [token, id] as const) : Object.entries(vocab);
  return new Map([...listed, ...added.map(({ content, id }) => [content, id] as const)]);
}

const mergesOf = ({ model }: TokenizerJson): string => model?.merges?.flat().join(' ') ?? '';

/** Added tokens are ignored, since fine-tuning often adds some. */
export function haveSameVocabulary(a: TokenizerJson, b: TokenizerJson): boolean {
  const added = new Set([a, b].flatMap(({ added_tokens = [] }) => added_tokens.map(({ content }) => content)));
  const [first, second] = [tokenIds(a), tokenIds(b)];
  const agrees = (token: string): boolean => added.has(token) || first.get(token) === second.get(token);
  return mergesOf(a) === mergesOf(b) && [...first.keys(), ...second.keys()].every(agrees);
}

/** The steps of `reference`, with the tokens that only `own` has. The two must have the same vocabulary. */
export function splittingLike(reference: TokenizerJson, own: TokenizerJson): Splitting {
  const { normalizer, pre_tokenizer, post_processor, model = {} } = reference;
  const [ownIds, referenceIds] = [tokenIds(own), tokenIds(reference)];
  const added = [
    ...(reference.added_tokens ?? []).filter(({ content, id }) => ownIds.get(content) === id),
    ...(own.added_tokens ?? []).filter(({ content, id }) => referenceIds.get(content) !== id),
  ];
  return {
    normalizer,
    pre_tokenizer,
    post_processor,
    added_tokens: added.sort((a, b) => a.id - b.id),
    model: Object.fromEntries(Object.entries(model).filter(([key]) => key !== 'vocab' && key !== 'merges')),
  };
}

export function withSplitting(json: TokenizerJson, splitting: Splitting): TokenizerJson {
  const { vocab, merges } = json.model ?? {};
  return { ...json, ...splitting, model: { ...splitting.model, vocab, merges } };
}
