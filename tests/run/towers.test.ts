import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diskFiles } from '../../src/data/disk-node';
import { FIRST_VECTOR } from '../../src/engine/backend';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { openAdapter } from '../../src/models/adapters/adapter';
import { openResponseFolder } from '../../src/store/responses-node';
import { copyOf, editWeights } from '../support/models/checkpoints';
import { engineFor, responsesTo, rowsOf } from '../support/models/engines';
import { baseOf, expectedTexts, FAMILIES, TOWER_QUESTIONS } from '../support/models/towers';
import { towerPath, towerStudy, tunedOf } from '../support/models/towers';
import { textsOf, VISION_STAGES, visionStudy } from '../support/models/vision';
import { scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { readJson, write } from '../support/studies';

const NAMES = Object.keys(FAMILIES);
const ROWS = rowsOf('towers/questions.jsonl');

const IMAGES = {
  read: async (image) => new Uint8Array(readFileSync(towerPath(image))),
  sha256: async (image) => image,
  getEncoding: async () => undefined,
  putEncoding: async () => undefined,
};

const near = (values: number[], digits = 3) => values.map((value) => expect.closeTo(value, digits));
const ascending = (values: number[]) => values.toSorted((a, b) => a - b);

/** A runtime that notes the log-probability of each token that it chooses, and each image token that it is fed. */
async function watched(kind: string, candidates: number[]) {
  // Passes are short, so that they begin and end inside an image.
  const runtime = { ...(await nodeRuntime(kind)), passTokens: 7 };
  const seen = { logProbs: [], imageTokens: [] };
  const watching = (context) => ({
    free: context.free,
    async run(pass) {
      const predictions = pass.choosing.flatMap((row) => candidates.map((token) => ({ row, token })));
      const output = await context.run({ ...pass, predictions });
      output.chosen.forEach((token, at) =>
        seen.logProbs.push(output.logProbs[at * candidates.length + candidates.indexOf(token)]),
      );
      seen.imageTokens.push(...pass.tokens.filter((token) => token >= FIRST_VECTOR));
      return output;
    },
  });
  async function loadDecoder(plan) {
    const decoder = await runtime.loadDecoder(plan);
    const newContext = (vectors) =>
      vectors?.length ? watching(decoder.newContext(vectors)) : decoder.newContext(vectors);
    return { ...decoder, newContext };
  }
  return { runtime: { ...runtime, loadDecoder }, seen };
}

/** A store without responses, which has the `earlier` encodings and notes the new ones. */
async function countingStore(earlier = new Map<string, Float32Array>()) {
  const [store, stored] = [await openResponseFolder(scratch()), new Map<string, Float32Array>()];
  const own = {
    putEncoding: async (key, encoding) => void stored.set(key, encoding),
    getEncoding: async (key) => stored.get(key) ?? earlier.get(key),
  };
  const get = (_, name) => own[name] ?? store[name].bind(store);
  return { responses: new Proxy(store, { get }), stored };
}

describe.each(['native', 'wasm'])('against PyTorch, on %s', (device) => {
  test.each(NAMES)('%s gives the same likelihoods and vectors, and reads each image once', async (family) => {
    const { answers, vector, text } = FAMILIES[family]['base f32'];
    const { runtime, seen } = await watched(device, [...new Set(answers.flatMap(({ tokens }) => tokens))]);
    const engine = await engineFor(towerPath(family), runtime);
    const mark = family === 'llava' ? '<image>' : '<|vision_start|><|image_pad|><|vision_end|>';
    const requests = ROWS.map(({ image, question }) => {
      const context = `user:${mark}${question}assistant:`;
      return { kind: 'generation', context, image, stops: [], maxTokens: TOWER_QUESTIONS.maxTokens };
    });
    const responses = [];
    const keep = async ({ finished }) => finished.forEach(({ index, response }) => (responses[index] = response));
    await engine.answer([...requests, { kind: 'embedding', text: '', image: ROWS[0].image }], keep, IMAGES);

    expect(ascending(seen.logProbs)).toEqual(near(ascending(answers.flatMap(({ logProbs }) => logProbs))));
    expect(new Set(seen.imageTokens).size).toBe(seen.imageTokens.length);
    expect(responses.at(-1).vector).toEqual(vector.map((value) => expect.closeTo(value, 2)));
    const [{ texts }] = await responsesTo(engine, [
      { kind: 'likelihood', context: text.context, continuations: [text.continuation] },
    ]);
    expect(texts[0].logProbs).toEqual(near(text.logProbs));
  });

  test.each(NAMES)('%s answers alike with a LoRA on all its parts', async (family) => {
    const precision = device === 'wasm' ? 'q8' : 'f32';
    const { result } = await ranHere(towerStudy([tunedOf(family)], { precision }), { devices: [device] });
    expect(textsOf(result)).toEqual([expectedTexts(family, `tuned ${precision}`)]);
  });
});

test('stored encodings answer as fresh ones do, and a LoRA on the merger alone leaves the tower in use', async () => {
  const [family, { responses, stored }] = ['qwen3_vl', await countingStore()];
  const adapter = editWeights(
    copyOf(towerPath(`${family}-lora`)),
    (header) => Object.keys(header).forEach((name) => /merger|__metadata__/.test(name) || delete header[name]),
    'adapter_model.safetensors',
  );
  await ranHere(towerStudy([baseOf(family), { ...tunedOf(family), adapters: [adapter] }]), { responses });
  const images = new Set(ROWS.map(({ image }) => image)).size;
  expect(stored.size).toBe(3 * images);
  const again = await countingStore(stored);
  const { result } = await ranHere(towerStudy([baseOf(family)]), { responses: again.responses });
  expect([again.stored.size, textsOf(result)]).toEqual([0, [expectedTexts(family, 'base f32')]]);
});

test("Idefics3's encodings keep the keys under which release 0.1.0 stored them", async () => {
  const { responses, stored } = await countingStore();
  await ranHere(visionStudy({ stages: VISION_STAGES.slice(0, 1), splitImages: true }), { responses });
  expect([...stored].map(([key, { length }]) => `${key.slice(0, 12)} ${length}`).sort()).toEqual([
    '25be684065a3 5122',
    '3ff866579999 898',
    '45cf4514f8df 3586',
    '53191e89028a 1282',
    '68dd7dba0bfa 514',
    '77e971efcdb4 2050',
  ]);
});

test("a LoRA with transformers 4's names for LLaVA's modules is the same LoRA", async () => {
  const older = (name: string) =>
    name
      .replace('.model.language_model.', '.language_model.model.')
      .replace('.model.vision_tower.', '.vision_tower.vision_model.')
      .replace('.model.multi_modal_projector.', '.multi_modal_projector.');
  function rename(header) {
    for (const name of Object.keys(header).filter((own) => older(own) !== own)) {
      header[older(name)] = header[name];
      delete header[name];
    }
  }
  const adapters = [editWeights(copyOf(towerPath('llava-lora')), rename, 'adapter_model.safetensors')];
  const { result } = await ranHere(towerStudy([{ ...tunedOf('llava'), adapters }]));
  expect(textsOf(result)).toEqual([expectedTexts('llava', 'tuned f32')]);
});

describe('faults', () => {
  const changed = (family: string, file: string, change: object) => {
    const folder = copyOf(towerPath(family));
    write(file, { ...readJson(join(folder, file)), ...change }, folder);
    return ranHere(towerStudy([{ name: 'base', model: folder }]));
  };

  test.each([
    ['llava', 'config.json', { model_type: 'llava_llama', mm_vision_tower: 'clip' }, /original LLaVA .* llava-hf/],
    ['llava', 'config.json', { vision_feature_layer: -5 }, 'a tower of 3 layers has no layer -5'],
    ['llava', 'config.json', { vision_feature_layer: [-1, -2] }, 'runs only the text part'],
    ['llava', 'preprocessor_config.json', { crop_size: 12 }, 'images of 12 by 12 pixels ("crop_size")'],
    ['qwen2_vl', 'preprocessor_config.json', { merge_size: 1 }, 'has a "merge_size" of 1, and the tower takes 2'],
    ['qwen2_vl', 'preprocessor_config.json', { do_resize: false }, 'preprocessor_config.json: "do_resize" cannot be'],
    ['qwen3_vl', 'config.json', { image_token_id: 3 }, 'the tokenizer does not give <|image_pad|>'],
  ])('%s with a change to %s: %j', async (family, file, change, message) => {
    await expect(changed(family, file, change)).rejects.toThrow(message);
  });

  test('a model without its processor is refused only for images', async () => {
    const model = copyOf(towerPath('qwen2_5_vl'));
    rmSync(join(model, 'preprocessor_config.json'));
    await expect(ranHere(towerStudy([{ name: 'base', model }]))).rejects.toThrow('has no preprocessor_config.json');
    await engineFor(model, await nodeRuntime('wasm'));
  });

  test.each([
    ['llava', 'non_lora_trainables.bin', 'original LLaVA'],
    ['qwen2_vl', 'non_lora_state_dict.bin', 'Merge both into the base'],
  ])("%s's adapter is refused if %s has weights, which would be lost", async (family, name, message) => {
    const adapter = copyOf(towerPath(`${family}-lora`));
    const open = async () => openAdapter(await diskFiles('.').folder(adapter));
    write(name, 'x'.repeat(1300), adapter);
    await open();
    write(name, 'x'.repeat(5000), adapter);
    await expect(open()).rejects.toThrow(message);
  });
});
