/** Likelihoods from a server that echoes a prompt with its log-probabilities. The tokens are chosen as for a local model. */
import { commonPrefixLength } from '../common/prefix';
import type { Sequence } from '../engine/packing';
import { encodeRequest, type ScoringRequest } from '../engine/text/encoding';
import type { Tokenizer } from '../models/tokenizer/tokenizer';
import type { Response, ScoredText } from '../requests/requests';
import type { Api } from './api';
import { Refusal, unlessRefused } from './client';

export interface Scoring extends Pick<Tokenizer, 'leading' | 'prefix'> {
  prefixToken: string;
}

type Echo = { logProbs: number[]; pieces: string[] };

const PROBE = 'One, two, three.';
/** A server does not name its special tokens. Where it adds no BOS, the first of these that is one token starts a text. */
const PREFIXES = ['<|endoftext|>', '<s>', '<bos>', '\n'];
/** How many UTF-16 units the tokens that split a character can leave unread. */
const LONGEST_SPLIT = 8;

/** llama.cpp takes `echo` and returns the new token alone, so the count is checked every time. */
async function echo(api: Api, { tokens, firstScored }: Sequence): Promise<Echo> {
  const { logProbs: given } = await api.complete([...tokens], 1, { echo: true, logprobs: 1 });
  const all = given?.token_logprobs ?? [];
  const logProbs = all.slice(firstScored, tokens.length).filter((value) => value !== null);
  if (all.length < tokens.length || logProbs.length < tokens.length - firstScored)
    throw new Refusal(`${api.client.endpoint} returns no log-probabilities for the prompt.`);
  return { logProbs, pieces: logProbs.map((_, token) => given?.tokens?.[firstScored + token] ?? '') };
}

/** Undefined if the server gives no likelihoods. */
export async function findScoring(api: Api): Promise<Scoring | undefined> {
  const tokens = await unlessRefused(api.tokenize(PROBE));
  if (!tokens || tokens.length < 2 || !(await unlessRefused(echo(api, { tokens, firstScored: 1 })))) return undefined;
  const wrapped = await api.tokenize(PROBE, true);
  const leading = wrapped.slice(0, Math.max(0, wrapped.indexOf(tokens[0]!)));
  if (leading.length > 0) return { leading, prefix: leading[0]!, prefixToken: `token ${leading[0]}` };
  for (const prefixToken of PREFIXES) {
    const own = await api.tokenize(prefixToken);
    if (own.length === 1 || prefixToken === PREFIXES.at(-1)) return { leading, prefix: own.at(-1)!, prefixToken };
  }
}

/** Where each token starts in the text. A piece of a character is not found there, and shares that character's offset. */
export function offsetsIn(text: string, pieces: readonly string[]): number[] {
  let at = 0;
  return pieces.map((piece) => {
    const ahead = piece === '' ? -1 : text.slice(at, at + LONGEST_SPLIT + piece.length).indexOf(piece);
    const start = at + Math.max(0, ahead);
    if (ahead >= 0) at = start + piece.length;
    return start;
  });
}

/** The request in the text of the server's chat template. Each reply is what the template adds for it. */
async function rendered(api: Api, request: ScoringRequest): Promise<ScoringRequest> {
  if (request.kind === 'document' || !request.chat) return request;
  const { chat } = request;
  const context = await api.render(chat);
  if (!chat.replies) return { ...request, context };
  const wholes: string[] = [];
  for (const reply of chat.replies)
    wholes.push(await api.render({ ...chat, messages: [...chat.messages, reply] }, true));
  const cut = Math.min(...wholes.map((whole) => commonPrefixLength(context, whole)));
  return { ...request, context: context.slice(0, cut), continuations: wholes.map((whole) => whole.slice(cut)) };
}

export async function likelihoodOf(api: Api, scoring: Scoring, given: ScoringRequest): Promise<Response> {
  const request = await rendered(api, given);
  if (request.kind === 'likelihood' && request.continuations.includes(''))
    throw new Refusal('the reply is empty, and a server does not tell which token ends one.');
  const wanted =
    request.kind === 'document'
      ? [request.text]
      : [
          request.isReply ? request.context : request.context.trimEnd(),
          ...request.continuations.map((text) => request.context + text),
        ];
  const known = new Map<string, number[]>();
  for (const text of wanted) known.set(text, text === '' ? [] : await api.tokenize(text));
  const tokenizer = { ...scoring, encode: (text: string) => known.get(text)!, decode: () => '', eosIds: [] };

  const texts: ScoredText[] = [];
  for (const { text, sequences } of encodeRequest(tokenizer, request, Infinity).texts) {
    const echoes: Echo[] = [];
    for (const sequence of sequences) echoes.push(await echo(api, sequence));
    const pieces = echoes.flatMap((one) => one.pieces);
    texts.push({ logProbs: echoes.flatMap((one) => one.logProbs), offsets: offsetsIn(text, pieces) });
  }
  return { kind: 'likelihood', texts };
}
