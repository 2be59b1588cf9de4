/** The door of this folder. It finds out what a server holds under a name and what it can do, with a few fixed prompts. */
import * as v from 'valibot';
import { InputError, isInputError } from '../common/errors';
import { sha256 } from '../common/hash';
import { isSame } from '../common/same';
import { quotedList } from '../common/words';
import type { Device, Engine } from '../requests/engine';
import { Api, type Completion, type Software } from './api';
import { Client, Refusal, unlessRefused, type Access } from './client';
import { serverEngine } from './engine';
import { findScoring } from './likelihoods';
import { openingOf } from './opening';
import { isNear, PROBES, signatureOf, type ProbeName } from './signature';
import { keepingFields, SpecialTokens } from './special-tokens';

export interface ServedModel {
  endpoint: string;
  model: string;
  device: Device;
  /** It is new for every run if the weights cannot be recognised. */
  fingerprint: string;
  weightsHash?: string;
  /** All that is known of its quantization. Stages are compared only if this agrees. */
  rounding: string;
  isRoundingKnown: boolean;
  /** With `assumed`, the model has no template, and the server would use a default one. */
  template: 'own' | 'assumed' | 'none';
  /** With `wrapped`, the server puts a plain prompt into the chat template. */
  plainText: 'raw' | 'wrapped' | 'none';
  /** The server's own words, if it was offered an image and refused. */
  imageRefusal?: string;
  /** The token that starts a document. It is there only if the server gives likelihoods. */
  prefixToken?: string;
  hasLikelihoods: boolean;
  notice?: string;
  openEngine(signal: AbortSignal): Engine;
}

const CardSchema = v.object({
  id: v.string(),
  aliases: v.nullish(v.array(v.string()), []),
  owned_by: v.nullish(v.string(), ''),
  meta: v.nullish(v.object({ size: v.optional(v.number()), n_params: v.optional(v.number()) })),
});
const PropsSchema = v.object({ total_slots: v.optional(v.number()), chat_template: v.optional(v.string(), '') });

type Card = v.InferOutput<typeof CardSchema>;

const AT_ONCE = { vLLM: 32, other: 4, most: 64 };
/** The start of the ChatML template that llama.cpp falls back on. */
const FALLBACK_TEMPLATE =
  "{%- for message in messages -%}\n  {{- '<|im_start|>' + message.role + '\n' + message.content";
/** A single letter is a token, after a BOS token at most. More than this many come from a template. */
const MOST_TOKENS_OF_A_LETTER = 3;

/** llama.cpp answers under any name, so a name that the server does not list must not get that far. */
function cardOf(client: Client, data: Card[], model: string): Card {
  const card = data.find(({ id, aliases }) =>
    [id, ...aliases].some((name) => [model, `${model}:latest`].includes(name)),
  );
  if (card) return card;
  const names = data.map(({ id }) => id);
  const mend = names.length > 0 ? `It has ${quotedList(names, 8)}.` : 'It lists none.';
  throw new InputError(`${client.endpoint} has no model "${model}". ${mend}`);
}

/** It is the same for every model of an endpoint. Ollama names a model's namespace as its owner. */
async function softwareOf(client: Client, cards: Card[]): Promise<Software> {
  const owners = cards.map(({ owned_by: owner }) => owner);
  if (owners.every((owner) => owner === 'vllm')) return 'vLLM';
  if (owners.every((owner) => owner === 'llamacpp')) return 'llama.cpp';
  if (owners.includes('library')) return 'Ollama';
  try {
    await client.ask('/api/version', v.object({ version: v.string() }));
    return 'Ollama';
  } catch (error) {
    // A gateway may turn down a route that it does not know in any way.
    if (isInputError(error)) return 'OpenAI-compatible';
    throw error;
  }
}

/** The probes go one by one, since a server rounds a batch differently. */
async function probe(api: Api, names: readonly ProbeName[]): Promise<Map<ProbeName, Completion | Refusal>> {
  const outcomes = new Map<ProbeName, Completion | Refusal>();
  for (const name of names) {
    const outcome = await PROBES[name](api).catch((error: unknown) => {
      if (error instanceof Refusal) return error;
      throw error;
    });
    outcomes.set(name, outcome);
  }
  return outcomes;
}

export async function openServer(
  { endpoint, model }: { endpoint: string; model: string },
  access: Access,
  hasImages: boolean,
): Promise<ServedModel> {
  const client = new Client(endpoint, access);
  const { data: cards } = await client.ask('models', v.object({ data: v.nullish(v.array(CardSchema), []) }));
  const { id, meta } = cardOf(client, cards, model);
  const software = await softwareOf(client, cards);
  const api = new Api(client, id, software);
  const ownProps = `/props?model=${encodeURIComponent(id)}`;
  const props = software === 'llama.cpp' ? await unlessRefused(client.ask(ownProps, PropsSchema)) : undefined;

  const outcomes = await probe(api, ['plain', 'chat', 'system', ...(hasImages ? (['image'] as const) : [])]);
  const signatures = new Map<ProbeName, number[]>();
  for (const [name, outcome] of outcomes) if (!(outcome instanceof Refusal)) signatures.set(name, signatureOf(outcome));
  if (!signatures.has('plain') && !signatures.has('chat')) throw outcomes.get('chat');

  // An image is slow to encode, so it is shown only once.
  const repeated = (['plain', 'chat'] as const).filter((name) => signatures.get(name)?.length);
  async function checkWeights(using: Api): Promise<'same' | 'near' | 'other'> {
    let isExact = true;
    for (const name of repeated) {
      const [first, now] = [signatures.get(name)!, signatureOf(await PROBES[name](using))];
      if (!isNear(first, now)) return 'other';
      isExact &&= isSame(first, now);
    }
    return isExact ? 'same' : 'near';
  }
  const hasSignature = repeated.length > 0 && signatures.get('image')?.length !== 0;
  const isRecognised = hasSignature && (await checkWeights(api)) === 'same';
  const weightsHash = isRecognised ? await sha256(JSON.stringify([...signatures])) : undefined;
  const whyUnknown = hasSignature ? 'does not answer one prompt twice alike' : 'gives no log-probabilities';

  const letter = signatures.has('plain') ? await api.complete('a', 1) : undefined;
  const plainText = !letter ? 'none' : (letter.promptTokens ?? 0) > MOST_TOKENS_OF_A_LETTER ? 'wrapped' : 'raw';
  const scoring = plainText === 'raw' ? await findScoring(api) : undefined;
  const isAssumed = props?.chat_template.startsWith(FALLBACK_TEMPLATE);
  const template = !signatures.has('chat') ? 'none' : isAssumed ? 'assumed' : 'own';

  const openings = template === 'none' ? [] : [await openingOf(api, false), await openingOf(api, true)];
  const keeping = await keepingFields(api);
  const notices = [
    !isRecognised &&
      `${endpoint} ${whyUnknown}, so its weights cannot be recognised, and no response of an earlier run is used.`,
    openings.some((opening) => opening?.isUnknown) &&
      `"${model}" did not end its reply to a test question. If its template opens a thought, that thought is scored as the answer.`,
  ];

  const bits = meta?.size && meta.n_params && ((8 * meta.size) / meta.n_params).toFixed(1);
  const device: Device = { kind: 'server', detail: new URL(endpoint).host, runtime: software };
  const atOnce = props?.total_slots || (software === 'vLLM' ? AT_ONCE.vLLM : AT_ONCE.other);
  const image = outcomes.get('image');
  return {
    endpoint,
    model,
    device,
    fingerprint: await sha256(JSON.stringify([software, id, weightsHash ?? crypto.randomUUID()])),
    weightsHash,
    rounding: bits ? `${bits} bits a weight on ${software}` : `the ${software} server's own`,
    isRoundingKnown: Boolean(bits),
    template,
    plainText,
    imageRefusal: image instanceof Refusal ? image.message : undefined,
    prefixToken: scoring?.prefixToken,
    hasLikelihoods: scoring !== undefined,
    notice: notices.filter(Boolean).join(' ') || undefined,
    openEngine(signal) {
      const own = new Api(client.until(signal), id, software);
      return serverEngine({
        api: own,
        specials: new SpecialTokens(own, keeping),
        device,
        scoring,
        atOnce: Math.min(atOnce, AT_ONCE.most),
        takesSystem: signatures.has('system'),
        openingWith: (isThinking) => openings[Number(isThinking)],
        checkWeights: () => checkWeights(own),
      });
    },
  };
}
