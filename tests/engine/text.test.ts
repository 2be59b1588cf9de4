import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/common/hash';
import { encodeRequest, rollingWindows, scoredTokens } from '../../src/engine/text/encoding';
import { offsetsOf } from '../../src/models/tokenizer/offsets';
import { loadTokenizer } from '../../src/models/tokenizer/tokenizer';
import { requestKey } from '../../src/store/responses';
import { modelPath, tokenizerOf } from '../support/models/checkpoints';
import { FIXTURES } from '../support/paths';
import { readJson } from '../support/studies';

const [byteLevel, withBos] = [await tokenizerOf('tied-bf16'), await tokenizerOf('sharded-f16')];
const pair = (tokenizer, context: string, continuation: string, limit = 100) =>
  encodeRequest(tokenizer, { kind: 'likelihood', context, continuations: [continuation] }, limit).texts[0];

test('a token that spans the join is scored', () => {
  expect(byteLevel.encode(' the')).toHaveLength(1);
  expect(byteLevel.decode(scoredTokens(pair(byteLevel, 'On th', 'e')))).toBe(' the');
});

test('wherever a text is split, the model is fed that text and some of it is scored', () => {
  const text = 'The cat sat on  the mat.\nDie Fähre fährt';
  fc.assert(
    fc.property(fc.constantFrom(byteLevel, withBos), fc.nat(text.length - 1), (tokenizer, cut) => {
      const [{ tokens, firstScored }] = pair(tokenizer, text.slice(0, cut), text.slice(cut)).sequences;
      expect(tokens.filter((token) => token !== tokenizer.prefix)).toEqual(tokenizer.encode(text));
      expect(tokenizer.decode(tokens.slice(firstScored)).length).toBeGreaterThanOrEqual(text.slice(cut).trim().length);
      expect(firstScored).toBeGreaterThan(0);
    }),
  );
});

test('white space at the end of the context goes to the continuation', () => {
  expect(pair(byteLevel, 'Answer: ', 'the sea').sequences).toEqual(pair(byteLevel, 'Answer:', ' the sea').sequences);
});

test.each(['in the water', '<s>in the water'])('the document %j is scored after exactly one BOS', (text) => {
  const [{ sequences }] = encodeRequest(withBos, { kind: 'document', text, window: 50 }, 50).texts;
  expect(sequences).toEqual([{ tokens: [1, ...withBos.encode(text).filter((token) => token !== 1)], firstScored: 1 }]);
});

test('an EOS that the tokenizer appends is not scored', () => {
  const json = readJson(join(modelPath('sharded-f16'), 'tokenizer.json'));
  json.post_processor.single.push({ SpecialToken: { id: '</s>', type_id: 0 } });
  const appending = loadTokenizer(json, { config: {}, prefixToken: '<s>' });
  expect(pair(appending, 'in the', ' water')).toEqual(pair(withBos, 'in the', ' water'));
});

test("rolling windows are the harness's", () => {
  expect(rollingWindows([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 4)).toEqual([
    { tokens: [0, 1, 2, 3, 4], firstScored: 1 },
    { tokens: [4, 5, 6, 7, 8], firstScored: 1 },
    { tokens: [6, 7, 8, 9, 10], firstScored: 3 },
  ]);
});

test('a choice longer than the context is refused', () => {
  expect(() => pair(byteLevel, 'Q', ' the'.repeat(9), 8)).toThrow("longer than the model's context of 8 tokens");
  expect(scoredTokens(pair(byteLevel, 'Q', ' the'.repeat(8), 8))).toHaveLength(8);
});

test("offsets are the Rust tokenizers library's", () => {
  const texts = readFileSync(join(FIXTURES, 'rows/passages.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).text);
  const inCodePoints = (tokenizer) =>
    texts.map((text) =>
      offsetsOf(tokenizer, tokenizer.encode(text), text).map((offset) => [...text.slice(0, offset)].length),
    );
  expect([byteLevel, withBos].map(inCodePoints)).toEqual(readJson(join(FIXTURES, 'expected/offsets.json')).slice(0, 2));
});

test.each([
  [true, ['a ', '½', '²', '1', 'b']],
  [false, ['a ', '½²1', 'b']],
])('Digits splits at every numeral as Python does, with individual_digits %s', (individual_digits, pieces) => {
  const vocab = Object.fromEntries(['?', ...pieces].map((piece, id) => [piece, id]));
  const json = {
    ...{ normalizer: null, post_processor: null, decoder: null, added_tokens: [] },
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'Digits', individual_digits }] },
    model: { type: 'WordPiece', vocab, unk_token: '?', continuing_subword_prefix: '##' },
  };
  const tokenizer = loadTokenizer(json, { config: {}, prefixToken: '?', eosIds: [] });
  expect(tokenizer.encode('a ½²1b')).toEqual(pieces.map((piece) => vocab[piece]));
});

test('only a request with a numeral other than 0 to 9 has a key of its own kind', async () => {
  const isPlainHash = async (text: string) => {
    const request = { kind: 'embedding', text } as const;
    return (await requestKey(request)) === (await sha256(JSON.stringify(Object.entries(request))));
  };
  expect(await Promise.all(['12 Fähren', 'a ½'].map(isPlainHash))).toEqual([true, false]);
});
