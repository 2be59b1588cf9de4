/** Rebuilds a tokenizer.json, the special tokens and the chat template from a GGUF file's settings. */
import * as v from 'valibot';
import { blobFile } from '../../data/files';
import { InputError } from '../../common/errors';
import { list } from '../../common/words';
import { withNewlines, type TextSetup } from '../tokenizer/text-setup';
import { SERVE } from './families';
import { TOKENS, type Metadata } from './header';
import { PRE_TOKENIZERS } from './pre-tokenizers';

const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED] = [1, 2, 3, 4, 5];

/** The file keeps one EOS token, so llama.cpp also ends a reply at these. */
const ENDS = /^(<\|(eot_id|eom_id|im_end|end|endoftext|end_of_text)\|>|<end_of_turn>|<eos>|<\/s>)$/;

/** Phi-3's other special tokens swallow the white space after them, which the file does not record. */
const PLAIN_IN_PHI = ['<unk>', '<s>', '<|endoftext|>'];

const SPACE = '▁';

interface Token {
  id: number;
  text: string;
  type: number;
}

/** All of a tokenizer.json that depends on its kind. */
interface Scheme {
  addsBos: boolean;
  normalizer: object | null;
  pre_tokenizer: object | null;
  decoder: object;
  model: object;
}

function listAt<T>(metadata: Metadata, key: string, member: v.GenericSchema<T>): T[] {
  const found = metadata[key];
  if (Array.isArray(found) && v.is(member, found[0])) return found as T[];
  throw new InputError(`it has no list "${key}". Convert the checkpoint again, with its tokenizer in the folder.`);
}

function byteLevelScheme(metadata: Metadata): Scheme {
  const name = String(metadata['tokenizer.ggml.pre'] ?? 'default');
  const rule = PRE_TOKENIZERS.get(name);
  if (!rule)
    throw new InputError(
      `its pre-tokenizer is "${name}", and Ebbline knows ${list([...PRE_TOKENIZERS.keys()])}. ${SERVE}`,
    );
  return {
    addsBos: rule.addsBos ?? false,
    normalizer: rule.normalizer ?? null,
    pre_tokenizer: { type: 'Sequence', pretokenizers: rule.steps },
    decoder: { type: 'ByteLevel' },
    model: {
      ignore_merges: rule.ignoresMerges ?? false,
      merges: listAt(metadata, 'tokenizer.ggml.merges', v.string()),
    },
  };
}

/** SentencePiece joins the two neighbours whose union has the highest score. As merges, that is every way to cut each token. */
function mergesByScore(tokens: readonly Token[], scores: readonly number[]): [string, string][] {
  const known = new Set(tokens.map(({ text }) => text));
  const words = tokens.filter(({ type }) => type === NORMAL).sort((a, b) => scores[b.id]! - scores[a.id]!);
  if (words.length > 1 && scores[words[0]!.id] === scores[words.at(-1)!.id]) {
    throw new InputError(
      'its tokens all have the same score, so llama.cpp cuts a text into other tokens than the model was trained on. ' +
        "Copy the base model's tokenizer.model into the checkpoint's folder, and convert it again.",
    );
  }
  return words.flatMap(({ text }) => {
    const cuts: [string, string][] = [];
    for (let cut = text.length - 1; cut > 0; cut--) {
      const [left, right] = [text.slice(0, cut), text.slice(cut)];
      if (known.has(left) && known.has(right)) cuts.push([left, right]);
    }
    return cuts;
  });
}

function sentencePieceScheme(metadata: Metadata, tokens: readonly Token[]): Scheme {
  const hasPrefix = metadata['tokenizer.ggml.add_space_prefix'] !== false;
  const replace = (from: string, content: string): object => ({ type: 'Replace', pattern: { String: from }, content });
  const decoders = [replace(SPACE, ' '), { type: 'ByteFallback' }, { type: 'Fuse' }];
  return {
    addsBos: true,
    normalizer: {
      type: 'Sequence',
      normalizers: [...(hasPrefix ? [{ type: 'Prepend', prepend: SPACE }] : []), replace(' ', SPACE)],
    },
    pre_tokenizer: null,
    decoder: {
      type: 'Sequence',
      decoders: [...decoders, ...(hasPrefix ? [{ type: 'Strip', content: ' ', start: 1, stop: 0 }] : [])],
    },
    model: {
      byte_fallback: true,
      unk_token: tokens.find(({ type }) => type === UNKNOWN)?.text,
      merges: mergesByScore(tokens, listAt(metadata, 'tokenizer.ggml.scores', v.number())),
    },
  };
}

function schemeOf(metadata: Metadata, tokens: readonly Token[]): Scheme {
  const kind = String(metadata['tokenizer.ggml.model']);
  if (kind === 'gpt2') return byteLevelScheme(metadata);
  if (kind === 'llama') return sentencePieceScheme(metadata, tokens);
  throw new InputError(
    `its tokenizer is "${kind}", and Ebbline reads "gpt2" (BPE) and "llama" (SentencePiece). ${SERVE}`,
  );
}

/** The post-processor that puts a token before each text. */
function startingWith({ id, text }: Token): object {
  return {
    type: 'TemplateProcessing',
    single: [{ SpecialToken: { id: text, type_id: 0 } }, { Sequence: { id: 'A', type_id: 0 } }],
    special_tokens: { [text]: { id: text, ids: [id], tokens: [text] } },
  };
}

export function textOf(metadata: Metadata, label: string): TextSetup {
  const types = listAt(metadata, 'tokenizer.ggml.token_type', v.number());
  const all = listAt(metadata, TOKENS, v.string()).map((text, id): Token => ({ id, text, type: types[id]! }));
  // Unused tokens only pad the vocabulary to the embedding's size.
  const tokens = all.filter(({ type }) => type !== UNUSED);
  const special = (role: string): Token | undefined => all[Number(metadata[`tokenizer.ggml.${role}_token_id`])];
  const [bos, eos] = [special('bos'), special('eos')];
  const prefix = bos ?? eos;
  if (!prefix)
    throw new InputError('it names no BOS or EOS token. Convert the checkpoint again, with its tokenizer_config.json.');

  const { addsBos, model, ...steps } = schemeOf(metadata, tokens);
  const added = tokens.filter(({ type }) => [UNKNOWN, CONTROL, USER_DEFINED].includes(type));
  const isPhi = metadata['general.architecture'] === 'phi3' && metadata['tokenizer.ggml.model'] === 'llama';
  const json = {
    ...steps,
    added_tokens: added.map(({ id, text, type }) => ({
      id,
      content: text,
      special: type !== USER_DEFINED,
      normalized: false,
      rstrip: isPhi && !PLAIN_IN_PHI.includes(text),
    })),
    post_processor: bos && (metadata['tokenizer.ggml.add_bos_token'] ?? addsBos) ? startingWith(bos) : null,
    model: { type: 'BPE', ...model, vocab: Object.fromEntries(tokens.map(({ text, id }) => [text, id])) },
  };
  const ends = [eos, special('eot'), special('eom'), ...added.filter(({ text }) => ENDS.test(text))];
  const named = Object.entries({
    bos_token: bos,
    eos_token: eos,
    unk_token: special('unknown'),
    pad_token: special('padding'),
  });
  const specialTokens = Object.fromEntries(named.flatMap(([role, token]) => (token ? [[role, token.text]] : [])));
  const template = metadata['tokenizer.chat_template'];
  return {
    tokenizer: {
      config: {},
      prefixToken: prefix.text,
      eosToken: eos?.text,
      eosIds: [...new Set(ends.flatMap((token) => token?.id ?? []))],
      file: blobFile(label, new Blob([JSON.stringify(json)])),
    },
    specialTokens,
    chatTemplate:
      template && typeof template === 'string' ? { source: withNewlines(template), specialTokens } : undefined,
  };
}
