/** Files that llama.cpp wrote, held to PyTorch on their checkpoints and to the gguf package's values. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sum } from '../../src/common/numbers';
import { diskFile } from '../../src/data/disk-node';
import { readJson as jsonIn } from '../../src/data/files';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { weightsOf } from '../../src/engine/weights/evaluator';
import { BLOCK_TYPES, dequantize } from '../../src/models/gguf/blocks';
import { readGgufHeader, TOKENS } from '../../src/models/gguf/header';
import { textOf } from '../../src/models/gguf/vocabulary';
import { loadTokenizer } from '../../src/models/tokenizer/tokenizer';
import { hashOf } from '../support/caches';
import { checkpointAt } from '../support/models/checkpoints';
import { engineFor, responsesTo } from '../support/models/engines';
import { GGUF, patched, QUANTIZED, sourceCheckpoint, UNQUANTIZED } from '../support/models/gguf';
import { readJson, write } from '../support/studies';

const { families, blocks } = readJson(join(GGUF, 'expected.json'));
const pathOf = (family: string) => join(GGUF, `${family}.gguf`);
const metadataOf = async (path: string) => (await readGgufHeader(await diskFile(path, path))).metadata;

async function tokenizerOf(metadata) {
  const { tokenizer } = textOf(metadata, 'file');
  return loadTokenizer(await jsonIn(tokenizer.file), tokenizer);
}

test.each(Object.keys(BLOCK_TYPES).filter((type) => BLOCK_TYPES[type].coding))(
  '%s gives the same bits as the gguf package',
  (type) => {
    const values = dequantize(type, new Uint8Array(Buffer.from(blocks[type].bytes, 'base64')));
    expect(hashOf(new Uint8Array(values.buffer))).toBe(blocks[type].sha256);
  },
);

describe.each(Object.keys(families))('%s', (family) => {
  const { texts } = families[family];

  test("has its checkpoint's tokens", async () => {
    const { encode, decode } = await tokenizerOf(await metadataOf(pathOf(family)));
    for (const { text, tokens } of texts) expect([encode(text), decode(tokens)]).toEqual([tokens, text]);
  });

  test.each(['native', 'wasm'])("has its checkpoint's likelihoods on %s", async (device) => {
    const engine = await engineFor(pathOf(family), await nodeRuntime(device));
    const responses = await responsesTo(
      engine,
      texts.map(({ text }) => ({ kind: 'document', text, window: 64 })),
    );
    expect(responses.map(({ texts }) => sum(texts[0].logProbs))).toEqual(
      texts.map(({ logLikelihood }) => expect.closeTo(logLikelihood, 2)),
    );
  });
});

test("any run of rows is the checkpoint's own, although the converter reordered them", async () => {
  const [file, source] = [await checkpointAt(UNQUANTIZED), await checkpointAt(sourceCheckpoint())];
  const [ours, theirs] = [file, source].map(({ blueprint, read }) => weightsOf(blueprint, read));
  const tensors = fc.constantFrom(...source.blueprint.tensors);
  const property = fc.asyncProperty(tensors, fc.nat(), fc.nat(), async ([name, { shape }], a, b) => {
    const [first, last] = [a % shape[0], b % shape[0]].sort((x, y) => x - y);
    expect(await ours(name, first, last + 1)).toEqual(await theirs(name, first, last + 1));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

describe('the tokenizer', () => {
  test('brings its template and its special tokens', async () => {
    const { chatTemplate, blueprint } = await checkpointAt(pathOf('mistral'));
    expect(chatTemplate.source).toContain('message.content + eos_token');
    expect(chatTemplate.specialTokens).toMatchObject({ bos_token: '<s>', eos_token: '</s>' });
    expect(blueprint.tokenizer.eosIds).toEqual([2]);
    const leading = async (family) => (await tokenizerOf(await metadataOf(pathOf(family)))).leading;
    expect([await leading('mistral'), await leading('qwen2')]).toEqual([[1], []]);
  });

  test('keeps a byte order mark at the start of a token', async () => {
    const metadata = await metadataOf(patched(pathOf('mistral'), '<0x40>', (after) => after.write('\uFEFFthe', 8)));
    expect(metadata[TOKENS][3 + 0x41]).toBe('\uFEFFthe');
  });

  test.each([
    ['qwen2', { 'tokenizer.ggml.pre': 'chameleon' }, 'its pre-tokenizer is "chameleon"'],
    ['qwen2', { 'tokenizer.ggml.model': 't5' }, 'its tokenizer is "t5"'],
    ['mistral', { 'tokenizer.ggml.scores': Array(400).fill(-1000) }, "Copy the base model's tokenizer.model"],
  ])('of %s is refused with other settings', async (family, change, message) => {
    const metadata = { ...(await metadataOf(pathOf(family))), ...change };
    expect(() => textOf(metadata, 'file')).toThrow(message);
  });
});

const bytes = readFileSync(QUANTIZED);

test.each([
  [
    'has another type',
    patched(QUANTIZED, 'token_embd.weight', (after) => after.writeUInt32LE(16, 20)),
    /token_embd.weight is stored as IQ2_XXS.*such as Q4_K_M/,
  ],
  [
    'has another architecture',
    patched(QUANTIZED, 'general.architecture', (after) => after.write('mamba', 12)),
    /"mamba".*llama-server/,
  ],
  ['is no model', patched(QUANTIZED, 'general.type', (after) => after.write('other', 12)), 'holds no language model'],
  [
    'lacks a tensor',
    patched(QUANTIZED, 'blk.1.ffn_ga', (after) => after.write('xx')),
    'blk.1.ffn_gate.weight is missing',
  ],
  ['is cut off', write('a.gguf', bytes.subarray(0, -100)), 'a.gguf: the file is cut off in the tensor'],
  ['is a pointer', write('a.gguf', 'version https://git-lfs.github.com/spec/v1\n'), 'git lfs pull'],
  ['is empty', write('a.gguf', ''), 'a.gguf: its header cannot be read'],
])('a file that %s is refused', async (_, path, message) => {
  await expect(checkpointAt(path)).rejects.toThrow(message);
});

test('a file that is cut off anywhere is refused as damaged', async () => {
  const property = fc.asyncProperty(fc.integer({ min: 0, max: 14_000 }), async (length) => {
    await expect(checkpointAt(write('a.gguf', bytes.subarray(0, length)))).rejects.toMatchObject({
      remedy: { isDamaged: true },
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
